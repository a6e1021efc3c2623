#include "cli/saving.h"

bool saving_init(struct saving *saving, struct options *options, struct error *error)
{
    store_init(&saving->store);
    saving->health = (struct health){0};
    filter_start(&options->filter, &saving->store, options->layout.naming);
    bool ok = database_writer_init(&saving->database, options->output, &saving->store,
                                   &saving->health, error);
    tabulator_init(&saving->tabulator, &saving->store, &saving->health, &options->selection,
                   &options->filter, database_writer_sink(&saving->database));
    return ok;
}

void saving_deinit(struct saving *saving)
{
    tabulator_deinit(&saving->tabulator);
    database_writer_deinit(&saving->database);
    store_deinit(&saving->store);
}
