/* The events of a recording. Each has its own sample layout, and is found by a record's id. */
#ifndef INPUT_PERFDATA_EVENT_LIST_H
#define INPUT_PERFDATA_EVENT_LIST_H

#include "input/perfdata/format.h"
#include "input/perfdata/tracepoint.h"
#include "util/buffer.h"

/* Where a record has a field: in a sample from its start, in other records from their end. */
struct field_position {
    bool is_present;
    uint8_t from_start;
    uint8_t from_end;
};

struct recorded_event {
    struct perf_event_attr attr; /* What an older perf did not write is 0. */
    struct slice name;           /* Empty if the recording does not give it. */

    struct field_position id, time, thread, cpu;

    /* Set when its first sample is decoded. */
    const struct event_type *type;
    const struct tracepoint *tracepoint;
    bool needs_stack;
};

/* One event on one processor or thread. */
struct event_instance {
    uint32_t event;
    uint64_t last_count; /* For samples that carry counter values. */
};

enum {
    RECENT_IDS = 256
};

struct event_list {
    struct recorded_event *events;
    size_t count;
    size_t capacity;
    struct table instances; /* id -> struct event_instance */
    struct arena names;

    /* Every record asks for its event, and the kernel counts ids up, so few of these collide. */
    struct {
        uint64_t id;
        struct recorded_event *event; /* NULL if the slot is free. */
    } recent_ids[RECENT_IDS];
};

void event_list_init(struct event_list *list);
void event_list_deinit(struct event_list *list);

/* `ids` holds uint64_t values. Pointers to the earlier events become invalid. */
void event_list_add(struct event_list *list, struct slice attr, struct slice ids);

/* Gives the event at this index an id that no other has. */
void event_list_add_id(struct event_list *list, size_t event, uint64_t id);

/* NULL if no event has the id. */
struct event_instance *event_list_instance(const struct event_list *list, uint64_t id);

/* 0 if the record is too short. */
static inline uint64_t word_of_record(const struct record *record, struct field_position position)
{
    uint64_t offset = record->type == PERF_RECORD_SAMPLE ? position.from_start
                                                         : record->body.size - position.from_end;
    uint64_t word = 0;
    if (offset < record->body.size && record->body.size - offset >= sizeof word)
        memcpy(&word, record->body.data + offset, sizeof word);
    return word;
}

/* The slow half of event_of_record. */
struct recorded_event *look_up_event(struct event_list *list, uint64_t id, bool is_sample);

/* The event that a record of the kernel's belongs to; or NULL, which the next two accept. */
static inline struct recorded_event *event_of_record(struct event_list *list,
                                                     const struct record *record)
{
    /* perf makes all events agree on where the id is. */
    struct recorded_event *first = list->events;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    if (list->count < 2 || !first->id.is_present || (!is_sample && !first->attr.sample_id_all))
        return first;
    uint64_t id = word_of_record(record, first->id);
    struct recorded_event *recent = list->recent_ids[id % RECENT_IDS].event;
    return recent && list->recent_ids[id % RECENT_IDS].id == id
               ? recent
               : look_up_event(list, id, is_sample);
}

/* The time of a record of the kernel's. 0 if it has none, or if not all records can have one. */
static inline uint64_t time_of_record(const struct recorded_event *event,
                                      const struct record *record)
{
    uint64_t time = event && event->time.is_present ? word_of_record(record, event->time) : 0;
    return time == UINT64_MAX ? 0 : time;
}

/* The processor whose buffer the record came through; 0 if records do not say. */
static inline uint32_t cpu_of_record(const struct recorded_event *event,
                                     const struct record *record)
{
    return event && event->cpu.is_present ? (uint32_t)word_of_record(record, event->cpu) : 0;
}

/* The thread of a record that is not a sample, from its trailer. UNKNOWN_ID if there is none. */
struct thread_ids thread_of_record(struct event_list *list, const struct record *record);

#endif
