/* Carries a profile's names into another store, without their noise, so that two can be matched. */
#ifndef ANALYSIS_DIGEST_H
#define ANALYSIS_DIGEST_H

#include "analysis/namesakes.h"
#include "analysis/summary.h"
#include "stack/denoise.h"

/* What a profile must keep to be digested. */
#define DIGEST_PARTS \
    (1U << PART_COMM | 1U << PART_FILE | 1U << PART_PEER | 1U << PART_STACK | KEEPS_DETAILS)

struct digester {
    const struct summary *summary;
    struct store *into;
    enum noise noise;
    bool goes_by_names; /* Set it to find layers as in folded stacks, which have no binaries. */
    bool hides_scripts; /* Set it if the other side has their interpreters' frames instead. */
    const struct app_pattern *app;
    const struct table *layers; /* From digest_layers of the other side; or NULL. */
    /* Both sides', from digest_namesakes; or NULL. Such functions get a `source` that differs. */
    const struct namesakes *namesakes[2];
    bool has_scripts;
    struct frame_namer namer;
    struct table comm_stems; /* A name without numbers -> how many of the profile's have it */

    /* By the ids of the summary's store. */
    struct digested_frame *frames;
    string_id *comms;
    string_id *files; /* And peers. */

    struct digested_part *several; /* Of the frames that have more than one. */
    size_t several_count, several_capacity;
    struct buffer name, valid, ids;
};

/* `into` borrows strings from the summary's store. */
void digester_init(struct digester *digester, const struct summary *summary, struct store *into,
                   struct naming naming, enum noise noise);
void digester_deinit(struct digester *digester);

string_id digest_comm(struct digester *digester, string_id comm);
string_id digest_file(struct digester *digester, string_id file);
string_id digest_peer(struct digester *digester, string_id peer);

/*
 * For a side that knows less of its frames, so that a function is the same on both: fills `layers`
 * with a name -> 1 << layer, for each that it has.
 */
void digest_layers(struct digester *digester, struct table *layers);

/* Python's names do not say their modules. This lists the files of each of the user's functions. */
void digest_namesakes(struct digester *digester, struct namesakes *namesakes);

/* Every frame, with its layer in its flags. */
stack_id digest_stack(struct digester *digester, stack_id stack);

/*
 * Only what says the same on any machine: without the kernel, and of libc only the function that
 * was called, since its inside depends on its version and its debug symbols. Likewise without the
 * runtime's native frames, where it has those of a script. A repeated frame is one.
 */
stack_id digest_outline(struct digester *digester, stack_id stack);

#endif
