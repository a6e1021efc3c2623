/* Lines on standard error. Names in them come from recordings, so control bytes are escaped. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include "cli/status.h"
#include "model/notes.h"
#include "util/error.h"

/* Prints "syscollapse: LABEL: text". */
void print_message(const char *label, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void print_notes(const struct notes *notes);

/* Prints the error and returns STATUS_FAILED. */
enum exit_status print_failure(const struct error *error);

#endif
