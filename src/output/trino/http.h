/* Requests to one server, by libcurl. It follows no redirect, and shows no secret to another. */
#ifndef OUTPUT_TRINO_HTTP_H
#define OUTPUT_TRINO_HTTP_H

#include "output/trino/address.h"

/* Each but `user` may be NULL. */
struct credentials {
    const char *user;
    bool is_user_chosen; /* If not, `user` is the login name, which a token makes needless. */
    const char *password;
    const char *token;
    const char *ca_file;
};

struct http {
    void *handle;
    struct curl_slist *headers;
    const char *user;
    bool is_presto;  /* The headers are X-Presto-*, and not X-Trino-*. */
    bool names_user; /* A header has `user`. */
    bool has_adapted;
    const char *server;
    bool stays_at_server;
    struct buffer body; /* Of the last answer. */
    struct buffer other_server;
    char cause[256];
};

enum http_method {
    HTTP_GET,
    HTTP_POST,
    HTTP_DELETE,
};

enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_FIRST_SERVER_ERROR = 500,
    HTTP_BAD_GATEWAY = 502,
    HTTP_UNAVAILABLE = 503,
    HTTP_GATEWAY_TIMEOUT = 504,
};

struct http_request {
    enum http_method method;
    const char *url;
    struct slice body;
    uint64_t timeout; /* Nanoseconds. */
};

struct http_answer {
    long status;          /* 0 if there was no whole answer; `error` then says why. */
    bool was_sent;        /* The server may have seen it. */
    bool is_hopeless;     /* Without a status: trying again would not help. */
    uint64_t retry_after; /* Nanoseconds, or 0. */
};

/* Borrows `address` and the user's name. Call http_deinit even if this fails. */
bool http_init(struct http *http, struct trino_address *address, struct credentials credentials,
               struct error *error);
void http_deinit(struct http *http);

struct http_answer http_ask(struct http *http, struct http_request request, struct error *error);

/*
 * The headers are at first of the family that the URL names. If the last answer was a refusal that
 * asks for other headers, this changes to those and returns true, but only once.
 */
bool http_adapt_headers(struct http *http, long status);

#endif
