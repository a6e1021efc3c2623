/* Finds the word that a mistyped one was meant to be. */
#ifndef CLI_SUGGESTION_H
#define CLI_SUGGESTION_H

#include "util/slice.h"

/* Set `given`, and leave the rest zeroed. */
struct suggestion {
    struct slice given;
    size_t distance;   /* In slips of the finger, if there is a question. */
    char question[80]; /* "; did you mean 'WORD'?", or empty if no word is near. */
};

/* The candidate is `prefix` and then `word`. Of equally near ones, the first is kept. */
void suggestion_consider(struct suggestion *suggestion, const char *prefix, const char *word);

#endif
