#include "analysis/digest.h"

#include <stdlib.h>

#include "stack/frame_layer.h"
#include "util/utf8.h"

#define NO_FRAME UINT32_MAX

struct digested_part {
    frame_id whole;
    frame_id outlined;
    uint8_t layer;  /* enum frame_layer */
    bool is_hidden; /* From outlines. */
    bool is_script;
};

/* A Java frame can have several parts. They are outermost first. */
struct digested_frame {
    union {
        struct digested_part only;
        uint32_t first; /* An index in `several`. */
    };
    uint32_t count; /* 0 until it is digested. */
};

/* Valid until the next frame is digested. */
struct frame_digest {
    const struct digested_part *parts;
    uint32_t count;
};

static uint64_t *count_of_stem(struct digester *digester, string_id comm)
{
    denoise_comm(&digester->name, store_string(digester->summary->store, comm), true);
    return table_at(&digester->comm_stems, buffer_slice(&digester->name));
}

void digester_init(struct digester *digester, const struct summary *summary, struct store *into,
                   struct naming naming, enum noise noise)
{
    const struct store *store = summary->store;
    *digester = (struct digester){
        .summary = summary,
        .into = into,
        .noise = noise,
        .app = naming.app,
        .frames = must_calloc(store->frames.count, sizeof *digester->frames),
        .comms = must_calloc(store->strings.count, sizeof *digester->comms),
        .files = must_calloc(store->strings.count, sizeof *digester->files),
    };
    frame_namer_init(
        &digester->namer, store,
        (struct naming){.keep_mangled = naming.keep_mangled, .hide_inlined = naming.hide_inlined});
    table_init(&digester->comm_stems, sizeof(uint64_t));
    struct id_set counted = {0};
    for (uint32_t i = 0; i < profile_row_count(&summary->profile); i++) {
        string_id comm = profile_row_key(&summary->profile, i).comm;
        if (id_set_add(&counted, comm))
            ++*count_of_stem(digester, comm);
    }
    id_set_deinit(&counted);
    for (frame_id id = 0; id < store->frames.count; id++)
        digester->has_scripts |= (store_frame(store, id)->flags & FRAME_SCRIPT) != 0;
}

void digester_deinit(struct digester *digester)
{
    frame_namer_deinit(&digester->namer);
    table_deinit(&digester->comm_stems);
    free(digester->frames);
    free(digester->comms);
    free(digester->files);
    free(digester->several);
    buffer_deinit(&digester->name);
    buffer_deinit(&digester->valid);
    buffer_deinit(&digester->ids);
}

/* A baseline holds only valid UTF-8, and must match what it was made from. */
static struct slice valid_name(struct digester *digester)
{
    digester->valid.size = 0;
    add_valid_utf8(&digester->valid, buffer_slice(&digester->name));
    return buffer_slice(&digester->valid);
}

string_id digest_comm(struct digester *digester, string_id comm)
{
    if (comm != EMPTY_STRING && !digester->comms[comm]) {
        bool has_siblings = *count_of_stem(digester, comm) > 1;
        denoise_comm(&digester->name, store_string(digester->summary->store, comm), has_siblings);
        digester->comms[comm] = store_add_string(digester->into, valid_name(digester));
    }
    return digester->comms[comm];
}

string_id digest_file(struct digester *digester, string_id file)
{
    const struct summary *summary = digester->summary;
    if (file != EMPTY_STRING && !digester->files[file]) {
        struct slice original = store_string(summary->store, file);
        denoise_file(&digester->name, original, store_string(summary->store, summary->folder));
        struct slice name = valid_name(digester);
        /* Most lose no more than the working folder, and need no second copy. */
        struct slice end = slice_after(original, saturating_subtract(original.size, name.size));
        digester->files[file] = slice_equals(name, end) ? store_borrow_string(digester->into, end)
                                                        : store_add_string(digester->into, name);
    }
    return digester->files[file];
}

string_id digest_peer(struct digester *digester, string_id peer)
{
    if (peer != EMPTY_STRING && !digester->files[peer]) {
        denoise_peer(&digester->name, store_string(digester->summary->store, peer));
        digester->files[peer] = store_add_string(digester->into, valid_name(digester));
    }
    return digester->files[peer];
}

static enum frame_layer settle_layer(const struct digester *digester, const struct frame *frame,
                                     struct slice name)
{
    enum frame_layer layer = layer_of_frame(digester->summary->store, frame, name, digester->app);
    const unsigned *known =
        digester->layers && layer >= LAYER_LIBRARY ? table_get(digester->layers, name) : NULL;
    return known && !(*known & 1U << layer) && *known >> LAYER_RUNTIME
               ? (enum frame_layer)(31 - __builtin_clz(*known))
               : layer;
}

/* Of a Python function of the user's; else empty. It is valid until the next name is made. */
static struct slice script_of(struct digester *digester, const struct frame *frame)
{
    const struct store *store = digester->summary->store;
    struct slice path = store_string(store, frame->binary);
    struct slice symbol = store_string(store, frame->symbol);
    bool is_from_baseline = frame->flags & FRAME_IS_NAMED;
    if (!(frame->flags & FRAME_SCRIPT) || !symbol.size || slice_starts(symbol, "<module") ||
        !(is_from_baseline || ((slice_starts(path, "/") || slice_ends(path, ".py")) &&
                               layer_of_frame(store, frame, symbol, NULL) == LAYER_APPLICATION)))
        return SLICE("");
    denoise_file(&digester->name, path, store_string(store, digester->summary->folder));
    /* A baseline's stack has it in parentheses, between semicolons. */
    for (size_t i = 0; i < digester->name.size; i++)
        if (slice_find_char(SLICE("(;"), digester->name.data[i]))
            digester->name.data[i] = '_';
    return valid_name(digester);
}

void digest_namesakes(struct digester *digester, struct namesakes *namesakes)
{
    const struct store *store = digester->summary->store;
    for (frame_id id = 0; digester->has_scripts && id < store->frames.count; id++) {
        struct slice script = script_of(digester, store_frame(store, id));
        if (script.size)
            namesakes_add(namesakes, frame_name(&digester->namer, id), script);
    }
}

/* A baseline keeps the file for later. A comparison needs it only to tell two functions apart. */
static frame_id with_script(struct digester *digester, frame_id named, const struct frame *frame)
{
    struct frame copy = *store_frame(digester->into, named);
    struct slice script = script_of(digester, frame);
    unsigned parts = 0;
    for (size_t i = 0; i < COUNT_OF(digester->namesakes) && digester->namesakes[i]; i++) {
        unsigned own =
            telling_parts(digester->namesakes[i], store_string(digester->into, copy.symbol));
        parts = own > parts ? own : parts;
    }
    if (digester->noise == NOISE_OF_RUNS && script.size)
        copy.binary = store_add_string(digester->into, script);
    else
        copy.source = store_add_string(digester->into, last_parts(script, parts));
    return store_add_frame(digester->into, copy);
}

static struct digested_part digest_part(struct digester *digester, const struct frame *frame,
                                        struct slice name)
{
    static const uint32_t flags[] = {[LAYER_SYSTEM] = FRAME_OF_SYSTEM,
                                     [LAYER_RUNTIME] = FRAME_OF_RUNTIME,
                                     [LAYER_LIBRARY] = FRAME_OF_LIBRARY,
                                     [LAYER_APPLICATION] = FRAME_OF_APPLICATION};
    const struct frame bare = {.symbol = frame->symbol,
                               .binary = frame->symbol ? EMPTY_STRING : frame->binary};
    frame = digester->goes_by_names && !(frame->flags & FRAME_KERNEL) ? &bare : frame;
    denoise_frame(&digester->name, name, digester->noise);
    name = valid_name(digester);
    struct digested_part part = {.layer = (uint8_t)settle_layer(digester, frame, name),
                                 .is_script = frame->flags & FRAME_SCRIPT};
    uint32_t marks = digester->noise != NOISE_OF_RUNS ? 0
                     : part.is_script                 ? FRAME_SCRIPT
                                                      : frame->flags & (FRAME_KERNEL | FRAME_JIT);
    part.whole = frame_of_shown_name(digester->into, name, flags[part.layer] | marks);
    if (part.is_script && part.whole != TRUNCATED_FRAME)
        part.whole = with_script(digester, part.whole, frame);
    part.outlined = part.whole;
    part.is_hidden = frame->flags & FRAME_KERNEL ||
                     (part.layer == LAYER_SYSTEM && frame->symbol == EMPTY_STRING) ||
                     (digester->hides_scripts &&
                      (frame->flags & FRAME_JIT || hides_script(digester->summary->store, frame)));
    if (part.layer == LAYER_SYSTEM && !part.is_hidden && !part.is_script) {
        denoise_libc_function(&digester->name, name);
        part.outlined =
            frame_of_shown_name(digester->into, buffer_slice(&digester->name), FRAME_OF_SYSTEM);
    }
    return part;
}

static void digest_new_frame(struct digester *digester, frame_id id)
{
    struct digested_frame *digested = &digester->frames[id];
    size_t first = digester->several_count;
    for (struct slice names = passing_frame_name(&digester->namer, id); names.size;) {
        RESERVE(digester->several, digester->several_capacity, digester->several_count + 1);
        digester->several[digester->several_count++] = digest_part(
            digester, store_frame(digester->summary->store, id), slice_split(&names, ";"));
    }
    digested->count = (uint32_t)(digester->several_count - first);
    if (digested->count == 1)
        digested->only = digester->several[--digester->several_count];
    else
        digested->first = (uint32_t)first;
}

static inline struct frame_digest digest_frame(struct digester *digester, frame_id id)
{
    const struct digested_frame *digested = &digester->frames[id];
    if (!digested->count)
        digest_new_frame(digester, id);
    return (struct frame_digest){digested->count > 1 ? &digester->several[digested->first]
                                                     : &digested->only,
                                 digested->count};
}

void digest_layers(struct digester *digester, struct table *layers)
{
    for (frame_id id = 0; id < digester->summary->store->frames.count; id++) {
        struct frame_digest frame = digest_frame(digester, id);
        for (const struct digested_part *part = frame.parts; part < frame.parts + frame.count;
             part++) {
            const struct frame *whole = store_frame(digester->into, part->whole);
            struct slice name = store_string(digester->into, whole->symbol);
            buffer_printf(&digester->ids, name.size ? "%s" : "[%s]",
                          name.size ? name.data : store_string(digester->into, whole->binary).data);
            *(unsigned *)table_at(layers, buffer_slice(&digester->ids)) |= 1U << part->layer;
            digester->ids.size = 0;
        }
    }
}

/* `ids` is leaf first. */
static stack_id finish_stack(struct digester *digester)
{
    struct slice ids =
        slice_first(buffer_slice(&digester->ids), MAX_STACK_DEPTH * sizeof(frame_id));
    digester->ids.size = 0;
    return ids.size ? store_add_stack(digester->into, (struct stack){(const void *)ids.data,
                                                                     ids.size / sizeof(frame_id)})
                    : EMPTY_STACK;
}

stack_id digest_stack(struct digester *digester, stack_id stack)
{
    struct stack frames = shown_frames(&digester->namer, stack);
    for (size_t i = 0; i < frames.depth; i++) {
        struct frame_digest frame = digest_frame(digester, frames.frames[i]);
        for (size_t part = frame.count; part--;)
            buffer_add(&digester->ids, KEY_OF(frame.parts[part].whole));
    }
    return finish_stack(digester);
}

stack_id digest_outline(struct digester *digester, stack_id stack)
{
    struct stack frames = shown_frames(&digester->namer, stack);
    frame_id innermost = NO_FRAME;
    frame_id called = NO_FRAME; /* The outermost of libc since the last that is not. */
    frame_id last = NO_FRAME;
    for (size_t i = 0; i < frames.depth; i++)
        __builtin_prefetch(&digester->frames[frames.frames[i]]);
    bool has_script = false;
    for (size_t i = 0; i < frames.depth && digester->has_scripts && !digester->hides_scripts; i++)
        has_script |= digest_frame(digester, frames.frames[i]).parts->is_script;
    for (size_t i = 0; i < frames.depth; i++) {
        struct frame_digest frame = digest_frame(digester, frames.frames[i]);
        for (const struct digested_part *part = frame.parts + frame.count; part-- != frame.parts;) {
            if (part->is_hidden || (has_script && part->layer == LAYER_RUNTIME && !part->is_script))
                continue;
            innermost = innermost != NO_FRAME ? innermost : part->outlined;
            if (part->layer == LAYER_SYSTEM) {
                called = part->outlined;
                continue;
            }
            if (called != NO_FRAME)
                buffer_add(&digester->ids, KEY_OF(called));
            if (called != NO_FRAME || last != part->outlined)
                buffer_add(&digester->ids, KEY_OF(part->outlined));
            called = NO_FRAME;
            last = part->outlined;
        }
    }

    /* The dynamic linker, or the flush at exit. */
    if (last == NO_FRAME && innermost != NO_FRAME) {
        const frame_id lone[] = {
            innermost, frame_of_shown_name(digester->into, SLICE("[libc]"), FRAME_OF_APPLICATION)};
        buffer_add(&digester->ids, KEY_OF(lone));
    }
    if (stack_is_truncated(frames))
        buffer_add(&digester->ids, KEY_OF((frame_id){TRUNCATED_FRAME}));
    return finish_stack(digester);
}
