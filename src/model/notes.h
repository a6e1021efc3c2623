/* What a user should know about a result. They go to standard error, or into the result itself. */
#ifndef MODEL_NOTES_H
#define MODEL_NOTES_H

#include "util/buffer.h"

enum note_kind {
    NOTE_REMARK,
    NOTE_WARNING,
};

enum verdict {
    VERDICT_UNKNOWN,
    VERDICT_COMPLETE,
    VERDICT_INCOMPLETE,
};

extern const char *const note_labels[NOTE_WARNING + 1];
extern const char *const verdict_names[VERDICT_INCOMPLETE + 1];

struct note {
    enum note_kind kind;
    char *text; /* May have any bytes from a recording. */
};

/* A zeroed one is empty. */
struct notes {
    enum verdict verdict;
    struct buffer headline;  /* The verdict in words, with what is missing and the remedy. */
    struct buffer selection; /* The selectors and filters, and their share; or empty. */
    struct note *all;
    size_t count;
    size_t capacity;
};

void notes_deinit(struct notes *notes);
void notes_add(struct notes *notes, enum note_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void notes_drop_first(struct notes *notes);

#endif
