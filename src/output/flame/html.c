/* Writes a page: its markup, styles and script, and its data. */
#include "output/flame/page.h"

#include "output/report/report_json.h"
#include "util/json_writer.h"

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
    WRITE_STEP = 64 << 10
};

static void put_card(struct json_writer *out, const struct card *card)
{
    json_begin_object(out, NULL);
    json_put_members(out, json_pack("{ss sO sI}", "kind", card->kind, "lines", card->lines,
                                    "weight", (json_int_t)card->weight));
    json_begin_array(out, "rows");
    const uint32_t *rows = (const void *)card->rows.data;
    for (size_t i = 0; i < card->rows.size / sizeof *rows; i++)
        json_put(out, NULL, json_integer(rows[i]));
    json_end_array(out);
    json_put(out, "own", json_incref(card->own));
    json_end_object(out);
}

static void put_names(struct json_writer *out, const struct flame *flame)
{
    struct buffer kinds = {0};
    json_begin_array(out, "names");
    for (uint32_t i = 0; i < flame->found_names.count; i++) {
        struct flame_name name = flame_name(flame, i);
        json_put_text(out, NULL, name.text);
        buffer_add_char(&kinds, (char)('0' + name.kind));
    }
    json_end_array(out);
    json_put_text(out, "nameKinds", buffer_slice(&kinds));
    buffer_deinit(&kinds);
}

/* See Summary in page/profile.js. */
static void write_summary(const struct page *page, FILE *file)
{
    const struct flame *flame = page->flame;
    struct json_writer out = json_writer_for(file, JSON_FOR_SCRIPT);
    json_begin_object(&out, NULL);
    json_put_members(&out, json_pack("{so so so so sO sI}", "title", json_of_text(flame->title),
                                     "health", json_of_notes(flame->notes), "selection",
                                     json_of_text(buffer_slice(&flame->notes->selection)),
                                     "footnote", json_of_text(page->footnote), "weights",
                                     page->weight_list, "weight", (json_int_t)page->first_weight));
    json_begin_array(&out, "cards");
    for (size_t i = 0; i < page->card_count; i++)
        put_card(&out, &page->cards[i]);
    json_end_array(&out);

    const struct timeline *timeline = flame->summary->timeline;
    int64_t first_bucket = (int64_t)(timeline->earliest >> timeline->shift) -
                           (int64_t)(TIMELINE_START >> timeline->shift);
    json_put_members(&out,
                     json_pack("{sb sb sb sb sb sI sI sf}", "isDifference", flame->is_difference,
                               "hasFiles", flame->has_files, "showsComm", flame->shows_comm,
                               "isByFile", flame->is_by_file, "isReversed", flame->is_reversed,
                               "buckets", (json_int_t)timeline_bucket_count(timeline),
                               "firstBucket", (json_int_t)first_bucket, "bucketTime",
                               (double)(UINT64_C(1) << timeline->shift)));
    put_names(&out, flame);
    json_end_object(&out);
}

/* Empties `numbers` into the file, if it has at least `least` bytes. */
static void write_numbers(struct buffer *numbers, size_t least, FILE *file)
{
    if (numbers->size < least)
        return;
    fwrite(buffer_slice(numbers).data, 1, numbers->size, file);
    numbers->size = 0;
}

/* Each stack borrows both its ends from the one before, which mostly leaves little. */
static void write_stacks(const struct flame *flame, FILE *file)
{
    struct buffer out = {0};
    add_page_number(&out, flame->stacks.count);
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
        add_page_number(&out, outer);
        add_page_number(&out, inner);
        add_page_number(&out, stack.depth - outer - inner);
        for (size_t depth = outer; depth < stack.depth - inner; depth++)
            add_page_number(&out, flame_frame(flame, stack, depth));
        last = stack;
        write_numbers(&out, WRITE_STEP, file);
    }
    write_numbers(&out, 0, file);
    buffer_deinit(&out);
}

static void add_row(struct buffer *out, const struct page *page, uint32_t number)
{
    const struct page_weight *weights_end = page->weights + json_array_size(page->weight_list);
    const struct timeline *timeline = page->flame->summary->timeline;
    size_t cells = 0;
    for (uint32_t at = timeline_first(timeline, number); at; at = timeline_cell(timeline, at).next)
        cells++;
    struct flame_row row = flame_row(page->flame, number);
    const uint64_t head[] = {row.stack, row.comm, row.file, row.hue, cells};
    for (size_t field = 0; field < COUNT_OF(head); field++)
        add_page_number(out, head[field]);
    for (struct timeline_cell cell = {.next = timeline_first(timeline, number)}; cell.next;) {
        cell = timeline_cell(timeline, cell.next);
        add_page_number(out, cell.bucket == UNKNOWN_TIME
                                 ? timeline_bucket_count(timeline)
                                 : cell.bucket - (timeline->earliest >> timeline->shift));
        for (const struct page_weight *each = page->weights; each < weights_end; each++)
            add_page_number(out, each->family == row.family ? cell.weights[each->weight] : 0);
    }
}

static void write_rows(const struct page *page, FILE *file)
{
    uint32_t count = profile_row_count(&page->flame->summary->profile);
    struct buffer out = {0};
    add_page_number(&out, count);
    for (uint32_t i = 0; i < count; i++) {
        add_row(&out, page, i);
        write_numbers(&out, WRITE_STEP, file);
    }
    write_numbers(&out, 0, file);
    buffer_deinit(&out);
}

static void write_labels(const struct page *page, FILE *file)
{
    struct json_writer out = json_writer_for(file, JSON_FOR_SCRIPT);
    json_begin_array(&out, NULL);
    for (uint32_t id = 0; id < page->labels.count; id++)
        json_put_text(&out, NULL, table_key(&page->labels, id));
    json_end_array(&out);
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
            fwrite(buffer_slice(&page->labels_of_rows).data, 1, page->labels_of_rows.size, file);
    }
}
