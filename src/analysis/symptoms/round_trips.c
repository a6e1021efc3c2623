/* A client that asks one small question at a time, and waits for each answer: N+1. */
#include "analysis/symptoms/watchers.h"

enum {
    SMALL_QUESTION = 1 << 10,
    SMALL_ANSWER = 4 << 10,
    LONGEST_PAUSE = 10000000, /* Nanoseconds. Questions further apart could not share a message. */
};

/* A thread's latest question. Using another socket before the answer is concurrency, and ends it.
 */
struct question {
    struct operation write;
    uint32_t row;
    uint64_t bytes;
    bool is_open;
    bool is_prompt; /* It came soon after the previous answer. */
    uint64_t answered_at;
};

struct socket_past {
    string_id peer;
    bool spoke_first;
    bool has_done_both; /* It has been read and written. */
};

static struct socket_past past_of_socket(struct symptoms *symptoms, const struct operation *call)
{
    bool is_write = call->kind->family == FAMILY_WRITE;
    struct socket_past *past =
        PAST(struct socket_past, symptoms, PAST_OF_SOCKETS, call, (uint32_t)call->descriptor.fd);
    if (past->peer != call->peer)
        *past = (struct socket_past){.peer = call->peer, .spoke_first = is_write};
    past->has_done_both |= is_write != past->spoke_first;
    return *past;
}

static bool has_two_names(struct slice peer)
{
    return !slice_ends(peer, "[unnamed]") && !slice_starts(peer, "udp");
}

/* The two ends of a pair have one name, so there the client is the one that begins. */
static bool is_client(struct slice peer, struct socket_past past)
{
    return has_two_names(peer) ? !slice_find(peer, " on ") && !slice_is(peer, "netlink")
                               : past.spoke_first;
}

/* A descriptor that is only read and one that is only written are copies of one socket. */
static bool answers(struct symptoms *symptoms, const struct operation *read,
                    struct socket_past past, const struct operation *write)
{
    if (!write->kind || write->peer != read->peer)
        return false;
    return write->descriptor.fd == read->descriptor.fd ||
           (!past.spoke_first && !past.has_done_both &&
            !past_of_socket(symptoms, write).has_done_both);
}

static void ask(struct question *question, struct sighting seen)
{
    const struct operation *call = seen.call;
    bool is_same_peer = question->write.peer == call->peer;
    if (question->is_open && is_same_peer && question->write.descriptor.fd == call->descriptor.fd) {
        question->bytes += seen.bytes;
        return;
    }
    bool is_prompt =
        !question->is_open && call->origin.time - question->answered_at < LONGEST_PAUSE;
    *question = (struct question){*call, seen.row, seen.bytes, true, .is_prompt = is_prompt};
}

void watch_round_trips(struct symptoms *symptoms, struct sighting seen)
{
    const struct operation *call = seen.call;
    bool is_write = call->kind->family == FAMILY_WRITE;
    if (!seen.bytes)
        return;
    bool is_copy = call->kind->family == FAMILY_COPY;
    struct socket_past past = is_copy ? (struct socket_past){0} : past_of_socket(symptoms, call);
    bool asks = !is_copy && is_client(store_string(symptoms->store, call->peer), past);
    struct question *question =
        PAST(struct question, symptoms, PAST_OF_THREADS, call, (uint32_t)call->origin.tid);
    if (asks && is_write) {
        ask(question, seen);
        return;
    }
    if (!asks || !answers(symptoms, call, past, &question->write)) {
        question->is_open = false;
        return;
    }
    question->answered_at = end_time_of(call);
    if (question->is_open && question->bytes < SMALL_QUESTION && seen.bytes < SMALL_ANSWER)
        note_symptom(symptoms, SYMPTOM_ROUND_TRIPS,
                     (struct sighting){
                         &question->write, question->row, question->bytes + seen.bytes,
                         saturating_subtract(question->answered_at, question->write.origin.time)},
                     question->is_prompt);
    question->is_open = false;
}
