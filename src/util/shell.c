#include "util/shell.h"

#include "util/number.h"

void add_shell_word(struct buffer *line, struct slice word)
{
    bool is_plain = word.size;
    for (size_t i = 0; i < word.size; i++)
        is_plain &= is_word(word.data[i]) || slice_find_char(SLICE("%+,-./:=@"), word.data[i]);
    buffer_printf(line, "%s%s", line->size ? " " : "", is_plain ? "" : "'");
    for (size_t i = 0; i < word.size; i++)
        buffer_add(line, word.data[i] == '\'' ? SLICE("'\\''") : (struct slice){word.data + i, 1});
    buffer_printf(line, "%s", is_plain ? "" : "'");
}
