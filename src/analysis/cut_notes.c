#include "analysis/cut_notes.h"

#include "util/units.h"

enum {
    MAX_LISTED_BINARIES = 3
};

static const struct {
    const char *before; /* If `after` is set, the binaries go between them. */
    const char *after;
} wordings[CUT_CAUSE_COUNT] = {
    [CUT_BY_DUMP] = {.before = "they are deeper than the stack dump, so record with a larger one"},
    [CUT_BY_LARGEST_DUMP] = {.before =
                                 "they are deeper than perf's largest stack dump, so record with "
                                 "syscollapse record --backend bpf or ptrace"},
    [CUT_UNREADABLE] =
        {.before = "the rest of the stack could not be read: it is swapped out or untouched, or a "
                   "signal's handler has its own, or the process does not let its memory be read"},
    [CUT_NO_RULE] = {"code in ", " has no unwind tables, and its instructions do not show its "
                                 "caller, so build it with -fasynchronous-unwind-tables or -g"},
    [CUT_ABSENT_BINARY] = {"", " is missing or has changed"},
    [CUT_JIT] =
        {.before = "generated code keeps no frame pointer (Java needs -XX:+PreserveFramePointer)"},
    [CUT_BAD_CALLER] = {"a caller of ", " is in no code that is known"},
    [CUT_CGO] = {.before = "Go and C are on different stacks, and only one was copied, so record "
                           "with syscollapse record --backend ptrace; bpf misses only the first "
                           "calls after C has called Go"},
    [CUT_JAVA] = {.before = "Java's frames could not be followed, as on a virtual thread"},
    [CUT_CHAIN_LIMIT] = {.before = "the kernel limits the length of a call chain, so raise "
                                   "kernel.perf_event_max_stack"},
    [CUT_DEPTH_LIMIT] = {.before = "they have over 8,192 frames"},
    [CUT_NO_USER_PART] =
        {.before = "the program's part of them did not arrive, or cannot be unwound here"},
};

/* The frames of a script may lie beyond the last native one. */
static struct slice outermost_binary(const struct store *store, stack_id id)
{
    struct stored_stack stack = store_stack(store, id);
    for (size_t i = stack.depth - 1; i--;)
        if (!(store_frame(store, stack_frame(stack, i))->flags & FRAME_SCRIPT))
            return store_string(store, store_frame(store, stack_frame(stack, i))->binary);
    return SLICE("");
}

/* A baseline keeps no binaries, so its stacks may have any of the causes. */
static bool is_selected(const struct summary *summary, const struct cut *cut)
{
    for (stack_id id = 0; (id = id_set_next(&summary->truncated, id)) != NO_MEMBER; id++) {
        struct slice binary = outermost_binary(summary->store, id);
        if ((!binary.size && summary->health->baseline_inputs) || cut_is_in(cut, binary))
            return true;
    }
    return false;
}

static void add_cause(struct buffer *text, const struct summary *summary, enum cut_cause cause)
{
    const struct cuts *cuts = &summary->health->cuts;
    struct buffer binaries = {0};
    size_t count = 0;
    for (const struct cut *cut = cuts->all; cut < cuts->all + cuts->count; cut++)
        if (cut->cause == cause && is_selected(summary, cut) && count++ < MAX_LISTED_BINARIES)
            buffer_printf(&binaries, "%s%s", binaries.size ? ", " : "",
                          cut->binary[0] ? cut->binary : "some binary");
    if (count)
        buffer_printf(text, "%s%s", text->size ? "; or " : "", wordings[cause].before);
    if (count && wordings[cause].after)
        buffer_printf(text, "%s%s%s", buffer_string(&binaries),
                      count > MAX_LISTED_BINARIES ? " and others" : "", wordings[cause].after);
    if (count && cause == CUT_BY_DUMP)
        buffer_printf(text, " (%s)",
                      summary->health->live_recordings ? "--stack-size 64K"
                                                       : "--call-graph dwarf,65528");
    buffer_deinit(&binaries);
}

void note_truncated_stacks(struct notes *notes, const struct summary *summary)
{
    const struct health *health = summary->health;
    if (!health->truncated_stacks)
        return;
    struct buffer causes = {0};
    for (enum cut_cause cause = NOT_CUT + 1; cause < CUT_CAUSE_COUNT; cause++)
        add_cause(&causes, summary, cause);
    if (!causes.size)
        buffer_printf(&causes, "the input does not say why%s",
                      health->text_inputs ? ", but the perf.data file itself would" : "");
    notes_add(notes, NOTE_WARNING, "%s are cut short and start with [truncated]: %s",
              human_part(health->truncated_stacks, health->selected, "stacks").text,
              buffer_string(&causes));
    buffer_deinit(&causes);
}
