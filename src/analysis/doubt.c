#include "analysis/doubt.h"

#include <stdarg.h>
#include <stdio.h>

#define TOO_LOW ", so the totals are too low"
#define MAY_BE_WRONG ", so the selection may be wrong"
#define USE_BPF "record with --backend bpf"
#define PERF_BUFFER "record with a larger buffer (perf record -m 256M)"

/* clang-format off */
const struct cause_info cause_table[CAUSE_COUNT] = {
    [CAUSE_COUNTED] = {"counted_syscalls", "syscalls that were only counted", BOUND_NONE, true,
        "perf only counted syscalls in a :S group, so they have the stacks of its leader, and "
        "those after its last sample are missing",
        "record them outside the group"},
    [CAUSE_UNSAMPLED] = {"unsampled_events", "syscalls that were only sampled", BOUND_EVENTS, false,
        "perf only sampled the syscalls, and passed over %s of their events" TOO_LOW,
        "record without -F, and outside any :S group"},
    [CAUSE_RECORDER_LOSS] = {"lost_events", "lost events", BOUND_EVENTS, false,
        "the recorder lost %s" TOO_LOW,
        "record with a larger --buffer-size or, under perf, a smaller --stack-size"},
    [CAUSE_PERF_LOSS] = {"lost_events", "lost events", BOUND_EVENTS, false,
        "perf lost %s" TOO_LOW, PERF_BUFFER},
    [CAUSE_UNCOUNTED_LOSS] = {"uncounted_loss", "lost events", BOUND_BELOW, false,
        "perf lost %s" TOO_LOW, PERF_BUFFER},
    [CAUSE_COMPAT] = {"narrow_programs", "32-bit programs", BOUND_BELOW, false,
        "32-bit programs ran, whose calls cannot be recorded" TOO_LOW, "run 64-bit builds"},
    [CAUSE_SETUID] = {"guarded_programs", "programs that changed user", BOUND_BELOW, false,
        "%s changed user or capabilities at exec, where the kernel ended the recording" TOO_LOW,
        "attach with record -p, as root"},
    [CAUSE_UNSEEN_REQUESTS] = {"unseen_async", "asynchronous I/O", BOUND_WEIGHTS, false,
        "the program did I/O through %s, which this recorder cannot see" TOO_LOW, USE_BPF},
    [CAUSE_UNANSWERED] = {"unanswered_requests", "requests without a result", BOUND_WEIGHTS, false,
        "the results of %s were not seen" TOO_LOW,
        "have the program wait for them, and fetch those of AIO with io_getevents"},
    [CAUSE_UNSEEN_MAPPED] = {"unseen_mapped_io", "I/O through mapped files", BOUND_WEIGHTS, false,
        "the program read or dirtied mapped files, and page faults were not recorded" TOO_LOW,
        USE_BPF ", as root"},
    [CAUSE_UNEXPLAINED_DISK] = {"unexplained_disk", "disk I/O without an operation", BOUND_WEIGHTS,
        false, "no operation explains %s of the disk I/O that the kernel charged",
        "look for MAP_POPULATE, mlock, readahead, or advice to read ahead"},
    [CAUSE_DAMAGE] = {"damage", "damage", BOUND_BELOW, true, "%s", NULL},
    [CAUSE_DAMAGED_SUMS] = {"damaged_sums", "damage", BOUND_NONE, true, "%s", NULL},
    [CAUSE_OPEN_END] = {"open_end", "a text that may be cut", BOUND_BELOW, false,
        "the text ends without the blank line after its last sample",
        "if it was cut, that sample is incomplete and later ones are missing"},

    [CAUSE_SIGNAL] = {"signal", "death by a signal", BOUND_BELOW, true,
        "the program was killed by %s, so it did not finish its work",
        "record a run that ends by itself"},
    [CAUSE_EXIT_STATUS] = {"exit_status", "another exit status", BOUND_NONE, true,
        "the program exited with status %s, so the two runs did not finish alike",
        "record runs that end with the same status"},
    [CAUSE_STOPPED] = {"stopped_early", "a stop by --duration", BOUND_BELOW, true,
        "--duration ended the recording before the command had ended",
        "record without it to have the whole run"},
    [CAUSE_TIME_LIMIT] = {"time_limit", "another --duration", BOUND_NONE, true,
        "--duration ended this attachment after %s, and not the other side",
        "record both with the same --duration"},
    [CAUSE_INTERRUPTED] = {"interrupted", "an interruption", BOUND_NONE, true,
        "a signal such as Ctrl-C stopped this run, and not the other",
        "let both end in the same way"},
    [CAUSE_OUTLIVED] = {"outliving_processes", "processes that ran on", BOUND_BELOW, true,
        "the recording ended with the command, and left %s of its processes running",
        "to have their later I/O, use record --wait and let them end"},
    [CAUSE_UNFOLLOWED] = {"unfollowed_processes", "children that were not recorded", BOUND_BELOW,
        false,
        "%s of the process's descendants already ran, and could not be followed" TOO_LOW,
        "attach with record -p PID --children, as a user who may trace them"},

    [CAUSE_UNSEEN_FILES] = {"unseen_files", "files without a whole name", BOUND_WEIGHTS, false,
        "the filter on files cannot see the names of %s, which are cut or missing" MAY_BE_WRONG,
        "record with --backend bpf or ptrace, or filter with --focus"},
    [CAUSE_UNSEEN_CALLERS] = {"unseen_callers", "truncated stacks", BOUND_WEIGHTS, false,
        "--focus and --ignore cannot see the callers of %s, whose stacks are truncated or missing"
        MAY_BE_WRONG,
        "run without them for a warning that gives the cause and its remedy"},
    [CAUSE_UNSEEN_FUNCTIONS] = {"unseen_functions", "frames without names", BOUND_WEIGHTS,
        false,
        "--focus or --ignore misses a function, and in %s frames are unnamed or missing"
        MAY_BE_WRONG,
        "record a build that is not stripped, with DWARF stacks, and keep its binaries"},
    [CAUSE_UNSEEN_FIELDS] = {"unseen_fields", "calls that a filter cannot judge", BOUND_WEIGHTS,
        false,
        "the filter cannot see the thread name, descriptor, peer or time of %s" MAY_BE_WRONG,
        "record the entries of the syscalls too, and give perf script its usual fields; peers "
        "need --backend bpf or ptrace"},
    [CAUSE_UNSEEN_AT_EXPORT] = {"unseen_at_export", "calls that the export's filter could not judge",
        BOUND_WEIGHTS, false,
        "the filter of the export could not see the file or the callers of %s" MAY_BE_WRONG,
        "record with --backend bpf or ptrace, or export without the filter"},
    [CAUSE_NOT_SET_APART] = {"not_set_apart", "files without a name", BOUND_WEIGHTS, false,
        "up to %s on files without a name may be on /proc, /sys or eventfds, which the other side "
        "counts apart",
        "record both sides with --backend bpf or ptrace"},

    [CAUSE_ROUNDED] = {"rounded", "rounded weights", BOUND_WEIGHTS, false,
        "the weights have fractions, and rounding those of the stacks moves up to %s in all",
        "multiply them, as from seconds to microseconds"},
    [CAUSE_SATURATED] = {"saturated", "a saturated sum", BOUND_WEIGHTS, true,
        "a sum (%s) is saturated, as when cp asks for 2^63-1 bytes at once",
        "use another weight, or leave such calls out with --comm or --ignore"},
};
/* clang-format on */

struct doubt *raise_doubt(struct doubts *doubts, enum cause cause, const char *format, ...)
{
    struct doubt *doubt = &doubts->of[cause];
    doubt->is_present = true;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(doubt->subject.message, sizeof doubt->subject.message, format, arguments);
    va_end(arguments);
    return doubt;
}

void widen_margin(struct doubt *doubt, enum family family, enum weight weight, struct margin margin)
{
    add_margin(&doubt->margins[FAMILY_NONE][weight], margin);
    for (enum family gated = FAMILY_NONE + 1; gated < FAMILY_COUNT; gated++)
        if (family == FAMILY_NONE || family_counts_as(family, gated))
            add_margin(&doubt->margins[gated][weight], margin);
}

void raise_saturation(struct doubts *doubts, enum family family, enum weight weight)
{
    widen_margin(raise_doubt(doubts, CAUSE_SATURATED, "%s", weight_table[weight].label), family,
                 weight, (struct margin){SUM_LIMIT, 0});
}

struct margin margin_of(const struct doubts *doubts, enum cause cause, enum family family,
                        enum weight weight, uint64_t largest)
{
    const struct doubt *doubt = &doubts->of[cause];
    enum bound bound = cause_table[cause].bound;
    if (!doubt->is_present)
        return (struct margin){0, 0};
    if (bound == BOUND_WEIGHTS)
        return doubt->margins[family][weight];
    if (bound != BOUND_EVENTS)
        return (struct margin){SUM_LIMIT, bound == BOUND_NONE ? SUM_LIMIT : 0};
    uint64_t missing;
    if (__builtin_mul_overflow(doubt->events.missing, largest, &missing))
        missing = SUM_LIMIT;
    return (struct margin){saturating_add(0, missing),
                           weight == WEIGHT_CALLS ? doubt->events.extra : 0};
}

bool has_doubts(const struct doubts *doubts)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (doubts->of[cause].is_present)
            return true;
    return false;
}

json_t *json_of_doubts(const struct doubts *doubts)
{
    json_t *names = json_array();
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (doubts->of[cause].is_present)
            json_array_append_new(names, json_string(cause_table[cause].name));
    return names;
}

void add_doubt_text(struct buffer *out, const struct doubts *doubts, enum cause cause)
{
    const struct cause_info *info = &cause_table[cause];
    struct slice words = slice_of(info->words);
    buffer_add(out, slice_split(&words, "%s"));
    buffer_printf(out, "%s%s", doubts->of[cause].subject.message, words.data);
    if (info->remedy)
        buffer_printf(out, "; %s", info->remedy);
}
