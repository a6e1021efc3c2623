/* usage: users [MISTAKE]. Fills two SQLite tables; with an argument, one in no transaction. */
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

#include "ledger.h"

enum {
    ROWS = 30
};

/* All statements go through here, so this is the innermost function of every call. */
SITE execute(sqlite3 *database, const char *statement)
{
    if (sqlite3_exec(database, statement, NULL, NULL, NULL) != SQLITE_OK)
        exit(1);
}

SITE load_stock(sqlite3 *database)
{
    execute(database, "create table stock(item); create table users(name); begin");
    for (int row = 0; row < ROWS; row++)
        execute(database, "insert into stock values ('pot')");
    execute(database, "commit");
}

SITE import_users(sqlite3 *database, int has_transaction)
{
    execute(database, has_transaction ? "begin" : "");
    for (int row = 0; row < ROWS; row++)
        execute(database, "insert into users values ('user')");
    execute(database, has_transaction ? "commit" : "");
}

int main(int argc, char **argv)
{
    (void)argv;
    sqlite3 *database;
    unlink("shop.db");
    if (sqlite3_open("shop.db", &database) != SQLITE_OK)
        return 1;
    load_stock(database);
    import_users(database, argc < 2);
    return sqlite3_close(database);
}
