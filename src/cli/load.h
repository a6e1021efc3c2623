/* Reads a command's inputs into one profile. */
#ifndef CLI_LOAD_H
#define CLI_LOAD_H

#include "analysis/collector.h"
#include "cli/options.h"

/* The members point at each other, so it must not be moved. */
struct loaded {
    struct store store;
    struct health health;
    struct collector collector;
};

/* With no input named, picks standard input or a file of this folder. False if there is none. */
bool choose_default_input(struct options *options);

/* Borrows `options`. Call loaded_deinit even if this fails. */
bool load_inputs(struct loaded *loaded, struct options *options, struct error *error);
void loaded_deinit(struct loaded *loaded);

#endif
