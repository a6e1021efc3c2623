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
        uint32_t event_plus_one;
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

/* The event that a record of the kernel's belongs to; or NULL, which the next two accept. */
struct recorded_event *event_of_record(struct event_list *list, const struct record *record);

/* The time of a record of the kernel's. 0 if it has none, or if not all records can have one. */
uint64_t time_of_record(const struct recorded_event *event, const struct record *record);

/* The processor whose buffer the record came through; 0 if records do not say. */
uint32_t cpu_of_record(const struct recorded_event *event, const struct record *record);

/* The thread of a record that is not a sample, from its trailer. UNKNOWN_ID if there is none. */
struct thread_ids thread_of_record(struct event_list *list, const struct record *record);

#endif
