#include "cli/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/buffer.h"

/* U+0080 to U+009F, which some terminals obey as they do ESC. */
static bool is_utf8_control(const uint8_t *bytes)
{
    return bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] <= 0x9f;
}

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
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (is_utf8_control(at))
            buffer_printf(&line, "\\u%04x", *++at);
        else if (*at < ' ' || *at == 0x7f)
            buffer_printf(&line, "\\x%02x", *at);
        else
            buffer_add_char(&line, (char)*at);
    }
    buffer_add_char(&line, '\n');
    fwrite(line.data, 1, line.size, stderr);
    buffer_deinit(&line);
    free(text);
}

enum exit_status print_failure(const struct error *error)
{
    print_message("error", "%s", error->message);
    return STATUS_FAILED;
}
