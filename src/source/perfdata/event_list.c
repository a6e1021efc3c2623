#include "source/perfdata/event_list.h"

#include <stdlib.h>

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

void event_list_add(struct event_list *list, struct slice attr, struct slice ids)
{
    RESERVE(list->events, list->capacity, list->count + 1);
    struct recorded_event *event = &list->events[list->count];
    *event = (struct recorded_event){.name = SLICE("")};
    attr = slice_first(attr, sizeof event->attr);
    memcpy(&event->attr, attr.data, attr.size);

    for (struct byte_cursor in = bytes_of(ids); in.rest.size >= sizeof(uint64_t);) {
        uint64_t id = bytes_u64(&in);
        ((struct event_instance *)table_at(&list->instances, KEY_OF(id)))->event =
            (uint32_t)list->count;
    }
    list->count++;
}

struct event_instance *event_list_instance(const struct event_list *list, uint64_t id)
{
    return table_get(&list->instances, KEY_OF(id));
}

static size_t words_for(uint64_t sample_type, uint64_t fields)
{
    size_t count = 0;
    for (uint64_t present = sample_type & fields; present; present &= present - 1)
        count++;
    return count;
}

/* A sample's fields count from its start. Other records end with some of them. */
static uint64_t word_of_record(const struct record *record, size_t from_start, size_t from_end)
{
    uint64_t offset = record->type == PERF_RECORD_SAMPLE
                          ? from_start * sizeof(uint64_t)
                          : record->body.size - (from_end + 1) * sizeof(uint64_t);
    struct byte_cursor in = bytes_at(record->body, offset, sizeof(uint64_t));
    return bytes_u64(&in);
}

struct recorded_event *event_of_record(const struct event_list *list, const struct record *record)
{
    if (list->count < 2)
        return list->count ? list->events : NULL;

    /* perf makes all events agree on where the id is. */
    const struct perf_event_attr *attr = &list->events[0].attr;
    uint64_t type = attr->sample_type;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) || (!is_sample && !attr->sample_id_all))
        return list->events;

    uint64_t id = type & PERF_SAMPLE_IDENTIFIER
                      ? word_of_record(record, 0, 0)
                      : word_of_record(record,
                                       words_for(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                           PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR),
                                       words_for(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
    const struct event_instance *instance = event_list_instance(list, id);
    if (instance)
        return &list->events[instance->event];
    /* The records that perf makes up itself have the id 0. */
    return is_sample ? NULL : list->events;
}

#define AFTER_TIME_IN_TRAILER \
    (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

uint64_t time_of_record(const struct event_list *list, const struct record *record)
{
    const struct recorded_event *event = event_of_record(list, record);
    if (!event || !event->attr.sample_id_all || !(event->attr.sample_type & PERF_SAMPLE_TIME))
        return 0;
    uint64_t type = event->attr.sample_type;
    uint64_t time = word_of_record(
        record, words_for(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID),
        words_for(type, AFTER_TIME_IN_TRAILER));
    return time == UINT64_MAX ? 0 : time;
}

struct thread_ids thread_of_record(const struct event_list *list, const struct record *record)
{
    const struct recorded_event *event = event_of_record(list, record);
    if (!event || !event->attr.sample_id_all || !(event->attr.sample_type & PERF_SAMPLE_TID))
        return (struct thread_ids){UNKNOWN_ID, UNKNOWN_ID};
    uint64_t ids = word_of_record(
        record, 0, words_for(event->attr.sample_type, AFTER_TIME_IN_TRAILER | PERF_SAMPLE_TIME));
    return (struct thread_ids){(int32_t)ids, (int32_t)(ids >> 32)};
}
