/* Why stacks are truncated. The stack itself shows only that it is. */
#ifndef MODEL_CUT_H
#define MODEL_CUT_H

#include "util/slice.h"

enum cut_cause {
    NOT_CUT,
    CUT_BY_DUMP,
    CUT_BY_LARGEST_DUMP,
    CUT_UNREADABLE, /* The next part of the stack could not be had, whatever the dump's size. */
    CUT_NO_RULE,
    CUT_ABSENT_BINARY,
    CUT_JIT,
    CUT_BAD_CALLER,
    CUT_CGO,
    CUT_JAVA,
    CUT_CHAIN_LIMIT,
    CUT_DEPTH_LIMIT,
    CUT_NO_USER_PART,
    CUT_CAUSE_COUNT,
};

enum {
    MAX_NAMED_CUTS = 32
};

struct cut {
    enum cut_cause cause;
    char binary[64]; /* Of the outermost frame, without its folder. Empty stands for any. */
};

/* Each is kept once. A zeroed one is empty. */
struct cuts {
    struct cut all[MAX_NAMED_CUTS + CUT_CAUSE_COUNT];
    size_t count;
};

/* `binary` may have its folder. */
void cuts_add(struct cuts *cuts, enum cut_cause cause, struct slice binary);

bool cut_is_in(const struct cut *cut, struct slice binary);

/* The cause's name in stored files, and back: NOT_CUT for any other. */
const char *cut_cause_name(enum cut_cause cause);
enum cut_cause cut_cause_named(struct slice name);

#endif
