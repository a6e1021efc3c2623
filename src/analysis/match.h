/* A filter's answer, which the input may not give for certain. */
#ifndef ANALYSIS_MATCH_H
#define ANALYSIS_MATCH_H

#include <stdbool.h>
#include <stdint.h>

/* What a filter would have had to see. Some count only in some inputs: see analysis/unsure.h. */
enum blind_spot {
    BLIND_TO_FILE = 1 << 0,        /* The name is cut or missing. */
    BLIND_TO_STREAM = 1 << 1,      /* It is "[stdout]" or the like, which may be a file. */
    BLIND_TO_CALLERS = 1 << 2,     /* The stack is truncated or missing. */
    BLIND_TO_FOCUS = 1 << 3,       /* The program's frames are unnamed or missing; for --focus. */
    BLIND_TO_LOST_FOCUS = 1 << 4,  /* The same, or any frame is unnamed. */
    BLIND_TO_LOST_IGNORE = 1 << 5, /* Likewise for --ignore. */
    BLIND_TO_FIELD = 1 << 6,       /* The thread's name, the descriptor or the time is missing. */
    BLIND_SPOT_COUNT = 7,
};

struct match {
    bool passes;   /* By what can be seen. */
    uint8_t blind; /* The enum blind_spot values that could turn that; 0 if it is certain. */
};

static inline struct match match_not(struct match match)
{
    return (struct match){!match.passes, match.blind};
}

static inline struct match match_both(struct match a, struct match b)
{
    if (a.passes != b.passes)
        return a.passes ? b : a;
    return (struct match){a.passes, a.passes || (a.blind && b.blind) ? a.blind | b.blind : 0};
}

static inline struct match match_either(struct match a, struct match b)
{
    return match_not(match_both(match_not(a), match_not(b)));
}

#endif
