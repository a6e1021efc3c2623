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

    HTTP_OK = 200,
    HTTP_FIRST_CLIENT_ERROR = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_FIRST_SERVER_ERROR = 500,
    HTTP_BAD_GATEWAY = 502,
    HTTP_UNAVAILABLE = 503,
    HTTP_GATEWAY_TIMEOUT = 504,
};

struct run {
    struct http *http;
    struct statement statement;
    uint64_t deadline;
};

static uint64_t time_left(const struct run *run)
{
    uint64_t now = monotonic_time();
    return now < run->deadline ? run->deadline - now : 0;
}

/* False if there is to be no other try. */
static bool pause_after(const struct run *run, int tries, uint64_t least)
{
    uint64_t pause = FIRST_PAUSE << (tries - 1);
    pause = least > pause ? least : pause;
    if (tries == MAX_TRIES || pause >= time_left(run))
        return false;
    poll(NULL, 0, pause / MILLISECOND < INT32_MAX ? (int)(pause / MILLISECOND) : INT32_MAX);
    return true;
}

/* A proxy's 502 or 504 does not say that the engine never saw the request. */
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
         : status > HTTP_OK && status < HTTP_FIRST_CLIENT_ERROR ? "; redirects are not followed"
                                                                : "");
}

static struct http_answer ask(const struct run *run, enum http_method method, const char *url,
                              struct error *error)
{
    bool is_repeatable = method == HTTP_GET || run->statement.is_repeatable;
    for (int tries = 1;; tries++) {
        uint64_t timeout = time_left(run) < LONGEST_REQUEST ? time_left(run) : LONGEST_REQUEST;
        struct http_answer answer = http_ask(
            run->http, (struct http_request){method, url, run->statement.text, timeout}, error);
        if (answer.status == HTTP_OK)
            return answer;
        if (answer.status)
            explain_status(run->http, answer.status, error);
        if (!may_pass(answer) || !(is_repeatable || was_turned_away(answer)) ||
            !pause_after(run, tries, answer.retry_after))
            return answer;
    }
}

static enum statement_outcome give_up(const struct run *run, struct reply *reply,
                                      struct error *error)
{
    if (!time_left(run))
        fail(error, "the statement did not finish in %s; see --timeout",
             human_time(run->statement.timeout).text);
    if (reply->next_uri.size) {
        struct http_request cancel = {HTTP_DELETE, buffer_string(&reply->next_uri), SLICE(""),
                                      CANCEL_TIMEOUT};
        http_ask(run->http, cancel, &(struct error){0});
    }
    return STATEMENT_IN_DOUBT;
}

static enum statement_outcome run_once(const struct run *run, const char *url, struct reply *reply,
                                       struct error *error)
{
    struct http_answer answer = ask(run, HTTP_POST, url, error);
    if (answer.status != HTTP_OK)
        return was_turned_away(answer) ? STATEMENT_FAILED : give_up(run, reply, error);
    while (reply_add_page(reply, buffer_slice(&run->http->body), error)) {
        if (reply->next_uri.size == 0)
            return STATEMENT_DONE;
        if (!time_left(run) ||
            ask(run, HTTP_GET, buffer_string(&reply->next_uri), error).status != HTTP_OK)
            break;
    }
    return reply->error_name.size ? STATEMENT_FAILED : give_up(run, reply, error);
}

static bool is_starting_up(const struct reply *reply)
{
    struct slice name = buffer_slice(&reply->error_name);
    return slice_is(name, "SERVER_STARTING_UP") || slice_is(name, "NO_NODES_AVAILABLE");
}

enum statement_outcome run_statement(struct http *http, struct statement statement,
                                     struct reply *reply, struct error *error)
{
    struct run run = {http, statement, monotonic_time() + statement.timeout};
    struct buffer url = {0};
    buffer_printf(&url, "%s/v1/statement", http->server);
    enum statement_outcome outcome;
    int tries = 0;
    do {
        reply_deinit(reply);
        outcome = run_once(&run, buffer_string(&url), reply, error);
    } while (statement.is_repeatable && is_starting_up(reply) && pause_after(&run, ++tries, 0));
    buffer_deinit(&url);
    return outcome;
}
