/* Lets a library that trusts its input crash on a damaged file without ending the program. */
#ifndef UTIL_FAULT_GUARD_H
#define UTIL_FAULT_GUARD_H

#include <stdbool.h>

/* Returns false if `work` crashed. It must hold no lock, and what it allocated is then lost. */
bool run_guarded(void (*work)(void *context), void *context);

/* As run_guarded, but it gives up after 0.1 s of processor time, so `work` must not allocate. */
bool run_briefly(void (*work)(void *context), void *context);

/* From now on, the lost end of a mapped file that has been cut reads as zeros. */
void survive_shrinking_files(void);

#endif
