#include "cli/export/helper.h"
#include "output/trino/loader.h"

const struct linked_writer linked_writer = {&engine_helper, create_engine_writer};
