#include "output/trino/statement.h"

#include <poll.h>

#include "util/clock.h"
#include "util/units.h"

#define FIRST_PAUSE (50 * MILLISECOND)
#define CANCEL_TIMEOUT (2 * NANOSECONDS_PER_SECOND)
#define LONGEST_REQUEST (120 * NANOSECONDS_PER_SECOND)

enum {
    MAX_TRIES = 8, /* The pauses between them double, and add up to 6 s. */
    MAX_QUOTED_SIZE = 200,
};

struct query {
    struct http *http;
    struct statement statement;
    uint64_t deadline;
};

static uint64_t time_left(const struct query *query)
{
    uint64_t now = monotonic_time();
    return now < query->deadline ? query->deadline - now : 0;
}

/* False if there is to be no other try. */
static bool pause_after(const struct query *query, int tries, uint64_t least)
{
    uint64_t pause = FIRST_PAUSE << (tries - 1);
    pause = least > pause ? least : pause;
    if (tries == MAX_TRIES || pause >= time_left(query))
        return false;
    poll(NULL, 0, pause / MILLISECOND < INT32_MAX ? (int)(pause / MILLISECOND) : INT32_MAX);
    return true;
}

/* A proxy's 502 or 504 does not say that the server never saw the request. */
static bool was_turned_away(struct http_answer answer)
{
    return !answer.was_sent || answer.status == HTTP_UNAVAILABLE ||
           (answer.status > HTTP_OK && answer.status < HTTP_FIRST_SERVER_ERROR);
}

static bool may_pass(struct http_answer answer)
{
    return answer.status
               ? answer.status == HTTP_TOO_MANY_REQUESTS ||
                     (answer.status >= HTTP_BAD_GATEWAY && answer.status <= HTTP_GATEWAY_TIMEOUT)
               : !answer.is_hopeless;
}

static void explain_status(const struct http *http, long status, struct error *error)
{
    struct slice body = slice_trim(slice_first(buffer_slice(&http->body), MAX_QUOTED_SIZE));
    struct slice line = slice_trim(slice_split(&body, "\n"));
    fail(error, "HTTP %ld%s%.*s%s", status, line.size ? ": " : "", (int)line.size, line.data,
         status == HTTP_UNAUTHORIZED ? "; see --user, and TRINO_PASSWORD or TRINO_TOKEN"
         : status > HTTP_OK && status < HTTP_BAD_REQUEST ? "; redirects are not followed"
                                                         : "");
}

static struct http_answer ask(const struct query *query, enum http_method method, const char *url,
                              struct error *error)
{
    bool is_repeatable = method == HTTP_GET || query->statement.is_repeatable;
    for (int tries = 1;; tries++) {
        uint64_t timeout = time_left(query) < LONGEST_REQUEST ? time_left(query) : LONGEST_REQUEST;
        struct http_answer answer = http_ask(
            query->http, (struct http_request){method, url, query->statement.text, timeout}, error);
        if (answer.status == HTTP_OK)
            return answer;
        if (answer.status)
            explain_status(query->http, answer.status, error);
        if (!may_pass(answer) || !(is_repeatable || was_turned_away(answer)) ||
            !pause_after(query, tries, answer.retry_after))
            return answer;
    }
}

static enum statement_outcome give_up(const struct query *query, struct reply *reply,
                                      struct error *error)
{
    if (!time_left(query))
        fail(error, "the statement did not finish in %s; see --timeout",
             human_time(query->statement.timeout).text);
    if (reply->next_uri.size) {
        struct http_request cancel = {HTTP_DELETE, buffer_string(&reply->next_uri), SLICE(""),
                                      CANCEL_TIMEOUT};
        http_ask(query->http, cancel, &(struct error){0});
    }
    return STATEMENT_IN_DOUBT;
}

static enum statement_outcome run_once(const struct query *query, const char *url,
                                       struct reply *reply, struct error *error)
{
    struct http_answer answer = ask(query, HTTP_POST, url, error);
    if (http_adapt_headers(query->http, answer.status))
        answer = ask(query, HTTP_POST, url, error);
    if (answer.status != HTTP_OK)
        return was_turned_away(answer) ? STATEMENT_FAILED : give_up(query, reply, error);
    while (reply_add_page(reply, buffer_slice(&query->http->body), error)) {
        if (reply->next_uri.size == 0)
            return STATEMENT_DONE;
        if (!time_left(query) ||
            ask(query, HTTP_GET, buffer_string(&reply->next_uri), error).status != HTTP_OK)
            break;
    }
    return reply->error_name.size ? STATEMENT_FAILED : give_up(query, reply, error);
}

static bool is_starting_up(const struct reply *reply)
{
    struct slice name = buffer_slice(&reply->error_name);
    return slice_is(name, "SERVER_STARTING_UP") || slice_is(name, "NO_NODES_AVAILABLE");
}

enum statement_outcome run_statement(struct http *http, struct statement statement,
                                     struct reply *reply, struct error *error)
{
    struct query query = {http, statement, monotonic_time() + statement.timeout};
    struct buffer url = {0};
    buffer_printf(&url, "%s/v1/statement", http->server);
    enum statement_outcome outcome;
    int tries = 0;
    do {
        reply_deinit(reply);
        outcome = run_once(&query, buffer_string(&url), reply, error);
    } while (statement.is_repeatable && is_starting_up(reply) && pause_after(&query, ++tries, 0));
    buffer_deinit(&url);
    return outcome;
}
