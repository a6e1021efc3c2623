#include "analysis/health_notes.h"

#include <inttypes.h>

#include "analysis/cut_notes.h"
#include "analysis/runtime_notes.h"
#include "util/units.h"
#include "util/utf8.h"

static void note_more_damage(struct notes *notes, const struct health *health)
{
    for (uint64_t i = 1; i < health->unreadable && i < HEALTH_MAX_EXAMPLES; i++)
        if (health->examples[i].message[0])
            notes_add(notes, NOTE_WARNING, "%s", health->examples[i].message);
    if (health->unreadable > HEALTH_MAX_EXAMPLES)
        notes_add(notes, NOTE_WARNING,
                  "%" PRIu64 " more places could not be read; all else is counted",
                  health->unreadable - HEALTH_MAX_EXAMPLES);
}

static void note_doubts(struct notes *notes, const struct doubts *doubts,
                        const struct health *health)
{
    struct buffer text = {0};
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!doubts->of[cause].is_present)
            continue;
        text.size = 0;
        add_doubt_text(&text, doubts, cause);
        notes_add(notes, NOTE_WARNING, "%s", buffer_string(&text));
        if (cause == CAUSE_DAMAGE || cause == CAUSE_DAMAGED_SUMS)
            note_more_damage(notes, health);
    }
    buffer_deinit(&text);
}

static void note_disturbed(struct notes *notes, const struct health *health)
{
    if (health->demoted_programs)
        notes_add(notes, NOTE_WARNING,
                  "%s ran without the setuid, setgid or capabilities of the file, which the kernel "
                  "withholds under ptrace; put sudo before syscollapse",
                  human_amount(health->demoted_programs, "program").text);
    if (health->refused_tracers)
        notes_add(notes, NOTE_WARNING,
                  "a debugger, tracer or LeakSanitizer was refused, since a process can have only "
                  "one tracer; switch it off, or record with --backend bpf");
}

void note_inflated_times(struct notes *notes, const struct health *health)
{
    if (health->ptrace_recordings)
        notes_add(
            notes, NOTE_REMARK,
            "times are inflated: ptrace stopped the program at each call, which they include");
}

void note_missed_interval(struct notes *notes, const struct summary *summary)
{
    if (summary->starts_after_interval)
        notes_add(notes, NOTE_WARNING,
                  "--time ends before the recording starts on its clock; for seconds from its "
                  "start, write --time +START,+END");
}

static void note_left_out(struct notes *notes, const struct health *health)
{
    if (health->narrowed_exports)
        notes_add(notes, NOTE_REMARK,
                  "this file has only what the selectors and filters of an export chose");
    if (health->narrowed_recordings)
        notes_add(notes, NOTE_REMARK, "this recording has only what record --only chose");
    if (health->unseen.polled_requests)
        notes_add(
            notes, NOTE_REMARK,
            "a kernel thread took %s from the ring (SQPOLL), so [sqpoll] stands for their stacks",
            human_amount(health->unseen.polled_requests, "io_uring request").text);
    if (health->skipped_titles)
        notes_add(notes, NOTE_REMARK, "skipped %s of other text above the folded stacks",
                  human_amount(health->skipped_titles, "line").text);
    if (health->unsure_leaves)
        notes_add(notes, NOTE_WARNING,
                  "in %" PRIu64 " samples, what the program wrote cannot be told from the first "
                  "frames, which were left out; read the perf.data file itself",
                  health->unsure_leaves);
}

static void note_binaries(struct notes *notes, const struct health *health)
{
    for (uint64_t i = 0; i < health->absent_binaries && i < HEALTH_MAX_EXAMPLES; i++)
        notes_add(notes, NOTE_WARNING, "%s", health->absent_examples[i].message);
    if (health->absent_binaries)
        notes_add(notes, NOTE_WARNING,
                  "frames in %" PRIu64 " such binaries have no names, and stack dumps stop there%s",
                  health->absent_binaries,
                  health->live_recordings ? "" : "; give --symfs a folder with the recorded ones");
    for (enum symbol_problem kind = 0; kind < SYMBOL_PROBLEM_COUNT; kind++)
        for (const struct error *each = health->symbol_problems[kind].all; each->message[0]; each++)
            notes_add(notes, NOTE_WARNING, "%s", each->message);
    if (health->unknown_runtime[0])
        notes_add(notes, NOTE_REMARK,
                  "the frames of %s cannot be read, so its stacks have only native ones; those of "
                  "CPython 3.9 to 3.14 and HotSpot 17, 21 and 25 can, on x86-64",
                  health->unknown_runtime);
    if (health->undated_addresses)
        notes_add(notes, NOTE_WARNING,
                  "a perf map or jitdump has several names for %s, so the last one is used and may "
                  "be wrong; syscollapse record dates a perf map's, if it records writes, and perf "
                  "inject --jit a jitdump's",
                  human_amount(health->undated_addresses, "frame").text);
    if (health->foreign_dumps)
        notes_add(notes, NOTE_WARNING,
                  "%" PRIu64
                  " stack dumps are from another architecture (%s) and cannot be unwound here; "
                  "run perf script where it was recorded, or record with --call-graph fp",
                  health->foreign_dumps, health->foreign_arch);
}

static void note_stacks(struct notes *notes, const struct summary *summary)
{
    const struct health *health = summary->health;
    note_truncated_stacks(notes, summary);
    /* In a live recording those are the lone exits, which have been counted as unpaired. */
    if (health->missing_stacks && !health->live_recordings && !health->folded_inputs)
        notes_add(notes, NOTE_WARNING,
                  "%s have no call stack; record with --call-graph dwarf, and if perf script "
                  "is given -F (such as -F+pid), add +ip,+sym,+dso",
                  human_part(health->missing_stacks, health->selected, "samples").text);
}

void add_notes_on_input(struct notes *notes, const struct doubts *doubts,
                        const struct summary *summary)
{
    const struct health *health = summary->health;
    note_doubts(notes, doubts, health);
    note_disturbed(notes, health);
    note_left_out(notes, health);
    note_missed_interval(notes, summary);
    if (health->unpaired_calls)
        notes_add(notes, NOTE_WARNING,
                  "%" PRIu64 " calls are unpaired, with only an entry or only an exit: events "
                  "were lost, the thread ended, or the recording began or ended during the call",
                  health->unpaired_calls);
    note_binaries(notes, health);
    note_stacks(notes, summary);
}

void add_health_notes(struct notes *notes, const struct summary *summary)
{
    struct doubts doubts;
    find_doubts(&doubts, summary);
    add_notes_on_input(notes, &doubts, summary);
    add_runtime_notes(notes, summary);
}

void judge_health(struct notes *notes, const struct summary *summary)
{
    const struct health *health = summary->health;
    struct doubts doubts;
    find_doubts(&doubts, summary);
    add_notes_on_input(notes, &doubts, summary);
    add_runtime_notes(notes, summary);
    struct buffer *line = &notes->headline;
    notes->verdict = VERDICT_COMPLETE;
    if (has_doubts(&doubts)) {
        notes->verdict = VERDICT_INCOMPLETE;
        buffer_printf(line, "Incomplete: %s", notes->all[0].text);
        notes_drop_first(notes);
    } else if (health->folded_inputs) {
        notes->verdict = VERDICT_UNKNOWN;
        buffer_printf(line, "Unverified: folded stacks do not say whether events were lost");
    } else if (health->baseline_inputs) {
        buffer_printf(line, "Complete: the baseline was made without reported loss");
    } else if (health->ptrace_recordings && health->counted_events == health->events) {
        buffer_printf(line, "Complete: the program waited at each call, so none was lost");
    } else if (health->live_recordings && health->counted_events == health->events) {
        buffer_printf(line, "Complete: all %s that the kernel counted arrived",
                      human_amount(health->events, "event").text);
    } else {
        buffer_printf(line, "Complete: %s, and perf reported no loss%s",
                      human_amount(health->events, "event").text,
                      health->text_inputs ? " (which its text does only with --show-lost-events)"
                                          : "");
    }
}

void add_health_line(struct buffer *out, const struct summary *summary)
{
    struct notes notes = {0};
    judge_health(&notes, summary);
    add_harmless(out, buffer_slice(&notes.headline));
    if (summary->health->ptrace_recordings && summary_given_weights(summary) & 1U << WEIGHT_TIME)
        buffer_add(out, SLICE("; times are inflated by ptrace"));
    notes_deinit(&notes);
}
