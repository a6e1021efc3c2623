#include "output/report/report_json.h"

#include "analysis/summary_doubts.h"
#include "model/errno_name.h"
#include "util/json_writer.h"

enum {
    REPORT_VERSION = 1
};

static void set(json_t *object, const char *name, json_t *value)
{
    if (json_object_set_new(object, name, value) != 0)
        out_of_memory();
}

static json_t *count_if(bool is_known, uint64_t count)
{
    return is_known ? json_integer((json_int_t)count) : json_null();
}

json_t *json_of_notes(const struct notes *notes)
{
    json_t *list = json_array();
    for (size_t i = 0; i < notes->count; i++)
        json_array_append_new(list, json_pack("{ss so}", "level", note_labels[notes->all[i].kind],
                                              "text", json_of_text(slice_of(notes->all[i].text))));
    return json_pack("{ss so so}", "verdict", verdict_names[notes->verdict], "summary",
                     json_of_text(buffer_slice(&notes->headline)), "notes", list);
}

static json_t *json_of_health(const struct notes *notes, const struct summary *summary)
{
    const struct health *health = summary->health;
    json_t *object = json_of_notes(notes);
    set(object, "events", count_if(true, health->events));
    set(object, "lost_events", count_if(notes->verdict != VERDICT_UNKNOWN, health->lost_events));
    set(object, "unpaired_calls", count_if(true, health->unpaired_calls));
    set(object, "truncated_stacks", count_if(true, health->truncated_stacks));
    struct doubts doubts;
    find_doubts(&doubts, summary);
    set(object, "doubts", json_of_doubts(&doubts));
    return object;
}

static void add_site(json_t *object, const struct sites *sites, uint32_t number)
{
    const struct site *site = site_numbered(sites, number);
    struct buffer label = {0};
    add_site_label(&label, sites, number);
    set(object, "site", json_of_text(buffer_slice(&label)));
    buffer_deinit(&label);
    set(object, "function", json_of_text_or_null(store_string(sites->store, site->function)));
    set(object, "source", json_of_text_or_null(store_string(sites->store, site->source)));
    set(object, "binary", json_of_text_or_null(store_string(sites->store, site->binary)));
    set(object, "through", json_of_text_or_null(store_string(sites->store, site->through)));
}

static json_t *json_of_finding(const struct finding *finding, const struct sites *sites)
{
    json_t *object =
        json_pack("{ss ss}", "rule", finding->rule->name, "title", finding->rule->title);
    add_site(object, sites, finding->site);
    set(object, "file", json_of_text_or_null(store_string(sites->store, finding->file)));
    set(object, "peer", json_of_text_or_null(store_string(sites->store, finding->sums.peer)));
    set(object, "calls", count_if(true, finding->sums.calls));
    set(object, "bytes", count_if(true, finding->sums.bytes));
    set(object, "cost_ns", count_if(!finding->sums.is_cost_guessed, finding->sums.cost));
    set(object, "evidence", json_of_text(buffer_slice(&finding->evidence)));
    set(object, "fix", json_string(finding->rule->fix));
    return object;
}

static json_t *with_call_sums(json_t *object, const struct tally *tally)
{
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
        if (weight_table[weight].is_of_calls)
            set(object, weight_table[weight].member,
                count_if(weight == WEIGHT_CALLS || tally->given & 1U << weight,
                         tally->weights[weight]));
    return object;
}

static json_t *with_sample_sums(json_t *object, const struct report *report,
                                const struct tally *tally)
{
    set(object, "samples", count_if(!report->is_folded, tally->weights[WEIGHT_CALLS]));
    set(object, "weight", count_if(true, tally->weights[report->sample_weight]));
    return object;
}

static void add_percentiles(json_t *object, const struct durations *durations)
{
    static const struct {
        const char *member;
        unsigned percent;
    } shown[] = {{"p50_ns", 50}, {"p99_ns", 99}, {"max_ns", 100}};
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        set(object, shown[i].member,
            count_if(durations, durations ? durations_percentile(durations, shown[i].percent) : 0));
}

static json_t *json_of_number(struct optional number)
{
    return count_if(number.is_known, (uint64_t)number.value);
}

static json_t *json_of_slow_call(const struct report *report, const struct operation *call)
{
    const struct store *store = report->summary->store;
    json_t *object = json_pack("{ss}", "syscall", call->kind->name);
    set(object, "duration_ns", json_of_number(call->duration));
    set(object, "start_ns", count_if(call->origin.time != UNKNOWN_TIME, call->origin.time));
    set(object, "pid", json_of_number(known_id(call->origin.pid)));
    set(object, "tid", json_of_number(known_id(call->origin.tid)));
    set(object, "file", json_of_text_or_null(store_string(store, call->descriptor.file)));
    set(object, "bytes", json_of_number(call->bytes));
    set(object, "disk_bytes", json_of_number(call->disk));
    set(object, "error",
        operation_errno(call) > 0 ? json_string(errno_name(operation_errno(call)).text)
                                  : json_null());
    add_site(object, report->sites, site_of_stack(report->sites, call->origin.stack));
    return object;
}

static json_t *json_of_disk(const struct summary *summary)
{
    const struct disk_proof *disk = &summary->health->disk;
    if (!has_disk_proof(summary))
        return json_null();
    return json_pack("{so so so so}", "charged", count_if(true, disk->charged), "explained",
                     count_if(true, disk->explained), "at_exec", count_if(true, disk->at_exec),
                     "unexplained", count_if(true, unexplained_disk(disk)));
}

static json_t *json_of_tally(const struct report *report, enum list list, const struct tally *tally)
{
    json_t *object = json_object();
    if (list == LIST_OF_SITES)
        add_site(object, report->sites, tally->subject);
    else
        set(object, "name", json_of_text(name_of_tally(report, list, tally)));
    if (list >= LIST_OF_EVENTS) {
        with_sample_sums(object, report, tally);
        if (list == LIST_OF_FUNCTIONS)
            set(object, "weight_with_callees", count_if(true, tally->with_callees));
        return object;
    }

    bool has_bytes = tally->given & 1U << WEIGHT_BYTES;
    with_call_sums(object, tally);
    if (list == LIST_OF_SYSCALLS)
        add_percentiles(object, tally->durations);
    if (list == LIST_OF_PROCESSES)
        set(object, "pid", json_integer((int32_t)tally->subject));
    if (list == LIST_OF_FOLDERS)
        set(object, "has_subfolders", json_boolean(tally->has_subfolders));
    if (list != LIST_OF_SYSCALLS && list != LIST_OF_SITES) {
        set(object, "opens", count_if(true, tally->calls_of[FAMILY_OPEN]));
        set(object, "metadata", count_if(true, tally->calls_of[FAMILY_METADATA]));
        set(object, "bytes_read", count_if(has_bytes, tally->bytes_read));
        set(object, "bytes_written", count_if(has_bytes, tally->bytes_written));
    } else {
        set(object, "family", json_string(family_table[tally->family].name));
        set(object, "typical_size", count_if(has_bytes, tally->typical_size));
    }
    return object;
}

json_t *json_of_share(const struct share *share)
{
    json_t *object = json_object();
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
        if (weight_table[weight].is_of_calls || weight == WEIGHT_PERIOD)
            json_object_set_new(
                object, weight == WEIGHT_PERIOD ? "samples" : weight_table[weight].name,
                share->is_unknown || !share->whole[weight]
                    ? json_null()
                    : json_real((double)share->kept[weight] / (double)share->whole[weight]));
    return object;
}

void write_report_json(const struct report *report, const struct notes *notes, size_t top,
                       FILE *file)
{
    static const char *const list_names[LIST_COUNT] = {
        "syscalls", "files",  "sites",     "folders",  "peers", "processes",
        "errors",   "events", "functions", "binaries", "lines"};
    const struct summary *summary = report->summary;
    struct json_writer out = json_writer_for(file, JSON_FOR_PEOPLE);
    json_begin_object(&out, NULL);
    json_put(&out, "version", json_integer(REPORT_VERSION));
    json_put(&out, "health", json_of_health(notes, summary));
    json_put(&out, "command", json_of_text_or_null(store_string(summary->store, summary->command)));
    json_put(&out, "share", report->is_filtered ? json_of_share(&report->share) : json_null());
    json_put(
        &out, "totals",
        with_sample_sums(with_call_sums(json_object(), &report->calls), report, &report->samples));

    for (enum list list = 0; list < LIST_COUNT; list++) {
        json_begin_array(&out, list_names[list]);
        for (size_t i = 0; i < list_length(report, list) && i < top; i++) {
            struct tally tally = tally_ranked(report, list, i);
            json_put(&out, NULL, json_of_tally(report, list, &tally));
        }
        json_end_array(&out);
    }
    const struct timings *timings = &summary->breakdowns->timings;
    json_begin_array(&out, "slowest");
    for (size_t i = 0; i < timings->slowest_count && i < top; i++)
        json_put(&out, NULL, json_of_slow_call(report, &timings->slowest[i]));
    json_end_array(&out);
    json_put(&out, "disk", json_of_disk(summary));
    json_begin_array(&out, "findings");
    for (size_t i = 0; i < report->findings.count && i < top; i++)
        json_put(&out, NULL, json_of_finding(&report->findings.all[i], report->sites));
    json_end_array(&out);
    json_end_object(&out);
}
