#include "analysis/health_notes.h"

#include <inttypes.h>
#include <stdio.h>

#include "util/units.h"
#include "util/utf8.h"

#define LOSS_REMEDY "so the totals are too low; record with a larger buffer (perf record -m 256M)"

struct share {
    char text[96];
};

/* "3 of 200 NOUNS (1.5%)". Rounding never makes a part look like none or all. */
static struct share share_of(uint64_t part, uint64_t whole, const char *nouns)
{
    double percent = 100.0 * (double)part / (double)whole;
    if (percent > 99.9 && part < whole)
        percent = 99.9;
    struct share share;
    snprintf(share.text, sizeof share.text, "%" PRIu64 " of %" PRIu64 " %s (%s%.1f%%)", part, whole,
             nouns, percent < 0.1 ? "under " : "", percent < 0.1 ? 0.1 : percent);
    return share;
}

static void note_loss(struct notes *notes, const struct health *health)
{
    if (health->unsampled_events)
        notes_add(notes, NOTE_WARNING,
                  "perf only sampled the syscalls, and passed over %" PRIu64
                  " of their events, so the totals "
                  "are too low; record without -F, and outside any :S group",
                  health->unsampled_events);
    if (health->lost_events && health->live_recordings)
        notes_add(
            notes, NOTE_WARNING,
            "the recorder lost %s, so the totals are too low; record with a larger --buffer-size "
            "or a smaller --stack-size",
            share_of(health->lost_events, health->lost_events + health->events, "events").text);
    else if (health->lost_events)
        notes_add(
            notes, NOTE_WARNING, "perf lost %s, " LOSS_REMEDY,
            share_of(health->lost_events, health->lost_events + health->events, "events").text);
    else if (health->lost_percent > 0)
        notes_add(notes, NOTE_WARNING, "perf lost %.2f%% of the events, " LOSS_REMEDY,
                  health->lost_percent);
    else if (health->lost_chunks)
        notes_add(notes, NOTE_WARNING, "perf lost %" PRIu64 " chunks of events, " LOSS_REMEDY,
                  health->lost_chunks);
}

static void note_unfollowed(struct notes *notes, const struct health *health)
{
    if (health->compat_programs)
        notes_add(notes, NOTE_WARNING,
                  "32-bit programs ran, whose calls cannot be recorded, so the totals are too low");
    if (health->setuid_programs)
        notes_add(notes, NOTE_WARNING,
                  "%s changed user or capabilities at exec, where the kernel "
                  "ended the recording, so the totals are too low; attach with record -p, as root",
                  human_amount(health->setuid_programs, "program").text);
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
                  "one tracer; switch it off, or record with --backend perf");
}

void note_inflated_times(struct notes *notes, const struct health *health)
{
    if (health->ptrace_recordings)
        notes_add(
            notes, NOTE_REMARK,
            "times are inflated: ptrace stopped the program at each call, which they include");
}

static void note_bounds(struct notes *notes, const struct health *health)
{
    if (health->outliving_processes)
        notes_add(notes, NOTE_REMARK,
                  "the recording ended with the command, and left %" PRIu64
                  " of its processes running",
                  health->outliving_processes);
    if (health->stopped_early)
        notes_add(notes, NOTE_REMARK,
                  "--duration ended the recording before the command had ended");
    if (health->narrowed_exports)
        notes_add(notes, NOTE_REMARK,
                  "this file has only what the selectors and filters of an export chose");
}

static void note_damage(struct notes *notes, const struct health *health)
{
    for (uint64_t i = 0; i < health->unreadable && i < HEALTH_MAX_EXAMPLES; i++)
        notes_add(notes, NOTE_WARNING, "%s", health->examples[i].message);
    if (health->unreadable > HEALTH_MAX_EXAMPLES)
        notes_add(notes, NOTE_WARNING,
                  "%" PRIu64 " more places could not be read; all else is counted",
                  health->unreadable - HEALTH_MAX_EXAMPLES);
    if (health->open_ends)
        notes_add(notes, NOTE_WARNING,
                  "the text ends without the blank line after its last sample; if "
                  "it was cut, that sample is incomplete and later ones are missing");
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
    if (health->foreign_dumps)
        notes_add(notes, NOTE_WARNING,
                  "%" PRIu64
                  " stack dumps are from another architecture (%s) and cannot be unwound here; "
                  "run perf script where it was recorded, or record with --call-graph fp",
                  health->foreign_dumps, health->foreign_arch);
}

static void note_stacks(struct notes *notes, const struct health *health)
{
    if (health->truncated_stacks && health->ptrace_recordings)
        notes_add(notes, NOTE_WARNING,
                  "%s are cut short and start with [truncated]: the code has neither unwind tables "
                  "nor frame pointers, or the process does not let its memory be read",
                  share_of(health->truncated_stacks, health->selected, "stacks").text);
    else if (health->truncated_stacks)
        notes_add(notes, NOTE_WARNING,
                  "%s are cut short and start with [truncated]; if they are deep, record with a "
                  "larger stack dump (%s)",
                  share_of(health->truncated_stacks, health->selected, "stacks").text,
                  health->live_recordings ? "--stack-size 64K" : "--call-graph dwarf,32768");
    /* In a live recording those are the lone exits, which have been counted as unpaired. */
    if (health->missing_stacks && !health->live_recordings && !health->folded_inputs)
        notes_add(notes, NOTE_WARNING,
                  "%s have no call stack; record with --call-graph dwarf, and if perf script "
                  "is given -F (such as -F+pid), add +ip,+sym,+dso",
                  share_of(health->missing_stacks, health->selected, "samples").text);
}

void add_health_notes(struct notes *notes, const struct health *health)
{
    note_loss(notes, health);
    note_unfollowed(notes, health);
    note_disturbed(notes, health);
    note_damage(notes, health);
    note_bounds(notes, health);
    if (health->unpaired_calls)
        notes_add(notes, NOTE_WARNING,
                  "%" PRIu64 " calls are unpaired, with only an entry or only an exit: events "
                  "were lost, the thread ended, or the recording began or ended during the call",
                  health->unpaired_calls);
    note_binaries(notes, health);
    note_stacks(notes, health);
}

void judge_health(struct notes *notes, const struct health *health)
{
    add_health_notes(notes, health);
    struct buffer *line = &notes->headline;
    notes->verdict = VERDICT_COMPLETE;
    if (!health_is_whole(health)) {
        notes->verdict = VERDICT_INCOMPLETE;
        buffer_printf(line, "Incomplete: %s", notes->count ? notes->all[0].text : "");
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

void add_health_line(struct buffer *out, const struct health *health)
{
    struct notes notes = {0};
    judge_health(&notes, health);
    add_harmless(out, buffer_slice(&notes.headline));
    if (health->ptrace_recordings)
        buffer_add(out, SLICE("; times are inflated by ptrace"));
    notes_deinit(&notes);
}
