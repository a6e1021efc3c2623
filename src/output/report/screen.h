/* Lines for a terminal of 100 columns. Whatever text goes in comes out harmless. */
#ifndef OUTPUT_REPORT_SCREEN_H
#define OUTPUT_REPORT_SCREEN_H

#include <stdio.h>

#include "util/buffer.h"

enum {
    SCREEN_WIDTH = 100
};

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_BAD,
    STYLE_NOTABLE,
};

/* Zero it, and then set what is wanted. */
struct screen {
    bool has_colour;
    bool shows_all; /* If not, a name loses its middle where the line would be too wide. */
    struct buffer text;
    size_t lines;
    size_t column;
};

void screen_deinit(struct screen *screen);

/* Whether it is a terminal, and the user has not said no. */
bool wants_colour(FILE *file);

/* Writes it, and then does as screen_deinit. */
void screen_show(struct screen *screen, FILE *file);

/* How wide the next text may be, if it is to leave `reserved` columns free. */
size_t screen_room(const struct screen *screen, size_t reserved);

/* For text from shorten_apart, which is harmless already. */
void screen_add_shortened(struct screen *screen, enum style style, const struct buffer *text);

/* Leaves `reserved` columns of the line free. */
void screen_add_leaving(struct screen *screen, enum style style, struct slice text,
                        size_t reserved);

static inline void screen_add(struct screen *screen, enum style style, const char *text)
{
    screen_add_leaving(screen, style, slice_of(text), 0);
}

void screen_add_blanks(struct screen *screen, size_t count);

/* Right-aligned in `width` columns, with a gap after it. */
void screen_add_cell(struct screen *screen, enum style style, const char *text, size_t width);

/* Breaks it at blanks, indents what goes on further lines, and ends the last. */
void screen_add_wrapped(struct screen *screen, enum style style, struct slice text, size_t indent);

void screen_end_line(struct screen *screen);

#endif
