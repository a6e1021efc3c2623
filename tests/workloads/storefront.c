/* usage: storefront REDIS_PORT. A client of Redis, and of the PostgreSQL that PGHOST names. */
#include <hiredis/hiredis.h>
#include <postgresql/libpq-fe.h>
#include <stdlib.h>

#include "ledger.h"

enum {
    ORDERS = 300
};

static void ask(PGconn *database, const char *query)
{
    PGresult *result = PQexec(database, query);
    if (PQresultStatus(result) != PGRES_TUPLES_OK)
        exit(1);
    PQclear(result);
}

SITE load_each_order(PGconn *database)
{
    for (int order = 0; order < ORDERS; order++) {
        char query[32];
        snprintf(query, sizeof query, "select %d", order);
        ask(database, query);
    }
}

SITE load_all_prices(redisContext *cache)
{
    for (int order = 0; order < ORDERS; order++)
        redisAppendCommand(cache, "GET price:%d", order);
    for (int order = 0; order < ORDERS; order++) {
        void *reply;
        if (redisGetReply(cache, &reply) != REDIS_OK)
            exit(1);
        freeReplyObject(reply);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    load_all_prices(redisConnect("127.0.0.1", (int)strtol(argv[1], NULL, 10)));
    load_each_order(PQconnectdb("sslmode=disable gssencmode=disable"));
    return 0;
}
