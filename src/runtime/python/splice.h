/* Puts Python frames in the place of the native ones that evaluate them. */
#ifndef RUNTIME_PYTHON_SPLICE_H
#define RUNTIME_PYTHON_SPLICE_H

#include "runtime/python/codes.h"
#include "runtime/walk.h"

/* From a run that is unfinished or has unknown code, the native frames stay. */
void splice_python_frames(struct python_codes *codes, struct placed_stack *stack,
                          const struct python_entry *entries, size_t count);

#endif
