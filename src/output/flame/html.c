#include "output/flame/drawing.h"

#include "output/report/report_json.h"

/* The Makefile makes this object depend on the files. */
#define PAGE_FILE(name) ".incbin \"src/output/flame/page/" name "\"\n"
#define TEXT_START(name) ".pushsection .rodata\n" #name ":\n"
#define TEXT_END ".byte 0\n.popsection\n"

/* clang-format off */
__asm__(TEXT_START(page_markup) PAGE_FILE("page.html") TEXT_END
        TEXT_START(page_styles) PAGE_FILE("page.css") TEXT_END
        TEXT_START(page_script) PAGE_FILE("units.js") PAGE_FILE("profile.js") PAGE_FILE("tree.js")
            PAGE_FILE("palette.js") PAGE_FILE("graph.js") PAGE_FILE("strip.js") PAGE_FILE("page.js")
            TEXT_END);
/* clang-format on */

__attribute__((visibility("hidden"))) extern const char page_markup[], page_styles[], page_script[];

enum {
    MAX_FINDINGS = 50
};

static json_t *json_of_weights(const struct flame *flame)
{
    json_t *list = json_array();
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
        if (flame->weights & 1U << weight)
            json_array_append_new(
                list, json_pack("{ss so}", "name", weight_table[weight].name, "label",
                                json_of_text(slice_of(flame_weight_label(flame, weight)))));
    return list;
}

static json_t *json_of_findings(const struct flame *flame, struct sites *sites)
{
    if (!sites)
        return json_array();
    struct findings findings = findings_create(flame->summary, sites);
    json_t *list = json_array();
    for (size_t i = 0; i < findings.count && i < MAX_FINDINGS; i++) {
        const struct finding *finding = &findings.all[i];
        json_t *rows = json_array();
        for (size_t row = 0; row < finding->row_count; row++)
            json_array_append_new(rows, json_integer(finding->rows[row]));
        enum weight weight = finding->rule->weight;
        if (flame->summary->profile.rows[finding->rows[0]].weights[WEIGHT_FAILED_OPENS])
            weight = WEIGHT_FAILED_OPENS;
        json_t *object = json_of_finding(finding, sites);
        json_object_set_new(object, "rows", rows);
        json_object_set_new(object, "weight", json_string(weight_table[weight].name));
        json_array_append_new(list, object);
    }
    findings_deinit(&findings);
    return list;
}

/* See Summary in page/profile.js. */
static void write_summary(const struct flame *flame, struct sites *sites, FILE *file)
{
    json_t *names = json_array();
    struct buffer kinds = {0};
    for (size_t i = 0; i < flame->name_count; i++) {
        json_array_append_new(names, json_of_text(flame->names[i].text));
        buffer_add_char(&kinds, (char)('0' + flame->names[i].kind));
    }
    const struct timeline *timeline = flame->summary->timeline;
    json_write_for_script(
        json_pack("{so so so ss sb sb sb sb sb sI sf so ss so}", "title",
                  json_of_text(flame->title), "health", json_of_notes(flame->notes), "weights",
                  json_of_weights(flame), "weight", weight_table[flame->weight].name,
                  "isDifference", flame->is_difference, "hasFiles", flame->has_files, "showsComm",
                  flame->shows_comm, "isByFile", flame->is_by_file, "isReversed",
                  flame->is_reversed, "buckets", (json_int_t)timeline_bucket_count(timeline),
                  "bucketTime", (double)(UINT64_C(1) << timeline->shift), "names", names,
                  "nameKinds", buffer_string(&kinds), "findings", json_of_findings(flame, sites)),
        file);
    buffer_deinit(&kinds);
}

static void write_number(uint64_t number, FILE *file)
{
    char digits[sizeof ",18446744073709551615"];
    char *at = digits + sizeof digits;
    do
        *--at = (char)('0' + number % 10);
    while (number /= 10);
    *--at = ',';
    fwrite_unlocked(at, 1, (size_t)(digits + sizeof digits - at), file);
}

/* Each stack borrows both its ends from the one before, which mostly leaves little. */
static void write_stacks(const struct flame *flame, FILE *file)
{
    fprintf(file, "[%u", flame->stacks.count);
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
    fputc(']', file);
}

static void write_rows(const struct flame *flame, FILE *file)
{
    const struct timeline *timeline = flame->summary->timeline;
    fprintf(file, "[%zu", flame->summary->profile.row_count);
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
            for (unsigned weight = 0; weight < WEIGHT_COUNT; weight++)
                if (flame->weights & 1U << weight)
                    write_number(cell->weights[weight], file);
        }
    }
    fputc(']', file);
}

void write_flame_html(const struct flame *flame, struct sites *sites, FILE *file)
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
            write_summary(flame, sites, file);
        else if (slice_is(slot, "stacks"))
            write_stacks(flame, file);
        else if (slice_is(slot, "rows"))
            write_rows(flame, file);
    }
}
