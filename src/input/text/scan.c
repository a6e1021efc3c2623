#include "input/text/scan.h"

#include "util/cpu.h"

static size_t tab_block_size(struct slice text)
{
    for (struct slice rest = text;;) {
        const char *line_feed = slice_find_char(rest, '\n');
        if (!line_feed || line_feed + 1 == slice_end(text))
            return 0;
        if (line_feed[1] != '\t')
            return (size_t)(line_feed + 1 - text.data);
        rest = slice_between(line_feed + 1, slice_end(text));
    }
}

static size_t count_lines(struct slice text)
{
    size_t count = 0;
    for (const char *line_feed; (line_feed = slice_find_char(text, '\n')); count++)
        text = slice_between(line_feed + 1, slice_end(text));
    return count;
}

const struct scanner portable_scanner = {tab_block_size, count_lines};

const struct scanner *best_scanner(void)
{
#if BUILT_WITH_AVX2
    if (cpu_has_avx2())
        return &avx2_scanner;
#endif
    return &portable_scanner;
}
