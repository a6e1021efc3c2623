#include "cli/export/helper.h"
#include "output/trino/loader.h"

const struct linked_writer linked_writer = {&trino_helper, create_trino_writer};
