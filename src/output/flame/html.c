/* Writes a page: its markup, styles and script, and its data. */
#include "output/flame/page.h"

#include "output/report/report_json.h"

/* The Makefile makes this object depend on the files. */
#define PAGE_FILE(name) ".incbin \"src/output/flame/page/" name "\"\n"
#define TEXT_START(name) ".pushsection .rodata\n" #name ":\n"
#define TEXT_END ".byte 0\n.popsection\n"

/* clang-format off */
__asm__(TEXT_START(page_markup) PAGE_FILE("page.html") TEXT_END
        TEXT_START(page_styles) PAGE_FILE("page.css") TEXT_END
        TEXT_START(page_script) PAGE_FILE("units.js") PAGE_FILE("elements.js") PAGE_FILE("profile.js")
            PAGE_FILE("tree.js") PAGE_FILE("search.js") PAGE_FILE("address.js") PAGE_FILE("palette.js")
            PAGE_FILE("graph.js") PAGE_FILE("strip.js") PAGE_FILE("heading.js") PAGE_FILE("status.js")
            PAGE_FILE("page.js") TEXT_END);
/* clang-format on */

__attribute__((visibility("hidden"))) extern const char page_markup[], page_styles[], page_script[];

enum {
    DIGIT_VALUES = 32
};

/* See Summary in page/profile.js. */
static void write_summary(const struct page *page, FILE *file)
{
    const struct flame *flame = page->flame;
    json_t *names = json_array();
    struct buffer kinds = {0};
    for (size_t i = 0; i < flame->name_count; i++) {
        json_array_append_new(names, json_of_text(flame->names[i].text));
        buffer_add_char(&kinds, (char)('0' + flame->names[i].kind));
    }
    const struct timeline *timeline = flame->summary->timeline;
    int64_t first_bucket = (int64_t)(timeline->earliest >> timeline->shift) -
                           (int64_t)(TIMELINE_START >> timeline->shift);
    json_t *summary = json_pack("{so so so so sO sI sO}", "title", json_of_text(flame->title),
                                "health", json_of_notes(flame->notes), "selection",
                                json_of_text(buffer_slice(&flame->notes->selection)), "footnote",
                                json_of_text(page->footnote), "weights", page->weight_list,
                                "weight", (json_int_t)page->first_weight, "cards", page->cards);
    json_object_update_new(
        summary,
        json_pack("{sb sb sb sb sb sI sI sf so ss}", "isDifference", flame->is_difference,
                  "hasFiles", flame->has_files, "showsComm", flame->shows_comm, "isByFile",
                  flame->is_by_file, "isReversed", flame->is_reversed, "buckets",
                  (json_int_t)timeline_bucket_count(timeline), "firstBucket",
                  (json_int_t)first_bucket, "bucketTime", (double)(UINT64_C(1) << timeline->shift),
                  "names", names, "nameKinds", buffer_string(&kinds)));
    json_write_for_script(summary, file);
    buffer_deinit(&kinds);
}

/*
 * Five bits to a character, the lowest first, from '_' if more follow and else from '?'. That is
 * half the size of JSON, which is what a large page spends its opening on, and has no '<'.
 */
static void write_number(uint64_t number, FILE *file)
{
    for (; number >= DIGIT_VALUES; number /= DIGIT_VALUES)
        fputc_unlocked('_' + (int)(number % DIGIT_VALUES), file);
    fputc_unlocked('?' + (int)number, file);
}

/* Each stack borrows both its ends from the one before, which mostly leaves little. */
static void write_stacks(const struct flame *flame, FILE *file)
{
    write_number(flame->stacks.count, file);
    struct flame_stack last = {0};
    for (uint32_t id = 0; id < flame->stacks.count; id++) {
        struct flame_stack stack = flame_stack(flame, id);
        size_t most = stack.depth < last.depth ? stack.depth : last.depth;
        size_t outer = 0;
        size_t inner = 0;
        while (outer < most && stack.found[outer] == last.found[outer])
            outer++;
        while (outer + inner < most &&
               stack.found[stack.depth - 1 - inner] == last.found[last.depth - 1 - inner])
            inner++;
        write_number(outer, file);
        write_number(inner, file);
        write_number(stack.depth - outer - inner, file);
        for (size_t depth = outer; depth < stack.depth - inner; depth++)
            write_number(flame_frame(flame, stack, depth), file);
        last = stack;
    }
}

static void write_rows(const struct page *page, FILE *file)
{
    const struct flame *flame = page->flame;
    const struct page_weight *weights_end = page->weights + json_array_size(page->weight_list);
    const struct timeline *timeline = flame->summary->timeline;
    write_number(flame->summary->profile.row_count, file);
    for (uint32_t i = 0; i < flame->summary->profile.row_count; i++) {
        size_t cells = 0;
        for (const struct timeline_cell *cell = timeline_first(timeline, i); cell;
             cell = timeline_next(timeline, cell))
            cells++;
        const uint64_t head[] = {flame->rows[i].stack, flame->rows[i].comm, flame->rows[i].file,
                                 flame->rows[i].hue, cells};
        for (size_t field = 0; field < COUNT_OF(head); field++)
            write_number(head[field], file);
        for (const struct timeline_cell *cell = timeline_first(timeline, i); cell;
             cell = timeline_next(timeline, cell)) {
            write_number(cell->bucket == UNKNOWN_TIME
                             ? timeline_bucket_count(timeline)
                             : cell->bucket - (timeline->earliest >> timeline->shift),
                         file);
            for (const struct page_weight *each = page->weights; each < weights_end; each++)
                write_number(
                    each->family == flame->rows[i].family ? cell->weights[each->weight] : 0, file);
        }
    }
}

static void write_labels(const struct page *page, FILE *file)
{
    json_t *texts = json_array();
    for (uint32_t id = 0; id < page->labels.count; id++)
        json_array_append_new(texts, json_of_text(table_key(&page->labels, id)));
    json_write_for_script(texts, file);
}

static void write_labels_of_rows(const struct page *page, FILE *file)
{
    const uint32_t *numbers = (const void *)page->labels_of_rows.data;
    for (size_t i = 0; i < page->labels_of_rows.size / sizeof *numbers; i++)
        write_number(numbers[i], file);
}

void write_page(const struct page *page, FILE *file)
{
    for (struct slice rest = slice_of(page_markup); rest.size;) {
        struct slice markup = slice_split(&rest, "{{");
        struct slice slot = slice_split(&rest, "}}");
        fwrite(markup.data, 1, markup.size, file);
        if (slice_is(slot, "styles"))
            fputs(page_styles, file);
        else if (slice_is(slot, "script"))
            fputs(page_script, file);
        else if (slice_is(slot, "summary"))
            write_summary(page, file);
        else if (slice_is(slot, "stacks"))
            write_stacks(page->flame, file);
        else if (slice_is(slot, "rows"))
            write_rows(page, file);
        else if (slice_is(slot, "labels"))
            write_labels(page, file);
        else if (slice_is(slot, "labels of rows"))
            write_labels_of_rows(page, file);
    }
}
