/* Requests to one server, by libcurl. It follows no redirect, and shows no secret to another. */
#ifndef OUTPUT_TRINO_HTTP_H
#define OUTPUT_TRINO_HTTP_H

#include "output/trino/address.h"

/* Each but `user` may be NULL. */
struct credentials {
    const char *user;
    const char *password;
    const char *token;
    const char *ca_file;
};

struct http {
    void *handle;
    struct curl_slist *headers;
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

/* Borrows `address`. Call http_deinit even if this fails. */
bool http_init(struct http *http, struct trino_address *address, struct credentials credentials,
               struct error *error);
void http_deinit(struct http *http);

struct http_answer http_ask(struct http *http, struct http_request request, struct error *error);

#endif
