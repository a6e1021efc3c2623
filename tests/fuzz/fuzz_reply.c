/* A Trino server's replies, the addresses in them, and the other JSON that is read by hand. */
#include "formats/database/stored_fields.h"
#include "harness.h"
#include "output/trino/address.h"
#include "output/trino/reply.h"

static bool write_field(void *context, const struct field *field)
{
    add_field_as_json(context, field);
    return true;
}

void fuzz(struct slice input)
{
    struct error error;
    struct reply reply = {0};
    struct buffer text = {0};
    struct buffer scratch = {0};
    reply_add_page(&reply, input, &error);
    server_of_url(buffer_string(&reply.next_uri), &scratch);
    reply_deinit(&reply);

    struct payload payload = stored_payload(input);
    walk_shown_fields(&payload, write_field, &text);

    struct trino_address address = {0};
    buffer_set(&text, input);
    if (trino_address_parse(&address, buffer_string(&text), &error))
        add_table_name(&scratch, &address, input.size % 2);
    trino_address_deinit(&address);
    buffer_deinit(&text);
    buffer_deinit(&scratch);
}
