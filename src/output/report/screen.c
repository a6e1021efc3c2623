#include "output/report/screen.h"

#include <stdlib.h>
#include <unistd.h>

#include "util/utf8.h"

void screen_deinit(struct screen *screen)
{
    buffer_deinit(&screen->text);
}

static void add_styled(struct screen *screen, enum style style, struct slice harmless, size_t width)
{
    static const char *const codes[] = {[STYLE_BOLD] = "1",
                                        [STYLE_FAINT] = "2",
                                        [STYLE_GOOD] = "32",
                                        [STYLE_BAD] = "1;31",
                                        [STYLE_NOTABLE] = "33"};
    bool is_styled = screen->has_colour && style != STYLE_PLAIN;
    if (is_styled)
        buffer_printf(&screen->text, "\033[%sm", codes[style]);
    size_t start = screen->text.size;
    add_fitted(&screen->text, harmless, screen->shows_all ? SIZE_MAX : width);
    screen->column += text_width(slice_after(buffer_slice(&screen->text), start));
    if (is_styled)
        buffer_add(&screen->text, SLICE("\033[m"));
}

static size_t room(const struct screen *screen, size_t reserved)
{
    return screen->column + reserved < SCREEN_WIDTH ? SCREEN_WIDTH - screen->column - reserved : 0;
}

size_t screen_room(const struct screen *screen, size_t reserved)
{
    return screen->shows_all ? SIZE_MAX : room(screen, reserved);
}

void screen_add_shortened(struct screen *screen, enum style style, const struct buffer *text)
{
    add_styled(screen, style, buffer_slice(text), SIZE_MAX);
}

void screen_add_leaving(struct screen *screen, enum style style, struct slice text, size_t reserved)
{
    struct buffer harmless = {0};
    add_harmless(&harmless, text);
    add_styled(screen, style, buffer_slice(&harmless), room(screen, reserved));
    buffer_deinit(&harmless);
}

void screen_add_blanks(struct screen *screen, size_t count)
{
    buffer_printf(&screen->text, "%*s", (int)count, "");
    screen->column += count;
}

void screen_add_cell(struct screen *screen, enum style style, const char *text, size_t width)
{
    size_t used = text_width(slice_of(text));
    screen_add_blanks(screen, used < width ? width - used : 0);
    screen_add(screen, style, text);
    screen_add_blanks(screen, 2);
}

void screen_add_wrapped(struct screen *screen, enum style style, struct slice text, size_t indent)
{
    struct buffer harmless = {0};
    add_harmless(&harmless, text);
    for (struct slice rest = buffer_slice(&harmless); rest.size;) {
        const char *start = rest.data;
        struct slice line = slice_split(&rest, " ");
        for (struct slice ahead = rest; ahead.size; rest = ahead) {
            struct slice longer = slice_between(start, slice_end(slice_split(&ahead, " ")));
            if (text_width(longer) > room(screen, 0))
                break;
            line = longer;
        }
        add_styled(screen, style, line, room(screen, 0));
        if (rest.size) {
            screen_end_line(screen);
            screen_add_blanks(screen, indent);
        }
    }
    screen_end_line(screen);
    buffer_deinit(&harmless);
}

void screen_end_line(struct screen *screen)
{
    buffer_add_char(&screen->text, '\n');
    screen->lines++;
    screen->column = 0;
}

bool wants_colour(FILE *file)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(fileno(file)) && !(refusal && refusal[0]) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

void screen_show(struct screen *screen, FILE *file)
{
    fwrite(buffer_slice(&screen->text).data, 1, screen->text.size, file);
    screen_deinit(screen);
}
