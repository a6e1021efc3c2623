#include "formats/baseline/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/baseline/description.h"
#include "formats/baseline/entry.h"
#include "input/encoding.h"
#include "input/folded_stack.h"
#include "input/text/scan.h"
#include "util/packed_table.h"

enum {
    SNIFF_SIZE = 256,
    READ_STEP = 1 << 20,
    LARGEST_PIECE = 256 << 20, /* Of a file that was reformatted, and so is held in memory. */
};

struct baseline_reader {
    struct stream *stream;
    const struct reading *reading;
    struct stack_parser parser;
    struct buffer name;
    uint64_t events; /* Of the health, with the stored count. */
    const struct event_type *types[SYSCALL_LIMIT];

    /* A place is the number of a line or, where the text is read whole, of a stack. */
    struct packed_table places; /* Of struct placed_sum */
    struct homes first_places;  /* By stack id. */
    uint64_t repeated_place;    /* Of the stack that the last one repeats; or 0. */
};

struct sum_names {
    uint32_t type;
    string_id comm, file, source_file, peer;
    stack_id stack;
    int32_t pid;
    uint16_t is_call, is_retry;
};

struct placed_sum {
    struct sum_names key;
    uint64_t place;
};

static struct slice without_space(struct slice text)
{
    while (text.size && (is_blank(text.data[0]) || text.data[0] == '\n'))
        text = slice_after(text, 1);
    return text;
}

bool looks_like_baseline(struct stream *stream)
{
    struct slice text = stream_peek(stream, SNIFF_SIZE);
    slice_drop_prefix(&text, UTF8_BYTE_ORDER_MARK);
    text = without_space(text);
    return slice_drop_prefix(&text, "{") && slice_starts(without_space(text), "\"");
}

static const struct event_type *type_of_entry(struct baseline_reader *reader,
                                              const struct syscall *syscall)
{
    const struct event_type **type = &reader->types[syscall_index(syscall)];
    if (!*type) {
        reader->name.size = 0;
        add_event_of_syscall(&reader->name, syscall, SYSCALL_ENTRY);
        *type = store_add_event_type(reader->reading->store, buffer_slice(&reader->name));
    }
    return *type;
}

/* `export` never repeats a stack, and a merge that kept both sides does. */
static bool is_first(struct baseline_reader *reader, const struct sum *sum, uint64_t place)
{
    const struct origin *origin = &sum->origin;
    struct sum_names names = {sum->type->index, origin->comm,      sum->descriptor.file,
                              sum->source.file, sum->peer,         origin->stack,
                              origin->pid,      sum->kind != NULL, sum->is_retry};
    uint32_t id = packed_table_intern_at_home(&reader->places, &names,
                                              home_at(&reader->first_places, origin->stack));
    uint64_t *known = &((struct placed_sum *)packed_array_at(&reader->places.records, id))->place;
    reader->repeated_place = *known;
    *known = place;
    return !reader->repeated_place;
}

static bool fail_on_repeat(const struct baseline_reader *reader, uint64_t line, uint64_t first,
                           struct error *error)
{
    return fail(error,
                "%s:%" PRIu64 ": this stack is also on line %" PRIu64
                "; did a merge keep both sides? Export the baseline again",
                reader->reading->name, line, first);
}

static bool deliver(struct baseline_reader *reader, struct baseline_entry *entry, uint64_t place)
{
    struct store *store = reader->reading->store;
    const struct syscall *syscall = syscall_named(entry->syscall);
    struct sum *sum = &entry->sum;
    bool is_call = entry->syscall.size;
    if (is_call ? !syscall_is_operation(syscall) || !(sum->given & 1U << WEIGHT_CALLS)
                : !(sum->given & 1U << WEIGHT_PERIOD))
        return false;
    sum->kind = syscall;
    sum->type =
        is_call ? type_of_entry(reader, syscall) : store_add_event_type(store, entry->event);
    sum->descriptor = (struct descriptor){UNKNOWN_ID, store_add_string(store, entry->file)};
    sum->source = (struct descriptor){UNKNOWN_ID, store_add_string(store, entry->source_file)};
    sum->peer = store_add_string(store, entry->peer);
    sum->error = sum->given & 1U << WEIGHT_ERRORS && !sum->weights[WEIGHT_ERRORS] ? 0 : UNKNOWN_ID;
    sum->cpu = UNKNOWN_ID;
    sum->origin =
        (struct origin){UNKNOWN_TIME, entry->pid, UNKNOWN_ID, store_add_string(store, entry->comm),
                        parse_folded_stack(&reader->parser, entry->stack)};
    if (!is_first(reader, sum, place))
        return false;
    reader->reading->sink.take_sum(reader->reading->sink.context, sum);
    return true;
}

static void declare_recorded(struct baseline_reader *reader, json_t *root)
{
    const struct reading *reading = reader->reading;
    json_t *recorded = json_object_get(root, "recorded");
    for (size_t i = 0; i < json_array_size(recorded); i++) {
        const struct syscall *syscall = syscall_named(json_text(json_array_get(recorded, i)));
        if (syscall)
            reading->sink.declare(
                reading->sink.context,
                store_string(reading->store, type_of_entry(reader, syscall)->name));
    }
    if (json_is_array(recorded))
        reading->sink.declare(reading->sink.context, SLICE(""));
}

/* Jansson keeps no places, but says where a value ends. `number` counts from 1. */
static uint64_t line_of_stack(struct slice text, uint64_t number)
{
    struct slice rest = text;
    do
        slice_split(&rest, "\"stacks\"");
    while (rest.size && !slice_starts(without_space(rest), ":"));
    slice_split(&rest, "[");
    for (json_error_t end; --number; slice_split(&rest, ",")) {
        json_decref(json_loadb(rest.data, rest.size,
                               JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL,
                               &end));
        rest = slice_after(rest, (size_t)end.position);
    }
    return 1 + best_scanner()->count_lines(slice_first(text, text.size - without_space(rest).size));
}

static bool take_document(struct baseline_reader *reader, struct slice text, json_t *root,
                          struct error *error)
{
    const char *name = reader->reading->name;
    uint64_t version = 0;
    json_count(json_object_get(root, BASELINE_MARK), &version);
    json_t *stacks = json_object_get(root, "stacks");
    if (version > BASELINE_VERSION)
        return fail(error,
                    "%s: this baseline has format version %" PRIu64
                    ", and syscollapse " SYSCOLLAPSE_VERSION
                    " reads up to version %d; use a newer syscollapse",
                    name, version, BASELINE_VERSION);
    if (version < 1 || !json_is_array(stacks))
        return fail(
            error,
            "%s: this JSON is not a syscollapse baseline; make one with export -o baseline.json",
            name);

    if (!read_description(root, reader->reading, error))
        return false;
    const struct sink *sink = &reader->reading->sink;
    if (version == 1)
        sink->describe(sink->context, SLICE(FACT_FIRST_VERSION), SLICE(""));
    reader->events = reader->reading->health->events;
    declare_recorded(reader, root);
    for (size_t i = 0; i < json_array_size(stacks); i++) {
        struct baseline_entry entry;
        if (entry_from_json(json_array_get(stacks, i), &entry) && deliver(reader, &entry, i + 1))
            continue;
        uint64_t line = line_of_stack(text, i + 1);
        if (reader->repeated_place)
            return fail_on_repeat(reader, line, line_of_stack(text, reader->repeated_place), error);
        return fail(error,
                    "%s:%" PRIu64 ": stack %zu lacks a known syscall or a count, or has a member "
                    "of the wrong type",
                    name, line, i + 1);
    }
    return true;
}

static bool take_text(struct baseline_reader *reader, struct slice text, struct error *error)
{
    slice_drop_prefix(&text, UTF8_BYTE_ORDER_MARK);
    json_error_t cause;
    json_t *root = json_read(text, &cause);
    bool ok = root ? take_document(reader, text, root, error)
                   : fail(error, "%s:%d: %s", reader->reading->name, cause.line, cause.text);
    json_decref(root);
    return ok;
}

static bool take_line(struct baseline_reader *reader, struct slice line, uint64_t number)
{
    struct baseline_entry entry;
    slice_drop_suffix(&line, ",");
    if (entry_from_plain_line(line, &entry))
        return deliver(reader, &entry, number);
    json_error_t cause;
    json_t *object = json_read(line, &cause);
    bool ok = object && entry_from_json(object, &entry) && deliver(reader, &entry, number);
    json_decref(object);
    return ok;
}

static bool take_lines(struct baseline_reader *reader, uint64_t number, struct error *error)
{
    const char *name = reader->reading->name;
    bool has_ended = false;
    for (struct slice lines; (lines = stream_peek_lines(reader->stream, READ_STEP)).size;
         stream_skip(reader->stream, lines.size)) {
        for (struct slice rest = lines; rest.size;) {
            struct slice line = slice_trim(slice_split(&rest, "\n"));
            number++;
            if (!has_ended && slice_is(line, "]}"))
                has_ended = true;
            else if (!line.size || (!has_ended && take_line(reader, line, number)))
                continue;
            else if (reader->repeated_place)
                return fail_on_repeat(reader, number, reader->repeated_place, error);
            else
                return fail(error,
                            "%s:%" PRIu64
                            ": this line is not a stack of a baseline; is a merge unfinished?",
                            name, number);
        }
    }
    return has_ended || fail(error, "%s:%" PRIu64 ": the baseline is cut here", name, number);
}

/*
 * As `export` writes it, it is read line by line. Any other layout of the same JSON is read whole.
 */
static bool read_either_layout(struct baseline_reader *reader, struct error *error)
{
    struct slice start = stream_peek(reader->stream, READ_STEP);
    const char *stacks = slice_find(start, "\n" BASELINE_STACKS_LINE "{\"");
    struct buffer text = {0};
    bool ok;
    if (stacks && slice_find(slice_between(start.data, stacks), BASELINE_MARK)) {
        buffer_add(&text, slice_between(start.data, stacks + strlen("\n" BASELINE_STACKS_LINE)));
        stream_skip(reader->stream, text.size);
        uint64_t lines = best_scanner()->count_lines(buffer_slice(&text));
        buffer_add(&text, SLICE("]}"));
        ok = take_text(reader, buffer_slice(&text), error) && take_lines(reader, lines, error);
    } else {
        for (size_t got = READ_STEP; got == READ_STEP && text.size < LARGEST_PIECE;
             text.size += got)
            got = stream_read(reader->stream, buffer_room(&text, READ_STEP), READ_STEP);
        ok = text.size < LARGEST_PIECE
                 ? !stream_damage(reader->stream) && take_text(reader, buffer_slice(&text), error)
                 : fail(error, "%s: a baseline over 256 MiB must be laid out as export wrote it",
                        reader->reading->name);
    }
    buffer_deinit(&text);
    return ok;
}

bool baseline_read(struct stream *stream, const struct reading *reading, struct error *error)
{
    struct baseline_reader reader = {.stream = stream, .reading = reading};
    stack_parser_init(&reader.parser, reading->store, true);
    PACKED_TABLE_INIT(&reader.places, struct placed_sum);
    uint64_t events_before = reading->health->events;
    bool ok = read_either_layout(&reader, error);
    /* The sink has counted each line as an event, which would make a loss look smaller. */
    if (reader.events > events_before)
        reading->health->events = reader.events;
    packed_table_deinit(&reader.places);
    homes_deinit(&reader.first_places);
    if (stream_damage(stream))
        ok = fail(error, "%s: %s", reading->name, stream_damage(stream));
    stack_parser_deinit(&reader.parser);
    buffer_deinit(&reader.name);
    return ok;
}
