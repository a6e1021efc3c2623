#include "output/protobuf/pprof.h"

#include <stdlib.h>

#include "output/frame_parts.h"
#include "output/protobuf/packing.h"
#include "pprof.pb-c.h"
#include "util/utf8.h"

/* A column of values: one weight of the syscalls, or of the events. */
struct sample_type {
    enum weight weight;
    bool is_of_calls;
    string_id event; /* For a period. */
};

/* Each item is packed, as a profile of its own, when it is first needed. Ids count from 1. */
struct pprof {
    struct store *store;
    struct parts_cache cache;
    struct buffer *packed;
    struct buffer text;
    struct homes strings; /* By string id. */
    uint32_t string_count;
    struct table mappings, functions, locations;
    struct sample_type *types;
    size_t type_count;
    size_t type_capacity;
    struct buffer numbers; /* Of the sample that is being made. */
};

#define ADD_ITEM(pprof, list, item)                  \
    do {                                             \
        Pprof__Profile piece = PPROF__PROFILE__INIT; \
        __typeof__(*piece.list) only = (item);       \
        piece.n_##list = 1;                          \
        piece.list = &only;                          \
        add_packed((pprof)->packed, &piece.base);    \
    } while (0)

/* Sets `id`, and says whether the key is new. */
static bool is_new(struct table *table, struct slice key, uint64_t *id)
{
    uint32_t known = table->count;
    *id = (uint64_t)table_intern(table, key) + 1;
    return *id > known;
}

static int64_t name_index(struct pprof *pprof, string_id id)
{
    uint32_t *number = home_at(&pprof->strings, id);
    if (!*number) {
        *number = ++pprof->string_count;
        pprof->text.size = 0;
        add_valid_utf8(&pprof->text, store_string(pprof->store, id));
        ADD_ITEM(pprof, strings, (char *)buffer_string(&pprof->text));
    }
    return (int64_t)*number - 1;
}

static int64_t text_index(struct pprof *pprof, struct slice text)
{
    return name_index(pprof, store_add_string(pprof->store, text));
}

/* Addresses are positions in their binaries. The flags keep pprof from looking for those. */
static uint64_t mapping_id(struct pprof *pprof, string_id binary)
{
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    if (binary != EMPTY_STRING && is_new(&pprof->mappings, KEY_OF(binary), &mapping.id)) {
        mapping.end = UINT64_MAX;
        mapping.file = name_index(pprof, binary);
        mapping.has_functions = mapping.has_files = true;
        mapping.has_lines = mapping.has_inlined_frames = true;
        ADD_ITEM(pprof, mappings, &mapping);
    }
    return mapping.id;
}

static uint64_t function_id(struct pprof *pprof, struct slice name, string_id symbol,
                            string_id file)
{
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.name = text_index(pprof, name);
    function.symbol = name_index(pprof, symbol);
    /* pprof would take an equal symbol as a call to shorten the name. */
    if (function.symbol == function.name)
        function.symbol = 0;
    function.file = name_index(pprof, file);
    const int64_t key[] = {function.name, function.symbol, function.file};
    if (is_new(&pprof->functions, KEY_OF(key), &function.id))
        ADD_ITEM(pprof, functions, &function);
    return function.id;
}

/* Innermost first, also within a Java frame. */
static void add_lines(struct pprof *pprof, frame_id id, struct buffer *lines)
{
    struct frame_parts parts = parts_of_frame(&pprof->cache, id);
    struct slice names = store_string(pprof->store, parts.function);
    Pprof__Line line = PPROF__LINE__INIT;
    for (const char *mark; (mark = slice_find_last_char(names, ';'));) {
        line.function = function_id(pprof, slice_between(mark + 1, slice_end(names)), 0, 0);
        buffer_add(lines, KEY_OF(line));
        names = slice_between(names.data, mark);
    }
    line.function =
        function_id(pprof, names, store_frame(pprof->store, id)->symbol, parts.source_file);
    line.number = parts.line;
    buffer_add(lines, KEY_OF(line));
}

/* `frames` are those at one address. */
static uint64_t location_id(struct pprof *pprof, struct stack frames)
{
    Pprof__Location location = PPROF__LOCATION__INIT;
    struct slice key = {(const char *)frames.frames, frames.depth * sizeof(frame_id)};
    if (!is_new(&pprof->locations, key, &location.id))
        return location.id;

    struct buffer lines = {0};
    for (size_t i = 0; i < frames.depth; i++)
        add_lines(pprof, frames.frames[i], &lines);
    location.n_lines = lines.size / sizeof(Pprof__Line);
    location.lines = must_calloc(location.n_lines, sizeof(Pprof__Line *));
    for (size_t i = 0; i < location.n_lines; i++)
        location.lines[i] = (Pprof__Line *)(void *)lines.data + i;
    const struct frame *frame = store_frame(pprof->store, frames.frames[0]);
    location.mapping = mapping_id(pprof, frame->binary);
    location.address = location.mapping ? frame->address : 0;
    ADD_ITEM(pprof, locations, &location);
    free(location.lines);
    buffer_deinit(&lines);
    return location.id;
}

static size_t add_locations(struct pprof *pprof, stack_id id)
{
    struct stack stack = shown_frames(&pprof->cache.namer, id);
    frame_id placeholder;
    if (stack.depth == 0) {
        placeholder = frame_of_shown_name(pprof->store, SLICE("[no stack]"), 0);
        stack = (struct stack){&placeholder, 1};
    }
    size_t count = 0;
    for (size_t start = 0, end = 0; start < stack.depth; start = ++end, count++) {
        while (frame_is_inlined_into_next(pprof->store, stack, end))
            end++;
        uint64_t location =
            location_id(pprof, (struct stack){stack.frames + start, end - start + 1});
        buffer_add(&pprof->numbers, KEY_OF(location));
    }
    return count;
}

static void add_sample(struct pprof *pprof, const struct profile_row *row)
{
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    pprof->numbers.size = 0;
    sample.n_locations = add_locations(pprof, row->key.stack);
    for (const struct sample_type *type = pprof->types; type < pprof->types + pprof->type_count;
         type++) {
        bool applies = type->is_of_calls == row->is_call &&
                       (type->weight != WEIGHT_PERIOD || type->event == row->key.activity);
        uint64_t value = applies ? row->weights[type->weight] : 0;
        buffer_add(&pprof->numbers, KEY_OF(value));
    }
    sample.locations = (uint64_t *)(void *)pprof->numbers.data;
    sample.values = (int64_t *)sample.locations + sample.n_locations;
    sample.n_values = pprof->type_count;

    const struct {
        const char *key;
        string_id text;
    } labelled[] = {{"comm", row->key.comm},
                    {"file", row->key.file},
                    {"peer", row->key.peer},
                    {row->is_call ? "syscall" : "event", row->key.activity}};
    Pprof__Label labels[COUNT_OF(labelled)];
    Pprof__Label *used[COUNT_OF(labelled)];
    sample.labels = used;
    for (size_t i = 0; i < COUNT_OF(labelled); i++) {
        pprof__label__init(&labels[i]);
        labels[i].key = text_index(pprof, slice_of(labelled[i].key));
        labels[i].text = name_index(pprof, labelled[i].text);
        if (labels[i].text)
            used[sample.n_labels++] = &labels[i];
    }
    ADD_ITEM(pprof, samples, &sample);
}

/* Returns the index of its name. */
static int64_t add_type(struct pprof *pprof, struct sample_type type, struct slice name,
                        const char *unit)
{
    RESERVE(pprof->types, pprof->type_capacity, pprof->type_count + 1);
    pprof->types[pprof->type_count++] = type;
    Pprof__SampleType message = PPROF__SAMPLE_TYPE__INIT;
    message.name = text_index(pprof, name);
    message.unit = text_index(pprof, slice_of(unit));
    ADD_ITEM(pprof, sample_types, &message);
    return message.name;
}

/* A weight that the input did not give has no type, since 0 would be wrong. */
static int64_t add_call_types(struct pprof *pprof, const struct summary *summary)
{
    static const char *const units[] = {
        [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "nanoseconds"};
    unsigned given = summary->selected_samples ? 0 : 1U << WEIGHT_CALLS;
    unsigned selected = 1U << WEIGHT_CALLS;
    for (size_t i = 0; i < syscall_count; i++) {
        enum weight weight = summary->selection->syscalls[i].weight;
        given |= summary->coverage[i].given;
        selected |= summary->coverage[i].given & 1U << weight;
    }
    int64_t preferred = 0;
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++) {
        if (!(given & 1U << weight) || !weight_table[weight].is_of_calls)
            continue;
        int64_t name =
            add_type(pprof, (struct sample_type){weight, true, EMPTY_STRING},
                     slice_of(weight_table[weight].name), units[weight_table[weight].unit]);
        preferred = weight == preferred_weight(selected) ? name : preferred;
    }
    return preferred;
}

static int64_t add_event_types(struct pprof *pprof, const struct summary *summary)
{
    int64_t preferred = 0;
    for (size_t i = 0; i < summary->event_type_count && summary->selected_samples; i++) {
        const struct event_count *event = &summary->events[i];
        if (!event->type || !(event->is_chosen || event->type == summary->fallback_event))
            continue;
        if (!preferred && !event->type->is_folded)
            add_type(pprof, (struct sample_type){WEIGHT_CALLS, false, EMPTY_STRING},
                     SLICE("samples"), "count");
        struct slice name = store_string(pprof->store, event->type->name);
        bool is_clock = slice_starts(name, "cpu-clock") || slice_starts(name, "task-clock");
        int64_t index =
            add_type(pprof, (struct sample_type){WEIGHT_PERIOD, false, event->type->name},
                     name.size ? name : SLICE("period"), is_clock ? "nanoseconds" : "count");
        preferred = preferred ? preferred : index;
    }
    return preferred;
}

/* pprof takes the first mapping for the program's own. */
static void add_main_mapping(struct pprof *pprof, const struct profile *profile)
{
    for (uint32_t i = 0; i < profile_row_count(profile); i++) {
        struct stored_stack stack = store_stack(pprof->store, profile_row_key(profile, i).stack);
        for (size_t depth = stack.depth; depth; depth--) {
            const struct frame *frame = store_frame(pprof->store, stack_frame(stack, depth - 1));
            struct slice path = store_string(pprof->store, frame->binary);
            if (slice_starts(path, "/") && !slice_find(slice_basename(path), ".so") &&
                !(frame->flags & (FRAME_KERNEL | FRAME_JIT))) {
                mapping_id(pprof, frame->binary);
                return;
            }
        }
    }
}

void pack_pprof(const struct summary *summary, struct naming naming, struct slice verdict,
                struct stash *out)
{
    struct pprof pprof = {.store = summary->store, .packed = &out->tail};
    parts_cache_init(&pprof.cache, summary->store, naming);
    struct table *tables[] = {&pprof.mappings, &pprof.functions, &pprof.locations};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_init(tables[i], 0);

    text_index(&pprof, SLICE(""));
    ADD_ITEM(&pprof, comments, text_index(&pprof, verdict));
    int64_t of_calls = add_call_types(&pprof, summary);
    int64_t of_events = add_event_types(&pprof, summary);
    Pprof__Profile choice = PPROF__PROFILE__INIT;
    choice.default_sample_type = of_calls ? of_calls : of_events;
    add_packed(pprof.packed, &choice.base);
    add_main_mapping(&pprof, &summary->profile);
    for (uint32_t i = 0; i < profile_row_count(&summary->profile); i++) {
        struct profile_row row = profile_row(&summary->profile, i);
        if (!row.weights[WEIGHT_FAILED_OPENS])
            add_sample(&pprof, &row);
        stash_settle(out);
    }

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_deinit(tables[i]);
    homes_deinit(&pprof.strings);
    parts_cache_deinit(&pprof.cache);
    buffer_deinit(&pprof.text);
    buffer_deinit(&pprof.numbers);
    free(pprof.types);
}
