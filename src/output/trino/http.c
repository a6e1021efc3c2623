#include "output/trino/http.h"

#include <curl/curl.h>

#include "util/clock.h"

enum {
    MAX_BODY_SIZE = 16 << 20,
    CONNECT_MILLISECONDS = 10000,
};

_Static_assert(sizeof((struct http *)0)->cause >= CURL_ERROR_SIZE, "libcurl fills `cause`");

static size_t take_body(char *data, size_t one, size_t size, void *context)
{
    struct buffer *body = context;
    if (body->size + size > MAX_BODY_SIZE)
        return 0;
    buffer_add(body, (struct slice){data, one * size});
    return size;
}

static void add_header(struct http *http, const char *name, const char *value)
{
    struct buffer line = {0};
    buffer_printf(&line, "%s: %s", name, value);
    http->headers = curl_slist_append(http->headers, buffer_string(&line));
    buffer_deinit(&line);
    if (!http->headers)
        out_of_memory();
}

/* A Trino that is set up to know both families refuses a request that has both. */
static void set_headers(struct http *http)
{
    curl_slist_free_all(http->headers);
    http->headers = NULL;
    if (http->names_user)
        add_header(http, http->is_presto ? "X-Presto-User" : "X-Trino-User", http->user);
    add_header(http, http->is_presto ? "X-Presto-Source" : "X-Trino-Source", "syscollapse");
    add_header(http, "Content-Type", "text/plain; charset=utf-8");
    add_header(http, "Expect", "");
    curl_easy_setopt(http->handle, CURLOPT_HTTPHEADER, http->headers);
}

bool http_adapt_headers(struct http *http, long status)
{
    if (http->has_adapted || (status != HTTP_BAD_REQUEST && status != HTTP_UNAUTHORIZED))
        return false;
    struct slice refusal = buffer_slice(&http->body);
    /* Presto says this even to a request with a token. */
    bool wants_presto =
        slice_find(refusal, "User must be set") || slice_find(refusal, "X-Presto-User");
    if ((!wants_presto && !slice_find(refusal, "X-Trino-User")) ||
        (http->names_user && http->is_presto == wants_presto))
        return false;
    http->is_presto = wants_presto;
    http->names_user = http->has_adapted = true;
    set_headers(http);
    return true;
}

static bool check_credentials(const struct trino_address *address, struct credentials credentials,
                              struct error *error)
{
    if ((credentials.password || credentials.token) && !address->is_encrypted)
        return fail(error,
                    "the environment has a %s, which is never sent in clear; use %s+https://, or "
                    "unset it",
                    credentials.token ? "token" : "password",
                    address->is_presto ? "presto" : "trino");
    if (slice_has_controls(slice_of(credentials.user)) ||
        (credentials.token && slice_has_controls(slice_of(credentials.token))))
        return fail(error, "the user's name or the token has a control character");
    return true;
}

bool http_init(struct http *http, struct trino_address *address, struct credentials credentials,
               struct error *error)
{
    *http = (struct http){.user = credentials.user,
                          .is_presto = address->is_presto,
                          .names_user = credentials.is_user_chosen || !credentials.token,
                          .server = buffer_string(&address->server),
                          .stays_at_server = credentials.password || credentials.token};
    if (!check_credentials(address, credentials, error))
        return false;
    if (!(http->handle = curl_easy_init()))
        return fail(error, "libcurl cannot start");

    set_headers(http);
    CURL *curl = http->handle;
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "syscollapse/" SYSCOLLAPSE_VERSION);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_MILLISECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, http->cause);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &http->body);
    if (credentials.ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, credentials.ca_file);
    if (credentials.token) {
        curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, credentials.token);
    } else if (credentials.password) {
        curl_easy_setopt(curl, CURLOPT_USERNAME, credentials.user);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, credentials.password);
    }
    return true;
}

void http_deinit(struct http *http)
{
    curl_easy_cleanup(http->handle);
    curl_slist_free_all(http->headers);
    buffer_deinit(&http->body);
    buffer_deinit(&http->other_server);
}

/* A gateway may name the server behind it, which is fine while there is nothing to give away. */
static bool may_go_to(struct http *http, const char *url, struct error *error)
{
    if (!server_of_url(url, &http->other_server))
        return fail(error, "the address of the next page is no http or https URL");
    struct slice other = buffer_slice(&http->other_server);
    if (slice_starts(slice_of(http->server), "https:") && !slice_starts(other, "https:"))
        return fail(error, "the next page is at %s, which is not encrypted", other.data);
    return !http->stays_at_server || slice_is(other, http->server) ||
           fail(error, "the next page is at %s, and a password or token goes to no other server",
                other.data);
}

static bool is_passing(CURLcode result)
{
    return result == CURLE_COULDNT_CONNECT || result == CURLE_OPERATION_TIMEDOUT ||
           result == CURLE_GOT_NOTHING || result == CURLE_SEND_ERROR ||
           result == CURLE_RECV_ERROR || result == CURLE_PARTIAL_FILE || result == CURLE_HTTP2 ||
           result == CURLE_HTTP2_STREAM;
}

static void set_request(CURL *curl, struct http_request request)
{
    curl_easy_setopt(curl, CURLOPT_URL, request.url);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(request.timeout / MILLISECOND + 1));
    curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method == HTTP_DELETE ? "DELETE" : NULL);
    /* If a reused connection gives no answer, libcurl sends the request again without a word. */
    curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, (long)(request.method == HTTP_POST));
    if (request.method == HTTP_POST) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request.body.size);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data);
    }
}

struct http_answer http_ask(struct http *http, struct http_request request, struct error *error)
{
    if (!may_go_to(http, request.url, error))
        return (struct http_answer){.is_hopeless = true};
    CURL *curl = http->handle;
    set_request(curl, request);
    http->body.size = 0;
    http->cause[0] = '\0';
    CURLcode result = curl_easy_perform(curl);

    long sent_size = 0;
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &sent_size);
    struct http_answer answer = {.was_sent = sent_size > 0 || result == CURLE_OK};
    if (result != CURLE_OK) {
        answer.is_hopeless = !is_passing(result);
        fail(error, "%s%s",
             result == CURLE_WRITE_ERROR ? "the answer is larger than 16 MiB"
             : http->cause[0]            ? http->cause
                                         : curl_easy_strerror(result),
             result == CURLE_PEER_FAILED_VERIFICATION ? "; --cacert names a private authority"
                                                      : "");
        return answer;
    }
    curl_off_t seconds = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &answer.status);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
    if (seconds > 0)
        answer.retry_after =
            (uint64_t)(seconds < INT32_MAX ? seconds : INT32_MAX) * NANOSECONDS_PER_SECOND;
    return answer;
}
