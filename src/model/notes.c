#include "model/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *const note_labels[] = {[NOTE_REMARK] = "note", [NOTE_WARNING] = "warning"};
const char *const verdict_names[] = {[VERDICT_UNKNOWN] = "unknown",
                                     [VERDICT_COMPLETE] = "complete",
                                     [VERDICT_INCOMPLETE] = "incomplete"};

void notes_deinit(struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        free(notes->all[i].text);
    free(notes->all);
    buffer_deinit(&notes->headline);
    buffer_deinit(&notes->selection);
}

void notes_add(struct notes *notes, enum note_kind kind, const char *format, ...)
{
    RESERVE(notes->all, notes->capacity, notes->count + 1);
    struct note *note = &notes->all[notes->count++];
    note->kind = kind;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&note->text, format, arguments) < 0)
        out_of_memory();
    va_end(arguments);
}

void notes_drop_first(struct notes *notes)
{
    free(notes->all[0].text);
    memmove(notes->all, notes->all + 1, --notes->count * sizeof *notes->all);
}
