/* What the fuzz targets share. They run in the top folder of the checkout. */
#ifndef TESTS_FUZZ_HARNESS_H
#define TESTS_FUZZ_HARNESS_H

#include <stdint.h>
#include <stdlib.h>

#include "util/buffer.h"

/* Each target defines it. */
void fuzz(struct slice input);

/* A file in memory with these contents. It is the same file at each call. */
char *file_holding(struct slice contents);

/* Runs one of the commands that read, chosen by `choice`, and throws its output away. */
void run_some_command(size_t choice, char *path, char *symfs);

/* Unlike assert, it cannot be compiled away. */
#define REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())

#endif
