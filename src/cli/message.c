#include "cli/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/utf8.h"

void print_message(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    va_end(arguments);

    struct buffer line = {0};
    buffer_printf(&line, "syscollapse: %s: ", label);
    add_harmless(&line, slice_of(text));
    buffer_add_char(&line, '\n');
    fwrite(line.data, 1, line.size, stderr);
    buffer_deinit(&line);
    free(text);
}

void print_notes(const struct notes *notes)
{
    for (size_t i = 0; i < notes->count; i++)
        print_message(note_labels[notes->all[i].kind], "%s", notes->all[i].text);
}

enum exit_status print_failure(const struct error *error)
{
    print_message("error", "%s", error->message);
    return STATUS_FAILED;
}
