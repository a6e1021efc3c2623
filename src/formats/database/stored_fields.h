/* Reads the column `fields` back. */
#ifndef FORMATS_DATABASE_STORED_FIELDS_H
#define FORMATS_DATABASE_STORED_FIELDS_H

#include "model/fields.h"

/* The result borrows `json`, and gives its fields as far as they can be read. */
struct payload stored_payload(struct slice json);

#endif
