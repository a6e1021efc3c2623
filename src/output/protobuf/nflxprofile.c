#include "output/protobuf/nflxprofile.h"

#include <stdlib.h>

#include "output/protobuf/nflx_tree.h"
#include "output/protobuf/packing.h"
#include "util/number.h"
#include "util/units.h"
#include "util/utf8.h"

enum {
    MAX_SAMPLES = 50000000, /* A message ends at 2 GiB. */
    WRITE_STEP = 64 << 10,
};

/* FlameScope fails on a sample at the very end, and its sum of the deltas may be a little high. */
#define END_MARGIN 0.001

/* For each row of the profile. */
struct leaf {
    uint32_t node;
    uint64_t total; /* Of the values so far. */
};

/* The fields that have a number for each sample, by their numbers in nflx.proto. */
enum list_field {
    FIELD_OF_NODES = 3,
    FIELD_OF_DELTAS = 4,
    FIELD_OF_CPUS = 9,
    FIELD_OF_PIDS = 10,
    FIELD_OF_TIDS = 11,
    FIELD_OF_VALUES = 12,
    FIELD_LIMIT,
};

struct writer {
    const struct nflxprofile_job *job;
    struct nflx_tree tree;
    struct leaf *leaves;
    uint64_t sample_count, idle_count, untimed;
    uint64_t duration;
    uint64_t sizes[FIELD_LIMIT]; /* Of each list, in bytes. */
    bool lacks_cpus, lacks_pids, lacks_tids;
};

/* Goes through the series, in which a point stands for any number of samples. */
struct series_walk {
    uint32_t next;
    uint64_t start, now;
    struct series_point point; /* With the value of each of its samples. */
    uint32_t node;
    uint64_t samples;
};

static uint64_t rounded_quotient(uint64_t amount, uint64_t step)
{
    return (amount + step / 2) / step;
}

/* Each stack keeps its own remainder, so that its samples stand for its own bytes. */
static uint64_t take_samples(const struct writer *writer, const struct series_point *point)
{
    uint64_t step = writer->job->sample_every;
    struct leaf *leaf = &writer->leaves[point->row];
    if (!step)
        return 1;
    uint64_t before = rounded_quotient(leaf->total, step);
    leaf->total = saturating_add(leaf->total, point->value);
    return rounded_quotient(leaf->total, step) - before;
}

static struct series_walk begin_walk(const struct writer *writer)
{
    const struct summary *summary = writer->job->summary;
    for (uint32_t i = 0; i < profile_row_count(&summary->profile); i++)
        writer->leaves[i].total = 0;
    uint64_t start = summary->series->count ? series_point(summary->series, 0).time : 0;
    return (struct series_walk){.start = start, .now = start};
}

static inline bool take_point(const struct writer *writer, struct series_walk *walk)
{
    const struct series *series = writer->job->summary->series;
    if (walk->next == series->count)
        return false;
    series_read(series, walk->next++, &walk->point);
    walk->now = walk->point.time == UNKNOWN_TIME ? walk->now : walk->point.time;
    walk->node = writer->leaves[walk->point.row].node;
    walk->samples = take_samples(writer, &walk->point);
    walk->point.value = writer->job->sample_every ? writer->job->sample_every : walk->point.value;
    return true;
}

static uint64_t number_in_list(const struct series_walk *walk, enum list_field field)
{
    return field == FIELD_OF_NODES  ? walk->node
           : field == FIELD_OF_CPUS ? (uint32_t)walk->point.cpu
           : field == FIELD_OF_PIDS ? (uint32_t)walk->point.pid
           : field == FIELD_OF_TIDS ? (uint32_t)walk->point.tid
                                    : walk->point.value;
}

/* The sizes mean nothing if there are more than MAX_SAMPLES. */
static void count_samples(struct writer *writer)
{
    static const enum list_field varints[] = {FIELD_OF_NODES, FIELD_OF_CPUS, FIELD_OF_PIDS,
                                              FIELD_OF_TIDS, FIELD_OF_VALUES};
    struct series_walk walk = begin_walk(writer);
    while (take_point(writer, &walk)) {
        writer->untimed += walk.point.time == UNKNOWN_TIME;
        uint64_t *count = walk.node == IDLE_NODE ? &writer->idle_count : &writer->sample_count;
        *count = saturating_add(*count, walk.samples);
        if (walk.node == IDLE_NODE || !walk.samples)
            continue;
        for (size_t i = 0; i < COUNT_OF(varints); i++)
            writer->sizes[varints[i]] +=
                walk.samples * varint_size(number_in_list(&walk, varints[i]));
        writer->lacks_cpus |= walk.point.cpu == UNKNOWN_ID;
        writer->lacks_pids |= walk.point.pid == UNKNOWN_ID;
        writer->lacks_tids |= walk.point.tid == UNKNOWN_ID;

        Nflx__Node *node = nflx_tree_node(&writer->tree, walk.node);
        node->hit_count += (uint32_t)walk.samples;
        node->has_value = true;
        node->value =
            saturating_add(node->value, saturating_multiply(walk.samples, walk.point.value));
    }
    writer->sizes[FIELD_OF_DELTAS] = writer->sample_count * sizeof(double);
    writer->idle_count = writer->idle_count < UINT32_MAX ? writer->idle_count : UINT32_MAX;
    writer->duration = walk.now - walk.start;
}

static double seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / (double)NANOSECONDS_PER_SECOND;
}

/*
 * protobuf-c would need the list whole, and then a copy. Time starts at 0, since FlameScope adds
 * the whole seconds of the start to a range twice.
 */
static void put_list(const struct writer *writer, enum list_field field, struct destination *out)
{
    if (!writer->sample_count)
        return;
    struct buffer bytes = {0};
    add_list_head(&bytes, field, writer->sizes[field]);
    struct series_walk walk = begin_walk(writer);
    for (uint64_t last_shown = walk.start; take_point(writer, &walk);) {
        for (; walk.samples && walk.node != IDLE_NODE; walk.samples--, last_shown = walk.now) {
            if (field == FIELD_OF_DELTAS)
                add_double(&bytes, seconds(walk.now - last_shown));
            else
                add_varint(&bytes, number_in_list(&walk, field));
            if (bytes.size >= WRITE_STEP) {
                destination_write(out, buffer_slice(&bytes));
                bytes.size = 0;
            }
        }
    }
    destination_write(out, buffer_slice(&bytes));
    buffer_deinit(&bytes);
}

/* The lists go between the other fields, in the order of their numbers. */
static void put_with_lists(const struct writer *writer, struct slice others,
                           struct destination *out)
{
    const size_t times_size = 2 * (1 + sizeof(double));
    size_t idle_start = others.size - 1 - varint_size(writer->idle_count);
    destination_write(out, slice_first(others, times_size));
    put_list(writer, FIELD_OF_NODES, out);
    put_list(writer, FIELD_OF_DELTAS, out);
    destination_write(out, slice_after(slice_first(others, idle_start), times_size));
    if (!writer->lacks_cpus)
        put_list(writer, FIELD_OF_CPUS, out);
    if (!writer->lacks_pids)
        put_list(writer, FIELD_OF_PIDS, out);
    if (!writer->lacks_tids)
        put_list(writer, FIELD_OF_TIDS, out);
    put_list(writer, FIELD_OF_VALUES, out);
    destination_write(out, slice_after(others, idle_start));
}

static void put_profile(struct writer *writer, struct destination *out)
{
    const struct {
        const char *key;
        bool is_on;
    } switches[] = {{"has_parent", true},
                    {"hasValues", true},
                    {"has_samples_cpu", !writer->lacks_cpus},
                    {"has_samples_pid", !writer->lacks_pids},
                    {"has_samples_tid", !writer->lacks_tids}};
    Nflx__Param params[COUNT_OF(switches)];
    Nflx__Param *listed[COUNT_OF(switches)];
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        nflx__param__init(listed[i] = &params[i]);
        params[i].key = (char *)switches[i].key;
        params[i].value = switches[i].is_on ? "true" : "false";
    }
    Nflx__Profile profile = NFLX__PROFILE__INIT;
    profile.end_time = seconds(writer->duration) + END_MARGIN;
    profile.has_idle_sample_count = true;
    profile.idle_sample_count = (uint32_t)writer->idle_count;
    profile.params = listed;
    profile.n_params = COUNT_OF(listed);
    nflx_tree_finish(&writer->tree, &profile);

    const struct summary *summary = writer->job->summary;
    struct buffer title = {0};
    add_valid_utf8(&title, store_string(summary->store, summary->command));
    profile.title = title.size ? (char *)buffer_string(&title) : NULL;
    profile.description = (char *)arena_copy(&writer->tree.memory, writer->job->verdict).data;
    struct buffer packed = {0};
    add_packed(&packed, &profile.base);
    put_with_lists(writer, buffer_slice(&packed), out);
    buffer_deinit(&packed);
    buffer_deinit(&title);
}

static void add_notes(const struct writer *writer)
{
    if (writer->untimed)
        notes_add(writer->job->notes, NOTE_WARNING,
                  "%s without a time stand at the end of the heat map; add +time to perf "
                  "script's -F",
                  human_amount(writer->untimed, "sample").text);
    if (writer->idle_count)
        notes_add(writer->job->notes, NOTE_REMARK, "left out as idle: %s",
                  human_amount(writer->idle_count, "sample").text);
}

bool write_nflxprofile(const struct nflxprofile_job *job, struct destination *out,
                       struct error *error)
{
    const struct profile *sums = &job->summary->profile;
    struct writer writer = {.job = job,
                            .leaves = must_calloc(profile_row_count(sums), sizeof(struct leaf))};
    nflx_tree_init(&writer.tree, job->summary->store, job->naming);
    for (uint32_t i = 0; i < profile_row_count(sums); i++) {
        struct profile_key key = profile_row_key(sums, i);
        writer.leaves[i].node = nflx_tree_add(&writer.tree, key.comm, key.stack);
    }

    series_sort(job->summary->series);
    count_samples(&writer);
    uint64_t count = writer.sample_count;
    if (count <= MAX_SAMPLES) {
        put_profile(&writer, out);
        add_notes(&writer);
    }
    nflx_tree_deinit(&writer.tree);
    free(writer.leaves);
    return count <= MAX_SAMPLES ||
           fail(error,
                "cannot write %s: it would have %s, and the format holds %s; narrow it with "
                "--time, or give a larger --sample-every",
                out->name, human_amount(count, "sample").text, human_count(MAX_SAMPLES).text);
}
