/* For the formats that cannot be read from front to back. */
#ifndef INPUT_SCRATCH_COPY_H
#define INPUT_SCRATCH_COPY_H

#include "input/reading.h"

/*
 * Copies the rest of the stream into a scratch file. `fd` is -1, with errno set, if that could not
 * be made. A stream that ends early goes into health.
 */
bool copy_to_scratch(struct stream *stream, int fd, const struct reading *reading,
                     struct error *error);

#endif
