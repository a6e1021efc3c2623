#include "formats/stored_health.h"

#include <stdio.h>

#include "util/byte_cursor.h"
#include "util/memory.h"
#include "util/number.h"

#define PROBLEM_UNREADABLE "unreadable"
#define PROBLEM_ABSENT_BINARY "absent_binary"
#define PROBLEM_FOREIGN_ARCH "foreign_arch"
#define PROBLEM_UNKNOWN_RUNTIME "unknown_runtime"

static const char *const symbol_problem_names[SYMBOL_PROBLEM_COUNT] = {
    [UNREAD_DEBUG_DATA] = "unread_debug_data",
    [UNSURE_SYMBOLS] = "unsure_symbols",
};

#define AT(member) offsetof(struct health, member)

/* The names are part of the format, so they do not follow those of the members. */
const struct health_field health_fields[] = {
    {"events", AT(events), HEALTH_COUNT},
    {"counted_events", AT(counted_events), HEALTH_COUNT},
    {"lost_events", AT(lost_events), HEALTH_COUNT},
    {"lost_chunks", AT(lost_chunks), HEALTH_COUNT},
    {"lost_percent", AT(lost_percent), HEALTH_PERCENT},
    {"counted_syscalls", AT(has_counted_syscalls), HEALTH_FLAG},
    {"unreadable_places", AT(unreadable), HEALTH_COUNT},
    {"open_ends", AT(open_ends), HEALTH_COUNT},
    {"unsure_leaves", AT(unsure_leaves), HEALTH_COUNT},
    {"absent_binaries", AT(absent_binaries), HEALTH_COUNT},
    {"undated_addresses", AT(undated_addresses), HEALTH_COUNT},
    {"foreign_dumps", AT(foreign_dumps), HEALTH_COUNT},
    {"live_recordings", AT(live_recordings), HEALTH_COUNT},
    {"bpf_recordings", AT(bpf_recordings), HEALTH_COUNT},
    {"ptrace_recordings", AT(ptrace_recordings), HEALTH_COUNT},
    {"narrow_programs", AT(compat_programs), HEALTH_COUNT},
    {"guarded_programs", AT(setuid_programs), HEALTH_COUNT},
    {"demoted_programs", AT(demoted_programs), HEALTH_COUNT},
    {"refused_tracers", AT(refused_tracers), HEALTH_COUNT},
    {"outliving_processes", AT(outliving_processes), HEALTH_COUNT},
    {"stopped_early", AT(stopped_early), HEALTH_COUNT},
    {"interrupted_runs", AT(interrupted_runs), HEALTH_COUNT},
    {"uninterrupted_runs", AT(uninterrupted_runs), HEALTH_COUNT},
    {"attachments", AT(attachments), HEALTH_COUNT},
    {"attachment_limit_ns", AT(attachment_limit), HEALTH_COUNT},
    {"unfollowed_processes", AT(unfollowed_processes), HEALTH_COUNT},
    {"narrowed_recordings", AT(narrowed_recordings), HEALTH_COUNT},
    {"unseen_io_uring", AT(unseen.has_io_uring), HEALTH_FLAG},
    {"unseen_aio", AT(unseen.has_aio), HEALTH_FLAG},
    {"unseen_mapped_io", AT(unseen.has_mapped), HEALTH_FLAG},
    {"unanswered_requests", AT(unseen.unanswered_requests), HEALTH_COUNT},
    {"polled_requests", AT(unseen.polled_requests), HEALTH_COUNT},
    {"disk_charged", AT(disk.charged), HEALTH_COUNT},
    {"disk_explained", AT(disk.explained), HEALTH_COUNT},
    {"disk_at_exec", AT(disk.at_exec), HEALTH_COUNT},
    {"narrowed_exports", AT(narrowed_exports), HEALTH_COUNT},
    {"unjudged_dropped_calls", AT(unjudged.dropped_calls), HEALTH_COUNT},
    {"unjudged_dropped_amount", AT(unjudged.dropped_amount), HEALTH_COUNT},
    {"unjudged_kept_calls", AT(unjudged.kept_calls), HEALTH_COUNT},
    {"unjudged_kept_amount", AT(unjudged.kept_amount), HEALTH_COUNT},
    {"rounded_down", AT(rounded_down), HEALTH_COUNT},
    {"rounded_up", AT(rounded_up), HEALTH_COUNT},
    {"text_inputs", AT(text_inputs), HEALTH_COUNT},
    {"folded_inputs", AT(folded_inputs), HEALTH_COUNT},
    {"retries_left_out", AT(retries_left_out), HEALTH_FLAG},
    {"wake_ups_left_out", AT(wake_ups_left_out), HEALTH_FLAG},
    {"opens", AT(naming.opens), HEALTH_COUNT},
    {"opens_without_name", AT(naming.opens_without_name), HEALTH_COUNT},
    {"opens_without_exit", AT(naming.opens_without_exit), HEALTH_COUNT},
    {"has_closes", AT(naming.has_closes), HEALTH_FLAG},
    {"misses_closes", AT(naming.misses_closes), HEALTH_FLAG},
    {"needs_pids", AT(naming.needs_pids), HEALTH_FLAG},
    {"has_unnamed_streams", AT(naming.has_unnamed_streams), HEALTH_FLAG},
};

const size_t health_field_count = COUNT_OF(health_fields);

void add_to_health(struct health *health, const struct health_field *field, int64_t count,
                   double percent)
{
    void *member = (char *)health + field->offset;
    if (field->kind == HEALTH_COUNT && count > 0)
        *(uint64_t *)member = saturating_add(*(uint64_t *)member, (uint64_t)count);
    if (field->kind == HEALTH_FLAG && count)
        *(bool *)member = true;
    if (field->kind == HEALTH_PERCENT && percent > *(double *)member)
        *(double *)member = percent;
}

int64_t health_count(const struct health *health, const struct health_field *field)
{
    const void *member = (const char *)health + field->offset;
    return field->kind == HEALTH_FLAG ? *(const bool *)member : *(const int64_t *)member;
}

static void add_example(struct error *examples, struct slice message)
{
    size_t free = 0;
    while (free < HEALTH_MAX_EXAMPLES && examples[free].message[0])
        free++;
    if (free < HEALTH_MAX_EXAMPLES)
        fail(&examples[free], "%.*s", (int)slice_first(message, sizeof examples->message).size,
             message.data);
}

void visit_problems(const struct health *health,
                    void (*visit)(void *context, const char *kind, const char *message),
                    void *context)
{
    for (size_t i = 0; i < HEALTH_MAX_EXAMPLES; i++) {
        if (health->examples[i].message[0])
            visit(context, PROBLEM_UNREADABLE, health->examples[i].message);
        if (health->absent_examples[i].message[0])
            visit(context, PROBLEM_ABSENT_BINARY, health->absent_examples[i].message);
    }
    for (enum symbol_problem kind = 0; kind < SYMBOL_PROBLEM_COUNT; kind++)
        for (const struct error *each = health->symbol_problems[kind].all; each->message[0]; each++)
            visit(context, symbol_problem_names[kind], each->message);
    for (size_t i = 0; i < health->cuts.count; i++)
        visit(context, cut_cause_name(health->cuts.all[i].cause), health->cuts.all[i].binary);
    if (health->foreign_arch[0])
        visit(context, PROBLEM_FOREIGN_ARCH, health->foreign_arch);
    if (health->unknown_runtime[0])
        visit(context, PROBLEM_UNKNOWN_RUNTIME, health->unknown_runtime);
}

void add_stored_problem(struct health *health, struct slice kind, struct slice message)
{
    for (enum symbol_problem problem = 0; problem < SYMBOL_PROBLEM_COUNT; problem++)
        if (slice_is(kind, symbol_problem_names[problem]))
            health_add_symbol_problem(health, problem, "%.*s",
                                      (int)slice_first(message, sizeof(struct error)).size,
                                      message.data);
    if (slice_is(kind, PROBLEM_UNREADABLE))
        add_example(health->examples, message);
    else if (slice_is(kind, PROBLEM_ABSENT_BINARY))
        add_example(health->absent_examples, message);
    else if (cut_cause_named(kind) != NOT_CUT)
        cuts_add(&health->cuts, cut_cause_named(kind), before_nul(message));
    else if (slice_is(kind, PROBLEM_FOREIGN_ARCH))
        snprintf(health->foreign_arch, sizeof health->foreign_arch, "%.*s",
                 (int)slice_first(message, sizeof health->foreign_arch).size, message.data);
    else if (slice_is(kind, PROBLEM_UNKNOWN_RUNTIME))
        health_add_unknown_runtime(health, "%.*s",
                                   (int)slice_first(message, sizeof health->unknown_runtime).size,
                                   message.data);
}
