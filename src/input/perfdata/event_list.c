#include "input/perfdata/event_list.h"

#include <stdlib.h>

#include "util/number.h"

void event_list_init(struct event_list *list)
{
    *list = (struct event_list){0};
    table_init(&list->instances, sizeof(struct event_instance));
}

void event_list_deinit(struct event_list *list)
{
    free(list->events);
    table_deinit(&list->instances);
    arena_deinit(&list->names);
}

static struct field_position position_of(uint64_t sample_type, uint64_t field, uint64_t before,
                                         uint64_t after_in_trailer)
{
    return (struct field_position){
        .is_present = sample_type & field,
        .from_start = (uint8_t)(count_bits(sample_type & before) * sizeof(uint64_t)),
        .from_end = (uint8_t)((count_bits(sample_type & after_in_trailer) + 1) * sizeof(uint64_t)),
    };
}

static void find_positions(struct recorded_event *event)
{
    const uint64_t before_thread = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP;
    const uint64_t before_time = before_thread | PERF_SAMPLE_TID;
    const uint64_t before_id = before_time | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    const uint64_t after_id = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    const uint64_t after_time = after_id | PERF_SAMPLE_ID;

    uint64_t type = event->attr.sample_type;
    event->id = type & PERF_SAMPLE_IDENTIFIER
                    ? position_of(type, PERF_SAMPLE_IDENTIFIER, 0, 0)
                    : position_of(type, PERF_SAMPLE_ID, before_id, after_id);
    /* Without trailers, mappings have no time, and only the order of the file can be trusted. */
    if (event->attr.sample_id_all) {
        event->time = position_of(type, PERF_SAMPLE_TIME, before_time, after_time);
        event->cpu =
            position_of(type, PERF_SAMPLE_CPU, before_id | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID,
                        PERF_SAMPLE_IDENTIFIER);
        event->thread =
            position_of(type, PERF_SAMPLE_TID, before_thread, after_time | PERF_SAMPLE_TIME);
    }
}

void event_list_add(struct event_list *list, struct slice attr, struct slice ids)
{
    RESERVE(list->events, list->capacity, list->count + 1);
    struct recorded_event *event = &list->events[list->count];
    *event = (struct recorded_event){.name = SLICE("")};
    attr = slice_first(attr, sizeof event->attr);
    memcpy(&event->attr, attr.data, attr.size);
    find_positions(event);
    memset(list->recent_ids, 0, sizeof list->recent_ids);

    for (struct byte_cursor in = bytes_of(ids); in.rest.size >= sizeof(uint64_t);)
        event_list_add_id(list, list->count, bytes_u64(&in));
    list->count++;
}

void event_list_add_id(struct event_list *list, size_t event, uint64_t id)
{
    ((struct event_instance *)table_at(&list->instances, KEY_OF(id)))->event = (uint32_t)event;
}

struct event_instance *event_list_instance(const struct event_list *list, uint64_t id)
{
    return table_get(&list->instances, KEY_OF(id));
}

struct recorded_event *look_up_event(struct event_list *list, uint64_t id, bool is_sample)
{
    const struct event_instance *instance = event_list_instance(list, id);
    /* The records that perf makes up itself have the id 0. */
    if (!instance)
        return is_sample ? NULL : list->events;
    list->recent_ids[id % RECENT_IDS].id = id;
    return list->recent_ids[id % RECENT_IDS].event = &list->events[instance->event];
}

struct thread_ids thread_of_record(struct event_list *list, const struct record *record)
{
    const struct recorded_event *event = event_of_record(list, record);
    if (!event || !event->thread.is_present)
        return (struct thread_ids){UNKNOWN_ID, UNKNOWN_ID};
    uint64_t ids = word_of_record(record, event->thread);
    return (struct thread_ids){(int32_t)ids, (int32_t)(ids >> 32)};
}
