/* Errors as programmers know them. */
#ifndef MODEL_ERRNO_NAME_H
#define MODEL_ERRNO_NAME_H

#include "util/units.h"

/* "ENOENT"; or "errno 999" for a number that has no name. */
struct human errno_name(int32_t number);

#endif
