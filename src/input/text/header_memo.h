/* Recent headers. A thread's next header mostly differs from its last in the time alone. */
#ifndef INPUT_TEXT_HEADER_MEMO_H
#define INPUT_TEXT_HEADER_MEMO_H

#include "input/text/header.h"

enum {
    HEADER_MEMO_SIZE = 16,
    MEMO_TEXT_SIZE = 128
};

/* A header, with its names as ids in a text_cache. */
struct known_header {
    struct header header;
    uint32_t comm;
    uint32_t type;
    bool is_indented; /* Then the lack of a stack is no sign of a cut. */
};

struct memo_entry {
    char text[MEMO_TEXT_SIZE];
    size_t size; /* Up to the payload. */
    size_t time_start;
    size_t time_end;
    struct known_header known;
    unsigned successor; /* The entry that matched after this one last time. */
};

/* A zeroed one is empty. */
struct header_memo {
    struct memo_entry entries[HEADER_MEMO_SIZE];
    unsigned count;
    unsigned last_match;
    unsigned next_victim;
};

/* Whether `line` starts like a remembered header. Only the `payload` slice is set in `known`. */
bool header_memo_recall(struct header_memo *memo, struct slice line, struct known_header *known);

/* The index of the entry that is likely to match next. */
static inline unsigned header_memo_guess(const struct header_memo *memo)
{
    return memo->entries[memo->last_match].successor;
}

/* Of the line that has just been recalled. */
static inline struct slice header_memo_time(const struct header_memo *memo, struct slice line)
{
    const struct memo_entry *entry = &memo->entries[memo->last_match];
    return slice_between(line.data + entry->time_start, line.data + entry->time_end);
}

/* Remembers `known`, which was parsed from `line`, if its kind can be recalled safely. */
void header_memo_add(struct header_memo *memo, struct slice line, const struct known_header *known);

#endif
