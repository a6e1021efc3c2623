#include "formats/baseline/writer.h"

#include <time.h>

#include "formats/stored_health.h"
#include "util/json.h"
#include "util/line_merge.h"
#include "util/number.h"

const char *const baseline_extra_names[] = {"times", "retries", "pids", "date", "disk"};

void baseline_init(struct baseline *baseline, unsigned kept)
{
    *baseline = (struct baseline){.kept = kept};
    store_init(&baseline->store);
    packed_array_init(&baseline->sums, sizeof(struct sum));
    frame_namer_init(&baseline->namer, &baseline->store,
                     (struct naming){.mark_kernel = true, .mark_jit = true});
}

void baseline_deinit(struct baseline *baseline)
{
    packed_array_deinit(&baseline->sums);
    buffer_deinit(&baseline->stack);
    buffer_deinit(&baseline->selection);
    frame_namer_deinit(&baseline->namer);
    store_deinit(&baseline->store);
}

void baseline_add(struct baseline *baseline, const struct sum *sum)
{
    *(struct sum *)packed_array_at(&baseline->sums, baseline->sum_count++) = *sum;
}

static void add_name(struct buffer *line, const char *name)
{
    buffer_add(line, line->size > 1 ? SLICE(", \"") : SLICE("\""));
    buffer_add(line, slice_of(name));
    buffer_add(line, SLICE("\": "));
}

static void add_member(struct buffer *line, const char *name, struct slice text)
{
    if (text.size == 0)
        return;
    add_name(line, name);
    add_json_string(line, text);
}

static void add_count(struct buffer *line, const char *name, uint64_t count)
{
    add_name(line, name);
    buffer_add_decimal(line, count);
}

static struct slice folded_stack(struct baseline *baseline, stack_id id)
{
    struct stored_stack stack = store_stack(&baseline->store, id);
    struct buffer *text = &baseline->stack;
    if (id == baseline->last_stack)
        return buffer_slice(text);
    baseline->last_stack = id;
    text->size = 0;
    for (size_t i = stack.depth; i--;) {
        const struct frame *frame = store_frame(&baseline->store, stack_frame(stack, i));
        uint32_t flags = frame->flags;
        buffer_add(text, frame_name(&baseline->namer, stack_frame(stack, i)));
        if (flags & FRAME_SCRIPT && frame->symbol && frame->binary)
            buffer_printf(text, " (%s)", store_string(&baseline->store, frame->binary).data);
        if (flags & FRAME_SCRIPT)
            buffer_add(text, SLICE("_[m]"));
        if (!(flags & FRAME_KERNEL))
            buffer_add(text, flags & FRAME_OF_SYSTEM    ? SLICE("_[s]")
                             : flags & FRAME_OF_RUNTIME ? SLICE("_[r]")
                             : flags & FRAME_OF_LIBRARY ? SLICE("_[l]")
                                                        : SLICE(""));
        if (i)
            buffer_add_char(text, ';');
    }
    return buffer_slice(text);
}

struct stack_lister {
    struct baseline *baseline;
    FILE *file;
    uint32_t written;
};

/* The names come first, so that a line keeps its place when its numbers change. */
static uint64_t make_line(void *context, uint32_t number, struct buffer *line)
{
    struct baseline *baseline = ((struct stack_lister *)context)->baseline;
    const struct store *store = &baseline->store;
    struct sum sum;
    PACKED_GET(&baseline->sums, number, sum);
    buffer_add_char(line, '{');
    add_member(line, "comm", store_string(store, sum.origin.comm));
    add_member(line, "stack", folded_stack(baseline, sum.origin.stack));
    if (sum.kind)
        add_member(line, "syscall", slice_of(sum.kind->name));
    else
        add_member(line, "event", store_string(store, sum.type->name));
    add_member(line, "file", store_string(store, sum.descriptor.file));
    add_member(line, "source_file", store_string(store, sum.source.file));
    add_member(line, "peer", store_string(store, sum.peer));
    if (sum.is_retry)
        buffer_add(line, SLICE(", \"retry\": true"));
    if (baseline->kept & BASELINE_PIDS && sum.origin.pid >= 0)
        add_count(line, "pid", (uint64_t)sum.origin.pid);
    unsigned weights = sum.given & ~(baseline->kept & BASELINE_TIMES ? 0 : 1U << WEIGHT_TIME) &
                       ~(baseline->kept & BASELINE_DISK ? 0 : 1U << WEIGHT_DISK);
    for (unsigned weight = 0; weight < WEIGHT_COUNT; weight++)
        if (weights & 1U << weight && weight_table[weight].member)
            add_count(line, weight_table[weight].member, sum.weights[weight]);
    buffer_add_char(line, '}');
    return 1;
}

static bool write_line(void *context, struct slice line, uint64_t weight)
{
    (void)weight;
    struct stack_lister *writer = context;
    fwrite_unlocked(line.data, 1, line.size, writer->file);
    fputs_unlocked(++writer->written < writer->baseline->sum_count ? ",\n" : "\n", writer->file);
    return true;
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
    health.lost_events = saturating_add(health.lost_events, health.unsampled_events);
    if (!health.lost_events)
        health.events = health.counted_events = 0;
    health.naming.opens = health.naming.opens > health.naming.opens_without_exit;
    health.naming.opens_without_exit = 0;
    if (!(baseline->kept & BASELINE_DISK))
        health.disk = (struct disk_proof){0};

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

static void add_problem(void *list, const char *kind, const char *message)
{
    json_array_append_new(
        list, json_pack("{ss so}", "kind", kind, "message", json_of_text(slice_of(message))));
}

static json_t *json_of_recorded(const struct baseline *baseline)
{
    json_t *list = baseline->knows_recorded ? json_array() : json_null();
    for (size_t i = 0; baseline->knows_recorded && i < syscall_count; i++)
        if (baseline->is_recorded[i])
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
    write_member("recorded", json_of_recorded(baseline), file);
    if (baseline->selection.size)
        fprintf(file, "\"selection\": %.*s,\n", (int)baseline->selection.size,
                baseline->selection.data);
    json_t *statuses = json_array();
    for (int status = 0; status <= UINT8_MAX; status++)
        if (baseline->health.exit_statuses[status])
            json_array_append_new(statuses, json_integer(status));
    write_member("exit_statuses", statuses, file);
    write_member("health", json_of_health(baseline), file);
    json_t *problems = json_array();
    visit_problems(&baseline->health, add_problem, problems);
    write_member("problems", problems, file);
}

void baseline_write(struct baseline *baseline, FILE *file)
{
    write_description(baseline, file);
    fputs(BASELINE_STACKS_LINE, file);
    struct stack_lister writer = {baseline, .file = file};
    take_sorted_lines(&(struct line_source){baseline->sum_count, make_line, write_line, &writer});
    fputs("]}\n", file);
}
