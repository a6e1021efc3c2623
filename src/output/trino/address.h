/* Where a table is: trino://HOST:PORT/CATALOG/SCHEMA/TABLE, and its kin. See docs/sql.md. */
#ifndef OUTPUT_TRINO_ADDRESS_H
#define OUTPUT_TRINO_ADDRESS_H

#include "util/buffer.h"
#include "util/error.h"

enum {
    NAME_CATALOG,
    NAME_SCHEMA,
    NAME_TABLE,
    NAME_COUNT,
};

/* A zeroed one is empty. */
struct trino_address {
    bool is_presto;
    bool is_encrypted;
    struct buffer server;            /* As in "https://host:443". */
    struct buffer names[NAME_COUNT]; /* The table's may be empty. */
};

void trino_address_deinit(struct trino_address *address);

/* The message of a failure never repeats the URL, which may hold a password by mistake. */
bool trino_address_parse(struct trino_address *address, const char *url, struct error *error);

/* Sets `server` to the scheme, host and port of an http or https URL. False for any other. */
bool server_of_url(const char *url, struct buffer *server);

/* Appends the table's whole name as SQL. With `only_where_needed`, plain parts have no quotes. */
void add_table_name(struct buffer *out, const struct trino_address *address,
                    bool only_where_needed);

/* Appends `text` as valid UTF-8 between two `quote`s, with those in it doubled. */
void add_quoted(struct buffer *out, struct slice text, char quote);

#endif
