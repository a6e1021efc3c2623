#include "cli/export/helper.h"

const struct linked_writer linked_writer = {NULL, NULL};
