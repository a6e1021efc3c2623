#include "output/protobuf/nflxprofile.h"

#include <stdlib.h>

#include "output/protobuf/nflx_tree.h"
#include "output/protobuf/packing.h"
#include "util/number.h"
#include "util/units.h"
#include "util/utf8.h"

enum {
    MAX_SAMPLES = 50000000 /* A message ends at 2 GiB. */
};

/* FlameScope fails on a sample at the very end, and its sum of the deltas may be a little high. */
#define END_MARGIN 0.001

/* For each row of the profile. */
struct leaf {
    uint32_t node;
    uint64_t total; /* Of the values so far. */
};

struct writer {
    const struct nflxprofile_job *job;
    struct nflx_tree tree;
    struct leaf *leaves;
    Nflx__Profile profile;
    bool lacks_cpus, lacks_pids, lacks_tids;
    uint64_t untimed;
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

static uint64_t count_samples(struct writer *writer, const struct series *series)
{
    uint64_t count = 0;
    uint64_t idle = 0;
    for (size_t at = 0; at < series->count; at++) {
        const struct series_point *point = &series->points[at];
        uint64_t *sum = writer->leaves[point->row].node == IDLE_NODE ? &idle : &count;
        *sum = saturating_add(*sum, take_samples(writer, point));
    }
    for (size_t i = 0; i < writer->job->summary->profile.row_count; i++)
        writer->leaves[i].total = 0;
    writer->profile.has_idle_sample_count = true;
    writer->profile.idle_sample_count = idle < UINT32_MAX ? (uint32_t)idle : UINT32_MAX;
    return count;
}

static void add_sample(struct writer *writer, const struct series_point *point, double delta)
{
    Nflx__Profile *profile = &writer->profile;
    size_t index = profile->n_samples++;
    uint64_t value = writer->job->sample_every ? writer->job->sample_every : point->value;
    profile->samples[index] = writer->leaves[point->row].node;
    profile->time_deltas[index] = delta;
    profile->samples_cpu[index] = (uint32_t)point->cpu;
    profile->samples_pid[index] = (uint32_t)point->pid;
    profile->samples_tid[index] = (uint32_t)point->tid;
    profile->samples_value[index] = value;
    writer->lacks_cpus |= point->cpu == UNKNOWN_ID;
    writer->lacks_pids |= point->pid == UNKNOWN_ID;
    writer->lacks_tids |= point->tid == UNKNOWN_ID;

    Nflx__Node *node = nflx_tree_node(&writer->tree, profile->samples[index]);
    node->hit_count++;
    node->has_value = true;
    node->value = saturating_add(node->value, value);
}

static double seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / (double)NANOSECONDS_PER_SECOND;
}

/* Time starts at 0, since FlameScope adds the whole seconds of the start to a range twice. */
static void add_samples(struct writer *writer, const struct series *series)
{
    uint64_t start = series->count ? series->points[0].time : 0;
    uint64_t now = start;
    uint64_t last_shown = start;
    for (size_t at = 0; at < series->count; at++) {
        const struct series_point *point = &series->points[at];
        writer->untimed += point->time == UNKNOWN_TIME;
        now = point->time == UNKNOWN_TIME ? now : point->time;
        if (writer->leaves[point->row].node == IDLE_NODE)
            continue;
        for (uint64_t count = take_samples(writer, point); count; count--, last_shown = now)
            add_sample(writer, point, seconds(now - last_shown));
    }
    Nflx__Profile *profile = &writer->profile;
    profile->end_time = seconds(now - start) + END_MARGIN;
    profile->n_time_deltas = profile->n_samples_value = profile->n_samples;
    profile->n_samples_cpu = writer->lacks_cpus ? 0 : profile->n_samples;
    profile->n_samples_pid = writer->lacks_pids ? 0 : profile->n_samples;
    profile->n_samples_tid = writer->lacks_tids ? 0 : profile->n_samples;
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
    Nflx__Profile profile = writer->profile;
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
    destination_write(out, buffer_slice(&packed));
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
    if (writer->profile.idle_sample_count)
        notes_add(writer->job->notes, NOTE_REMARK, "left out as idle: %s",
                  human_amount(writer->profile.idle_sample_count, "sample").text);
}

static void write_samples(struct writer *writer, size_t count, struct destination *out)
{
    Nflx__Profile *profile = &writer->profile;
    profile->samples = must_calloc(4 * count, sizeof(uint32_t));
    profile->samples_cpu = profile->samples + count;
    profile->samples_pid = profile->samples_cpu + count;
    profile->samples_tid = profile->samples_pid + count;
    profile->time_deltas = must_calloc(count, sizeof(double));
    profile->samples_value = must_calloc(count, sizeof(uint64_t));
    add_samples(writer, writer->job->summary->series);
    put_profile(writer, out);
    add_notes(writer);
    free(profile->samples);
    free(profile->time_deltas);
    free(profile->samples_value);
}

bool write_nflxprofile(const struct nflxprofile_job *job, struct destination *out,
                       struct error *error)
{
    const struct profile *sums = &job->summary->profile;
    struct writer writer = {.job = job,
                            .leaves = must_calloc(sums->row_count, sizeof(struct leaf)),
                            .profile = NFLX__PROFILE__INIT};
    nflx_tree_init(&writer.tree, job->summary->store, job->naming);
    for (size_t i = 0; i < sums->row_count; i++)
        writer.leaves[i].node =
            nflx_tree_add(&writer.tree, sums->rows[i].key.comm, sums->rows[i].key.stack);

    series_sort(job->summary->series);
    uint64_t count = count_samples(&writer, job->summary->series);
    if (count <= MAX_SAMPLES)
        write_samples(&writer, (size_t)count, out);
    nflx_tree_deinit(&writer.tree);
    free(writer.leaves);
    return count <= MAX_SAMPLES ||
           fail(error,
                "cannot write %s: it would have %s, and the format holds %s; narrow it with "
                "--time, or give a larger --sample-every",
                out->name, human_amount(count, "sample").text, human_count(MAX_SAMPLES).text);
}
