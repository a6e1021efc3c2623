#include "input/text/delivery.h"

#include <inttypes.h>

#include "input/text/noise.h"
#include "util/number.h"

void delivery_init(struct delivery *delivery, const struct reading *reading)
{
    *delivery = (struct delivery){.reading = reading, .last_problem_end = UINT64_MAX};
    deferrals_init(&delivery->deferrals, reading->store, reading->samples);
    table_init(&delivery->whole_comms, 0);
}

void delivery_deinit(struct delivery *delivery)
{
    deferrals_deinit(&delivery->deferrals);
    table_deinit(&delivery->whole_comms);
    buffer_deinit(&delivery->unfinished);
}

const char *problem_text(enum problem cause)
{
    static const char *const texts[] = {
        [PROBLEM_UNKNOWN_LINE] = "neither a sample nor a frame",
        [PROBLEM_BINARY] = "binary data, not text",
        [PROBLEM_STRAY_FRAME] = "frames with no sample header above them",
        [PROBLEM_BAD_PAYLOAD] = "the syscall's arguments or result cannot be read",
        [PROBLEM_LONG_LINE] = "the line is longer than 1 MiB",
        [PROBLEM_DEEP_STACK] = "the stack has more than 65,536 frames or 32 MiB",
        [PROBLEM_CUT] = "the input is cut in the middle of this line",
    };
    return texts[cause];
}

static void deliver_gap(struct delivery *delivery)
{
    deferrals_take_side_band(&delivery->deferrals, &(struct side_band){.kind = SIDE_BAND_GAP});
}

static void deliver_problem(struct delivery *delivery, struct slice text, enum problem cause,
                            struct slice lines)
{
    if (cause != PROBLEM_UNKNOWN_LINE && cause != PROBLEM_CUT)
        deliver_gap(delivery);

    struct slice before = slice_between(text.data, lines.data);
    uint64_t start = delivery->next_record + before.size;
    bool continues_last = start == delivery->last_problem_end && cause != PROBLEM_LONG_LINE;
    delivery->last_problem_end = start + lines.size;
    if (continues_last)
        return;

    struct health *health = delivery->reading->health;
    uint64_t line = 0;
    if (health->unreadable < HEALTH_MAX_EXAMPLES || !delivery->first_problem_line)
        line = delivery->lines + best_scanner()->count_lines(before) + 1;
    if (!delivery->first_problem_line) {
        delivery->first_problem_line = line;
        delivery->first_problem = cause;
    }
    health_add_unreadable(health, "%s:%" PRIu64 ": %s", delivery->reading->name, line,
                          problem_text(cause));
}

static void deliver_loss(struct delivery *delivery, const struct reported_loss *loss)
{
    add_loss_to_health(delivery->reading->health, *loss);
    /* Only a side-band record stands where the loss happened. */
    if (loss->events)
        deliver_gap(delivery);
}

static string_id resolve_whole_comm(struct delivery *delivery, struct table *comms, uint32_t id)
{
    struct cached_name *name = table_value(comms, id);
    if (!name->is_resolved) {
        name->id = store_add_string(delivery->reading->store, table_key(comms, id));
        name->is_resolved = true;
        table_intern(&delivery->whole_comms, KEY_OF(name->id));
    }
    return name->id;
}

static string_id resolve_comm(struct delivery *delivery, struct table *comms, struct slice text,
                              const struct item *item)
{
    if (item->sample.comm_start_lines.size == 0)
        return resolve_whole_comm(delivery, comms, item->sample.comm);

    struct store *store = delivery->reading->store;
    string_id end = store_add_string(store, table_key(comms, item->sample.comm_end));
    if (end == EMPTY_STRING || table_find(&delivery->whole_comms, KEY_OF(end)) == TABLE_MISSING)
        return store_add_string(store, table_key(comms, item->sample.comm));
    deliver_problem(delivery, text, PROBLEM_UNKNOWN_LINE, item->sample.comm_start_lines);
    return end;
}

static void deliver_sample(struct delivery *delivery, struct text_cache *cache, struct slice text,
                           struct item *item)
{
    struct store *store = delivery->reading->store;
    struct sample *sample = &item->sample.values;
    struct cached_stack stack = resolve_stack(cache, item->sample.stack, store);
    if (item->kind == ITEM_DEFERRED_STACK) {
        deferrals_complete(&delivery->deferrals, sample->origin.tid, item->sample.cookie, stack.id);
        return;
    }

    sample->type = resolve_type(cache, item->sample.type, store);
    sample->origin.comm = resolve_comm(delivery, &cache->comms, text, item);
    sample->origin.stack = stack.id;
    delivery->samples++;
    deferrals_take(&delivery->deferrals, sample, stack.cookie);
}

static void deliver_batch(struct delivery *delivery, struct text_parser *parser, struct slice text)
{
    for (size_t i = 0; i < parser->batch.count; i++) {
        struct item *item = &parser->batch.items[i];
        switch (item->kind) {
        case ITEM_SAMPLE:
        case ITEM_DEFERRED_STACK:
            deliver_sample(delivery, &parser->cache, text, item);
            break;
        case ITEM_SIDE_BAND:
            deferrals_take_side_band(&delivery->deferrals, &item->side_band);
            break;
        case ITEM_LOSS:
            deliver_loss(delivery, &item->loss);
            break;
        case ITEM_PROBLEM:
            deliver_problem(delivery, text, item->problem.cause, item->problem.text);
            break;
        case ITEM_OPEN_END:
            delivery->reading->health->open_ends++;
            break;
        case ITEM_UNSURE_LEAF:
            delivery->reading->health->unsure_leaves++;
            break;
        }
    }
}

void deliver_chunk(struct delivery *delivery, struct parsed_chunk *parsed)
{
    const struct chunk *chunk = &parsed->chunk;
    struct slice text = chunk->text;
    struct buffer *unfinished = &delivery->unfinished;
    bool is_joined = delivery->next_record < chunk->offset;

    /* Trying again only at twice the size keeps a huge record from taking quadratic time. */
    if (is_joined && !chunk->is_last &&
        unfinished->size + text.size < 2 * delivery->size_when_starved) {
        buffer_add(unfinished, slice_first(text, chunk->own_size));
        return;
    }

    uint64_t chunk_end = chunk->offset + chunk->own_size;
    size_t limit = (size_t)saturating_subtract(chunk_end, delivery->next_record);
    if (is_joined) {
        buffer_add(unfinished, text);
        text = buffer_slice(unfinished);
    } else {
        text = slice_after(text, (size_t)(delivery->next_record - chunk->offset));
    }
    if (delivery->next_record != chunk->offset)
        parsed->parsed_size = text_parse(&parsed->parser, text, limit, chunk->is_last);
    deliver_batch(delivery, &parsed->parser, text);

    size_t done = parsed->parsed_size;
    size_t left = saturating_subtract(limit, done);
    delivery->next_record += done;
    delivery->lines += parsed->parser.batch.line_count;
    delivery->size_when_starved = left;
    if (is_joined) {
        buffer_drop_front(unfinished, done);
        unfinished->size = left;
    } else {
        buffer_set(unfinished, slice_first(slice_after(text, done), left));
    }
    if (chunk->is_last)
        deferrals_flush(&delivery->deferrals);
}
