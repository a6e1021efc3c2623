#include "cli/export/helper.h"
#include "output/hdf5/event_tables.h"

const struct linked_writer linked_writer = {&hdf5_helper, create_hdf5_writer};
