#include "formats/baseline/writer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "formats/database/format.h"
#include "util/json.h"
#include "util/number.h"

struct baseline {
    const struct collector *collector;
    unsigned kept;
    struct health health;
    struct store store;
    struct profile profile; /* In `store`. */
    struct frame_namer namer;
    struct buffer stack;
};

static bool leaves_out(struct baseline *baseline, const struct profile_key *key)
{
    bool is_retry = key->trait == TRAIT_RETRY;
    if (baseline->kept & BASELINE_RETRIES ||
        !(is_retry || is_wake_up_file(store_string(baseline->collector->store, key->file))))
        return false;
    *(is_retry ? &baseline->health.retries_left_out : &baseline->health.wake_ups_left_out) = true;
    return true;
}

static void digest_rows(struct baseline *baseline, struct naming naming)
{
    const struct collector *collector = baseline->collector;
    struct digester digester;
    digester_init(&digester, collector, &baseline->store, naming, NOISE_OF_RUNS);
    for (const struct profile_row *row = collector->profile.rows;
         row < collector->profile.rows + collector->profile.row_count; row++) {
        struct profile_key key = row->key;
        if (row->is_call && (!syscalls[row->syscall].families || leaves_out(baseline, &key)))
            continue;
        key.activity =
            store_add_string(&baseline->store, store_string(collector->store, key.activity));
        key.comm = digest_comm(&digester, key.comm);
        key.file = row->is_call ? digest_file(&digester, key.file) : EMPTY_STRING;
        key.source_file = digest_file(&digester, key.source_file);
        key.stack = digest_stack(&digester, key.stack);
        struct profile_row *merged = profile_row_at(&baseline->profile, key);
        merged->is_call = row->is_call;
        merged->syscall = row->syscall;
        for (size_t i = 0; i < WEIGHT_COUNT; i++)
            merged->weights[i] = saturating_add(merged->weights[i], row->weights[i]);
    }
    digester_deinit(&digester);
}

static void add_member(struct buffer *line, const char *name, struct slice text)
{
    if (text.size == 0)
        return;
    buffer_printf(line, "%s\"%s\": ", line->size > 1 ? ", " : "", name);
    add_json_string(line, text);
}

static struct slice folded_stack(struct baseline *baseline, stack_id id)
{
    struct stack stack = store_stack(&baseline->store, id);
    struct buffer *text = &baseline->stack;
    text->size = 0;
    for (size_t i = stack.depth; i--;) {
        uint32_t flags = store_frame(&baseline->store, stack.frames[i])->flags;
        buffer_add(text, frame_name(&baseline->namer, stack.frames[i]));
        if (!(flags & FRAME_KERNEL))
            buffer_add(text, flags & FRAME_OF_SYSTEM    ? SLICE("_[s]")
                             : flags & FRAME_OF_RUNTIME ? SLICE("_[r]")
                                                        : SLICE(""));
        if (i)
            buffer_add_char(text, ';');
    }
    return buffer_slice(text);
}

static unsigned weights_to_write(const struct baseline *baseline, const struct profile_row *row)
{
    if (!row->is_call)
        return 1U << WEIGHT_PERIOD | (row->weights[WEIGHT_CALLS] ? 1U << WEIGHT_CALLS : 0);
    unsigned given = baseline->collector->coverage[row->syscall].given;
    /* Without exits, bytes are only those requested, and must not pass for more. */
    if (!(given & 1U << WEIGHT_ERRORS))
        given &= ~(1U << WEIGHT_BYTES);
    return baseline->kept & BASELINE_TIMES ? given : given & ~(1U << WEIGHT_TIME);
}

/* The names come first, so that a line keeps its place when its numbers change. */
static char *line_of(struct baseline *baseline, const struct profile_row *row)
{
    const struct store *store = &baseline->store;
    struct buffer line = {0};
    buffer_add_char(&line, '{');
    add_member(&line, "comm", store_string(store, row->key.comm));
    add_member(&line, "stack", folded_stack(baseline, row->key.stack));
    add_member(&line, row->is_call ? "syscall" : "event", store_string(store, row->key.activity));
    add_member(&line, "file", store_string(store, row->key.file));
    add_member(&line, "source_file", store_string(store, row->key.source_file));
    if (row->key.trait == TRAIT_RETRY)
        buffer_add(&line, SLICE(", \"retry\": true"));
    if (baseline->kept & BASELINE_PIDS && row->key.pid >= 0)
        buffer_printf(&line, "%s\"pid\": %" PRId32, line.size > 1 ? ", " : "", row->key.pid);
    unsigned weights = weights_to_write(baseline, row);
    for (unsigned weight = 0; weight < COUNT_OF(baseline_weight_names); weight++)
        if (weights & 1U << weight)
            buffer_printf(&line, "%s\"%s\": %" PRIu64, line.size > 1 ? ", " : "",
                          baseline_weight_names[weight], row->weights[weight]);
    buffer_add_char(&line, '}');
    buffer_string(&line);
    return line.data;
}

static void write_member(const char *name, json_t *value, FILE *file)
{
    fprintf(file, "\"%s\": ", name);
    json_dumpf(value, file, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    fputs(",\n", file);
    json_decref(value);
}

/* Only what is amiss. The counts of events and opens vary, and matter only beside a loss. */
static json_t *json_of_health(const struct baseline *baseline)
{
    struct health health = baseline->health;
    health.narrowed_exports += filter_is_active(baseline->collector->filter);
    health.lost_events = saturating_add(health.lost_events, health.unsampled_events);
    if (!health.lost_events)
        health.events = health.counted_events = 0;
    health.naming.opens = health.naming.opens > health.naming.opens_without_exit;
    health.naming.opens_without_exit = 0;

    json_t *object = json_object();
    for (size_t i = 0; i < health_field_count; i++) {
        const struct health_field *field = &health_fields[i];
        if (field->kind == HEALTH_PERCENT ? health.lost_percent > 0
                                          : health_count(&health, field) != 0)
            json_object_set_new(object, field->name,
                                field->kind == HEALTH_PERCENT
                                    ? json_real(health.lost_percent)
                                    : json_integer(health_count(&health, field)));
    }
    return object;
}

static void add_problem(json_t *list, const char *kind, const char *message)
{
    if (message[0])
        json_array_append_new(
            list, json_pack("{ss so}", "kind", kind, "message", json_of_text(slice_of(message))));
}

static json_t *json_of_problems(const struct health *health)
{
    json_t *list = json_array();
    for (size_t i = 0; i < HEALTH_MAX_EXAMPLES; i++) {
        add_problem(list, PROBLEM_UNREADABLE, health->examples[i].message);
        add_problem(list, PROBLEM_ABSENT_BINARY, health->absent_examples[i].message);
    }
    add_problem(list, PROBLEM_FOREIGN_ARCH, health->foreign_arch);
    return list;
}

/* Text does not say; but a selector is the user's word that those were recorded. */
static json_t *json_of_recorded(const struct collector *collector)
{
    if (!collector->has_declarations && collector->selection->is_default)
        return json_null();
    json_t *list = json_array();
    for (size_t i = 0; i < syscall_count; i++)
        if (collector->selection->syscalls[i].is_chosen &&
            (!collector->has_declarations || collector->is_entry_declared[i] ||
             collector->coverage[i].calls))
            json_array_append_new(list, json_string(syscalls[i].name));
    return list;
}

static void write_description(const struct baseline *baseline, FILE *file)
{
    fputc('{', file);
    write_member(BASELINE_MARK, json_integer(BASELINE_VERSION), file);
    json_t *kept = json_array();
    for (unsigned i = 0; i < BASELINE_EXTRA_COUNT; i++)
        if (baseline->kept & 1U << i)
            json_array_append_new(kept, json_string(baseline_extra_names[i]));
    write_member("kept", kept, file);
    char date[sizeof "2000-01-01T00:00:00Z"];
    struct tm parts;
    if (baseline->kept & BASELINE_DATE && gmtime_r(&(time_t){time(NULL)}, &parts) &&
        strftime(date, sizeof date, "%FT%TZ", &parts))
        write_member("date", json_string(date), file);
    write_member("recorded", json_of_recorded(baseline->collector), file);
    write_member("health", json_of_health(baseline), file);
    write_member("problems", json_of_problems(baseline->collector->health), file);
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void write_baseline(const struct collector *collector, struct naming naming, unsigned kept,
                    FILE *file)
{
    struct baseline baseline = {.collector = collector, .kept = kept, .health = *collector->health};
    store_init(&baseline.store);
    profile_init(&baseline.profile, 0);
    digest_rows(&baseline, naming);
    frame_namer_init(&baseline.namer, &baseline.store,
                     (struct naming){.mark_kernel = true, .mark_jit = true});

    size_t count = baseline.profile.row_count;
    char **lines = must_calloc(count + 1, sizeof *lines);
    for (size_t i = 0; i < count; i++)
        lines[i] = line_of(&baseline, &baseline.profile.rows[i]);
    qsort((void *)lines, count, sizeof *lines, by_text);

    write_description(&baseline, file);
    fputs(BASELINE_STACKS_LINE, file);
    for (size_t i = 0; i < count; i++) {
        fprintf(file, "%s%s\n", lines[i], i + 1 < count ? "," : "");
        free(lines[i]);
    }
    fputs("]}\n", file);

    free((void *)lines);
    buffer_deinit(&baseline.stack);
    frame_namer_deinit(&baseline.namer);
    profile_deinit(&baseline.profile);
    store_deinit(&baseline.store);
}
