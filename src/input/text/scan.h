/* The two loops that touch every byte of text. Neither reads outside its slice. */
#ifndef INPUT_TEXT_SCAN_H
#define INPUT_TEXT_SCAN_H

#include "util/slice.h"

struct scanner {
    /*
     * The size of the leading lines up to the first LF that no tab follows, with that LF.
     * 0 if there is no such LF before the last byte.
     */
    size_t (*tab_block_size)(struct slice text);
    size_t (*count_lines)(struct slice text);
};

extern const struct scanner portable_scanner;
extern const struct scanner avx2_scanner;

/* The fastest one that this processor runs. */
const struct scanner *best_scanner(void);

#endif
