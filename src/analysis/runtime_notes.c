#include "analysis/runtime_notes.h"

#include <stdlib.h>

#include "stack/frame_layer.h"
#include "util/units.h"

enum language {
    PYTHON,
    JAVA,
    JAVASCRIPT,
    LANGUAGE_COUNT,
};

/* Of a frame, beside 1 << language for the runtime that it is in. */
enum {
    IS_UNNAMED_CODE = 1 << LANGUAGE_COUNT,
    IS_EVALUATOR = IS_UNNAMED_CODE << 1,
    IS_TRAMPOLINE = IS_UNNAMED_CODE << 2, /* `python -X perf` names the evaluator's caller. */
    ENTERS_V8 = IS_UNNAMED_CODE << 3,     /* A stripped node names this, and not its interpreter. */
    IS_GENERATED = IS_UNNAMED_CODE << 4,
};

static uint8_t marks_of_binary(struct slice path)
{
    static const char *const of_java[] = {"libjvm.so", "libjava.so", "libnio.so", "libnet.so"};
    struct slice name = slice_basename(path);
    if (slice_is(name, "node") || slice_is(name, "nodejs") || slice_starts(name, "libnode."))
        return 1 << JAVASCRIPT;
    return SLICE_ANY(slice_is, name, of_java) ? 1 << JAVA : 0;
}

static uint8_t marks_of_frame(const struct store *store, const struct frame *frame,
                              uint8_t of_binary)
{
    struct slice symbol = store_string(store, frame->symbol);
    if (slice_starts(symbol, PYTHON_EVALUATOR))
        return IS_EVALUATOR;
    if (slice_starts(symbol, "_ZN2v88internal9Execution") ||
        slice_starts(symbol, "v8::internal::Execution::"))
        return of_binary & 1 << JAVASCRIPT ? ENTERS_V8 : 0;
    return (uint8_t)((hides_script(store, frame) ? IS_UNNAMED_CODE : 0) |
                     (frame->flags & FRAME_JIT ? IS_GENERATED : 0) |
                     (slice_starts(symbol, "py::") ? IS_TRAMPOLINE : 0) | of_binary);
}

/* Returns how many calls and samples there are in all; or 0 if none can have a gap. */
static uint64_t count_gaps(const struct summary *summary, uint64_t gaps[LANGUAGE_COUNT])
{
    const struct store *store = summary->store;
    uint8_t *marks = must_malloc(store->frames.count);
    bool has_any = false;
    string_id binary = EMPTY_STRING;
    uint8_t of_binary = 0;
    for (frame_id id = 0; id < store->frames.count; id++) {
        const struct frame *frame = store_frame(store, id);
        if (frame->binary != binary)
            of_binary = marks_of_binary(store_string(store, frame->binary));
        binary = frame->binary;
        marks[id] = marks_of_frame(store, frame, of_binary);
        has_any |= (marks[id] & (IS_UNNAMED_CODE | IS_EVALUATOR | ENTERS_V8)) != 0;
    }
    uint64_t all = 0;
    for (uint32_t i = 0; has_any && i < profile_row_count(&summary->profile); i++) {
        struct profile_row row = profile_row(&summary->profile, i);
        struct stored_stack stack = store_stack(store, row.key.stack);
        unsigned found = 0;
        for (size_t at = 0; at < stack.depth; at++)
            found |= marks[stack_frame(stack, at)];
        unsigned languages = found & IS_UNNAMED_CODE ? found : 0;
        languages |= found & IS_EVALUATOR && !(found & IS_TRAMPOLINE) ? 1U << PYTHON : 0;
        languages |= found & ENTERS_V8 && !(found & IS_GENERATED) ? 1U << JAVASCRIPT : 0;
        all = saturating_add(all, row.weights[WEIGHT_CALLS]);
        if (row.is_call && is_stray_fault(summary->selection, &syscalls[row.syscall]))
            continue;
        for (enum language language = 0; language < LANGUAGE_COUNT; language++)
            if (languages & 1U << language)
                gaps[language] = saturating_add(gaps[language], row.weights[WEIGHT_CALLS]);
    }
    free(marks);
    return all;
}

static void note_gaps(struct notes *notes, const struct health *health, enum language language,
                      const char *stacks)
{
    const char *name = language == PYTHON ? "Python" : "Java";
    if (language == JAVASCRIPT)
        notes_add(notes, NOTE_REMARK,
                  "%s have JavaScript without names; node names nearly all with --perf-basic-prof "
                  "--interpreted-frames-native-stack, which NODE_OPTIONS takes too",
                  stacks);
    else if (!health->bpf_recordings && !health->ptrace_recordings)
        notes_add(notes, NOTE_REMARK,
                  "%s have %s without names, since perf cannot read the heap; syscollapse record "
                  "names it with --backend bpf or ptrace",
                  stacks, name);
    else if (!slice_starts(slice_of(health->unknown_runtime),
                           language == PYTHON ? "Python" : "HotSpot"))
        notes_add(notes, NOTE_WARNING,
                  "%s have %s frames that could not be read, and are unnamed%s", stacks, name,
                  health->bpf_recordings ? "; --backend ptrace reads them while the thread stands"
                                         : "");
}

void add_runtime_notes(struct notes *notes, const struct summary *summary)
{
    const struct health *health = summary->health;
    if (summary->has_first_version || health->baseline_inputs || health->folded_inputs)
        return;
    uint64_t gaps[LANGUAGE_COUNT] = {0};
    uint64_t all = count_gaps(summary, gaps);
    for (enum language language = 0; language < LANGUAGE_COUNT; language++)
        if (gaps[language])
            note_gaps(notes, health, language, human_part(gaps[language], all, "stacks").text);
}
