/* The formats that a profile can be written in. A new one is a row in output.c and a file. */
#ifndef OUTPUT_OUTPUT_H
#define OUTPUT_OUTPUT_H

#include "analysis/profile.h"
#include "stack/frame_name.h"
#include "util/destination.h"

/* How the user wants a profile shown. */
struct layout {
    enum part parts[PART_COUNT]; /* In order, each at most once. */
    size_t part_count;
    bool comm_with_pid; /* comm-PID */
    bool comm_with_tid; /* comm-PID/TID */
    bool reverse_stacks;
    struct naming naming;
};

struct output_job {
    const struct profile *profile;
    const struct store *store;
    const struct layout *layout;
    struct destination *out; /* Write errors stay in it, for the caller to find. */
};

struct output_format {
    const char *name;
    bool follows_parts; /* If not, --by does not apply. */
    void (*write)(const struct output_job *job);
};

enum {
    OUTPUT_FORMAT_COUNT = 2
};

/* The first is the default. */
extern const struct output_format output_formats[OUTPUT_FORMAT_COUNT];

/* The parts that a profile must keep to be shown this way, as in struct profile. */
unsigned layout_needed_parts(const struct layout *layout);

void write_folded(const struct output_job *job);
void write_classic(const struct output_job *job);

#endif
