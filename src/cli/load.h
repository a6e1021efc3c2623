/* Reads a command's inputs. */
#ifndef CLI_LOAD_H
#define CLI_LOAD_H

#include "analysis/collector.h"
#include "cli/options.h"
#include "cli/status.h"

/* The members point at each other, so it must not be moved. */
struct loaded {
    struct store store;
    struct health health;
    struct collector collector;
};

/* With no input named, picks standard input or a file of this folder. False if there is none. */
bool choose_default_input(struct options *options);

/* Reads one input into a sink, and calls its end_input. */
bool read_input(const char *path, const struct options *options, struct store *store,
                struct health *health, struct event_sink sink, struct error *error);

/* The status of a command that has written its output, of `selected` calls and samples. */
enum exit_status status_of_reading(const struct options *options, const struct health *health,
                                   uint64_t selected);

/* Reads all into one profile. Borrows `options`. Call loaded_deinit even if this fails. */
bool load_inputs(struct loaded *loaded, struct options *options, struct error *error);
void loaded_deinit(struct loaded *loaded);

#endif
