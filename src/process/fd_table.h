/* What is known of one table of descriptors. */
#ifndef PROCESS_FD_TABLE_H
#define PROCESS_FD_TABLE_H

#include "model/store.h"

/* Higher descriptors are never named. */
enum {
    MAX_TRACKED_FD = (1 << 16) - 1
};

enum fd_state {
    FD_UNKNOWN, /* Perhaps inherited. */
    FD_FREE,
    FD_OPEN,
};

enum on_exec {
    EXEC_MAY_CLOSE,
    EXEC_CLOSES,
    EXEC_KEEPS,
};

/* Anything but DEDUCED_NOT was worked out from which numbers were free, not seen. */
enum deduced {
    DEDUCED_NOT,
    DEDUCED_READ_END,
    DEDUCED_WRITE_END,
    DEDUCED_SOCKET,
};

struct fd_entry {
    string_id name;   /* Empty if it is not known. */
    string_id peer;   /* Likewise. */
    uint8_t state;    /* enum fd_state */
    uint8_t on_exec;  /* enum on_exec */
    uint8_t deduced;  /* enum deduced */
    bool is_file;     /* It came from an open, whether or not that gave a name. */
    uint64_t stamp;   /* When it was named. */
    uint64_t opening; /* As in process/openings.h; 0 if it is not known. */
};

struct fd_table {
    size_t users;
    struct fd_entry *entries;
    size_t size;
    string_id comm; /* Of its first thread, when last seen; empty until then. */

    /* Which numbers are free is certain only while one thread at a time changes the table. */
    size_t creations_in_flight;
    uint64_t last_change;
    uint64_t last_overlap;
};

/* With one user. `original` is NULL for a table of which nothing is known. */
struct fd_table *fd_table_create(const struct fd_table *original);
void fd_table_release(struct fd_table *table);

/* All zeros if nothing is known. */
struct fd_entry fd_table_get(const struct fd_table *table, int32_t fd);
void fd_table_set(struct fd_table *table, int32_t fd, struct fd_entry entry);

/* The kernel gives out the lowest free number, so all those below a new one are open. */
void fd_table_mark_open_below(struct fd_table *table, int32_t fd);

/* The number that the kernel must give out next, or -1 if that is not certain. */
int32_t fd_table_next_free(const struct fd_table *table);

/* For when descriptors were made whose numbers are not known. */
void fd_table_doubt_free(struct fd_table *table);

/* `is_certain` is false where there are only signs of an exec. */
void fd_table_exec(struct fd_table *table, bool is_certain);

#endif
