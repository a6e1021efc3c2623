/* Feeds a pairing with made-up samples, and writes down the operations that it gives. */
#ifndef TESTS_UNIT_PAIRED_H
#define TESTS_UNIT_PAIRED_H

#include "process/pairing.h"

struct paired {
    struct store store;
    struct health health;
    struct pairing pairing;
    struct origin origin; /* Of the next sample. Each sample takes 10 ns. */
    struct buffer calls;  /* "tid syscall requested bytes duration;" for each, with - for unknown */
    struct buffer files;  /* "file;" or "source>file;" for each that is no open */
    struct buffer rows;   /* "event;" for each, after "+" if it has an operation */
};

/* For cmocka: `*state` is a struct paired, in thread 1 of process 1. */
int paired_set_up(void **state);
int paired_tear_down(void **state);
#define PAIRED_TEST(test) cmocka_unit_test_setup_teardown(test, paired_set_up, paired_tear_down)

void give_sample(struct paired *paired, const char *event, struct sample sample);
void give_side_band(struct paired *paired, struct side_band side_band);
void give_entry(struct paired *paired, const char *syscall, uint64_t first, uint64_t second,
                uint64_t third);
void give_exit(struct paired *paired, const char *syscall, int64_t result);

#endif
