#include "output/trino/address.h"

#include <curl/curl.h>

#include "util/number.h"
#include "util/utf8.h"

#define FORM "it has the form trino://HOST:PORT/CATALOG/SCHEMA/TABLE, with or without the table"

void trino_address_deinit(struct trino_address *address)
{
    buffer_deinit(&address->server);
    for (size_t i = 0; i < NAME_COUNT; i++)
        buffer_deinit(&address->names[i]);
}

static bool add_url_part(struct buffer *out, CURLU *url, CURLUPart which, const char *after)
{
    char *part = NULL;
    bool ok = curl_url_get(url, which, &part, CURLU_DEFAULT_PORT) == CURLUE_OK;
    for (const char *at = part; ok && *at; at++)
        buffer_add_char(out, (char)(is_letter(*at) ? *at | ('a' ^ 'A') : *at));
    buffer_add(out, slice_of(after));
    curl_free(part);
    return ok;
}

bool server_of_url(const char *text, struct buffer *server)
{
    CURLU *url = curl_url();
    if (!url)
        out_of_memory();
    server->size = 0;
    bool ok = curl_url_set(url, CURLUPART_URL, text, CURLU_DISALLOW_USER) == CURLUE_OK &&
              add_url_part(server, url, CURLUPART_SCHEME, "://") &&
              add_url_part(server, url, CURLUPART_HOST, ":") &&
              add_url_part(server, url, CURLUPART_PORT, "");
    curl_url_cleanup(url);
    struct slice result = slice_of(buffer_string(server));
    return ok && (slice_starts(result, "http://") || slice_starts(result, "https://"));
}

static bool add_unescaped(struct buffer *out, struct slice text)
{
    buffer_add(out, slice_split(&(struct slice){text.data, text.size}, "%"));
    for (text = slice_after(text, out->size); slice_drop_prefix(&text, "%");) {
        struct slice digits = slice_first(text, 2);
        uint64_t code;
        if (digits.size < 2 || !take_hex(&digits, &code) || digits.size)
            return false;
        buffer_add_char(out, (char)code);
        text = slice_after(text, 2);
        const char *next = slice_find_char(text, '%');
        struct slice plain = next ? slice_between(text.data, next) : text;
        buffer_add(out, plain);
        text = slice_after(text, plain.size);
    }
    return !slice_has_controls(buffer_slice(out));
}

static bool take_server(struct trino_address *address, struct slice host)
{
    address->is_encrypted |= slice_ends(host, ":443");
    const char *colon = slice_find_last_char(host, ':');
    bool has_port = colon && !slice_ends(host, "]");
    struct buffer url = {0};
    buffer_printf(&url, "http%s://%.*s%s", address->is_encrypted ? "s" : "", (int)host.size,
                  host.data, has_port || address->is_encrypted ? "" : ":8080");
    bool ok = host.size && server_of_url(buffer_string(&url), &address->server);
    buffer_deinit(&url);
    return ok;
}

bool trino_address_parse(struct trino_address *address, const char *url, struct error *error)
{
    struct slice rest = slice_of(url);
    address->is_presto = slice_drop_prefix(&rest, "presto");
    bool is_known = address->is_presto || slice_drop_prefix(&rest, "trino");
    address->is_encrypted = slice_drop_prefix(&rest, "+https");
    if (!is_known || !slice_drop_prefix(&rest, "://"))
        return fail(error, "the URL starts with none of trino://, presto://, trino+https:// and "
                           "presto+https://");
    if (slice_find_char(rest, '@'))
        return fail(error, "the URL has an @; name the user with --user, put a password into "
                           "TRINO_PASSWORD, and write %%40 in a name");
    if (slice_find_char(rest, '?') || slice_find_char(rest, '#'))
        return fail(error, "the URL takes no parameters; " FORM);
    if (!take_server(address, slice_split(&rest, "/")))
        return fail(error, "the URL's host or port is not valid; " FORM);
    for (size_t i = 0; i < NAME_COUNT; i++)
        if (!add_unescaped(&address->names[i], slice_split(&rest, "/")))
            return fail(error, "a name in the URL has a control character, or a stray %%");
    return (address->names[NAME_CATALOG].size && address->names[NAME_SCHEMA].size && !rest.size) ||
           fail(error, "the URL has too few or too many names; " FORM);
}

void add_quoted(struct buffer *out, struct slice text, char quote)
{
    buffer_add_char(out, quote);
    for (const char *found; (found = slice_find_char(text, quote));) {
        add_valid_utf8(out, slice_between(text.data, found + 1));
        buffer_add_char(out, quote);
        text = slice_between(found + 1, slice_end(text));
    }
    add_valid_utf8(out, text);
    buffer_add_char(out, quote);
}

static bool is_plain(struct slice name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!is_word(name.data[i]))
            return false;
    return name.size && !is_digit(name.data[0]);
}

void add_table_name(struct buffer *out, const struct trino_address *address, bool only_where_needed)
{
    for (size_t i = 0; i < NAME_COUNT; i++) {
        struct slice name = buffer_slice(&address->names[i]);
        buffer_add(out, i ? SLICE(".") : SLICE(""));
        if (only_where_needed && is_plain(name))
            buffer_add(out, name);
        else
            add_quoted(out, name, '"');
    }
}
