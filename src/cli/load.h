/* Reads a command's inputs. */
#ifndef CLI_LOAD_H
#define CLI_LOAD_H

#include "analysis/collector.h"
#include "analysis/site.h"
#include "cli/options.h"
#include "cli/status.h"
#include "model/notes.h"
#include "util/destination.h"
#include "util/stash.h"

/* The members point at each other, so it must not be moved. */
struct loaded {
    struct store store;
    struct health health;
    struct summary summary;
    struct collector collector;

    /* Filled only for the commands that show them. */
    struct symptoms symptoms;
    struct timeline timeline;
    struct series series;
    struct breakdowns breakdowns;
    struct sizes sizes;
    struct sites sites;
};

/* With no input named, picks standard input or a file of this folder. False if there is none. */
bool choose_default_input(struct options *options);

bool read_input(struct loaded *loaded, const char *path, const struct options *options,
                struct error *error);

/* The status of a command that has written its output, of `selected` calls and samples. */
enum exit_status status_of_reading(const struct options *options, const struct summary *summary,
                                   uint64_t selected);

/* For `export --strict`, which keeps nothing of a run that crashed and exits as incomplete. */
bool check_finished(const struct options *options, const struct summary *summary,
                    struct error *error);

/* Borrows `options`. */
void loaded_init(struct loaded *loaded, struct options *options);
void loaded_deinit(struct loaded *loaded);

/* What a command that writes one file is given. */
struct result {
    struct loaded *loaded;
    const struct options *options;
    struct destination out;
    struct stash
        to_gzip;        /* Written last, since libdeflate needs it whole and the sums are large. */
    struct notes notes; /* The writer's own. They are printed after those on the input. */
    bool shows_notes;   /* Set it if the user has just seen those on the input in the output. */
    struct error error;
};

/* Reads all inputs into one summary, has `write` fill the output, and prints notes or a failure. */
enum exit_status load_and_write(struct options *options, bool (*write)(struct result *result));

/* The verdict on its health, and all notes. The caller deinitialises them. */
struct notes judge_loaded(const struct loaded *loaded, const struct options *options);

#endif
