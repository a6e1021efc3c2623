/*
 * What perf writes about a recording: in a file as features after the data, in a pipe as records.
 */
#ifndef INPUT_PERFDATA_DESCRIPTION_H
#define INPUT_PERFDATA_DESCRIPTION_H

#include "input/perfdata/decoder.h"

/* Both return false if it is damaged, and pass over the kinds that are not needed. */
bool read_feature(struct decoder *decoder, uint64_t feature, struct slice contents);
bool read_describing_record(struct decoder *decoder, const struct record *record);

/* Gets the formats that the recording lacks from the running kernel. True if it lacked any. */
bool borrow_missing_formats(struct decoder *decoder);

#endif
