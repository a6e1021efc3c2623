#include "cli/saving.h"

bool saving_init(struct saving *saving, struct options *options, struct error *error)
{
    struct loaded *loaded = &saving->loaded;
    loaded_init(loaded, options);
    bool ok = database_writer_init(&saving->database, options->output, &loaded->store,
                                   &loaded->health, error);
    tabulator_init(&saving->tabulator, &loaded->collector, database_writer_sink(&saving->database));
    return ok;
}

void saving_deinit(struct saving *saving)
{
    tabulator_deinit(&saving->tabulator);
    database_writer_deinit(&saving->database);
    loaded_deinit(&saving->loaded);
}
