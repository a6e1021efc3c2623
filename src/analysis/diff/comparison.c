#include "analysis/diff/comparison.h"

#include <stdlib.h>

#include "analysis/diff/explanation.h"

static enum outcome worse(enum outcome a, enum outcome b)
{
    return a > b ? a : b;
}

static void judge(struct comparison *comparison)
{
    const struct diff_job *job = comparison->job;
    pairs_init(&comparison->pairs, job, &comparison->ground);
    gates_init(&comparison->gates, job, &comparison->ground, &comparison->pairs);
    site_changes_init(&comparison->sites, &comparison->pairs, &comparison->gates,
                      &comparison->ground.has_first_sites);
    comparison->is_judged = true;

    comparison->verdict = OUTCOME_PASS;
    comparison->failing_sites = 0;
    for (size_t i = 0; i < comparison->gates.count; i++)
        comparison->verdict = worse(comparison->verdict, comparison->gates.all[i].outcome);
    /* What was not seen may all have come from one new site. */
    for (size_t i = 0; job->limits.is_per_site && i < comparison->gates.count; i++)
        comparison->verdict =
            worse(comparison->verdict, gate_judge(&comparison->gates.all[i], 0, 0));
    for (uint32_t id = 0; job->limits.is_per_site && id < comparison->sites.sums.count; id++) {
        enum outcome outcome = outcome_of_site(comparison, id);
        comparison->verdict = worse(comparison->verdict, outcome);
        comparison->failing_sites += outcome == OUTCOME_REGRESSION;
    }
}

static void forget_judgement(struct comparison *comparison)
{
    if (comparison->is_judged) {
        site_changes_deinit(&comparison->sites);
        pairs_deinit(&comparison->pairs);
    }
    comparison->is_judged = false;
}

static void include_doubtful(struct common_ground *ground, bool is_included)
{
    for (size_t i = 0; i < syscall_count; i++)
        if (ground->syscalls[i].is_doubtful)
            ground->syscalls[i].is_compared = is_included;
}

/*
 * A syscall that text lacks was either not made or not recorded. That must not decide the verdict.
 */
static bool judge_either_way(struct comparison *comparison, struct notes *notes,
                             struct error *error)
{
    struct buffer doubtful = {0};
    list_doubtful(&doubtful, &comparison->ground);
    enum outcome with_them = OUTCOME_PASS;
    if (doubtful.size) {
        include_doubtful(&comparison->ground, true);
        judge(comparison);
        with_them = comparison->verdict;
        forget_judgement(comparison);
        include_doubtful(&comparison->ground, false);
        notes_add(
            notes, NOTE_WARNING,
            "left out, since only one side has them and text does not say what was recorded: %s",
            buffer_string(&doubtful));
    }
    judge(comparison);
    bool ok = !doubtful.size || with_them == comparison->verdict ||
              fail(error,
                   "the verdict depends on %s, which only one side has, and text does not say what "
                   "was recorded; "
                   "if both recorded the same events, say so with selectors, as in: diff io syncs "
                   "BASE NEW",
                   buffer_string(&doubtful));
    buffer_deinit(&doubtful);
    return ok;
}

bool comparison_init(struct comparison *comparison, const struct diff_job *job, size_t top,
                     struct notes *notes, struct error *error)
{
    *comparison = (struct comparison){.job = job};
    if (!find_common_ground(&comparison->ground, job, notes, error) ||
        !judge_either_way(comparison, notes, error))
        return false;
    if (comparison->gates.count == 0)
        return job->limits.weights ? fail(error, "opens, metadata, faults and syncs move no bytes; "
                                                 "use --weight calls or time")
                                   : fail(error, "%s and %s have no selected syscall in common",
                                          job->sides[BASE].name, job->sides[NEW].name);
    if (comparison->pairs.has_ambiguous_names)
        notes_add(
            notes, NOTE_WARNING,
            "the kernel cut some names before they differ, so --file takes in all that begin "
            "alike, on both sides; record both with --backend bpf or ptrace to tell them apart");
    if (comparison->pairs.all.count == 0)
        notes_add(notes, NOTE_WARNING, "nothing is selected on either side");
    else if (!comparison->pairs.has_any[NEW])
        notes_add(notes, NOTE_WARNING, "nothing is selected in %s; did its workload run?",
                  job->sides[NEW].name);
    explain_comparison(comparison, top);
    const struct scope *const scopes[] = {&job->filter->scope, &job->sides[BASE].summary->scope,
                                          &job->sides[NEW].summary->scope};
    list_filters(&comparison->filters, scopes, COUNT_OF(scopes));
    return true;
}

void comparison_deinit(struct comparison *comparison)
{
    for (size_t kind = 0; kind < CHANGE_KINDS; kind++) {
        changes_deinit(&comparison->changes[kind]);
        changes_deinit(&comparison->culprits[kind]);
        free(comparison->culprit_of_pair[kind]);
    }
    buffer_deinit(&comparison->filters);
    forget_judgement(comparison);
}
