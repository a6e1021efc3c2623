#include "analysis/health_doubts.h"

#include <inttypes.h>

/* A shell gives 128 plus the signal, so a script's last command that crashes counts too. */
enum {
    SIGNALLED = 128,
    LAST_SIGNAL = 64,
};

static bool is_of_signal(int status)
{
    return status > SIGNALLED && status <= SIGNALLED + LAST_SIGNAL;
}

static void bound_loss(struct doubt *doubt, const struct health *health, uint64_t events)
{
    /* A call whose exit is lost may have been a retry, or be counted at both its ends. */
    uint64_t unpaired = health->unpaired_calls;
    doubt->events = (struct margin){events, unpaired < events ? unpaired : events};
    double lost = (double)health->lost_events + (double)health->unsampled_events;
    doubt->lost_percent = 100 * lost / (lost + (double)health->events);
}

static void raise_loss(struct doubts *doubts, const struct health *health)
{
    uint64_t lost = health->lost_events;
    if (health->has_counted_syscalls)
        raise_doubt(doubts, CAUSE_COUNTED, "%s", "");
    if (health->unsampled_events)
        bound_loss(raise_doubt(doubts, CAUSE_UNSAMPLED, "%" PRIu64, health->unsampled_events),
                   health, health->unsampled_events);
    if (lost)
        bound_loss(raise_doubt(doubts,
                               health->live_recordings ? CAUSE_RECORDER_LOSS : CAUSE_PERF_LOSS,
                               "%s", human_part(lost, lost + health->events, "events").text),
                   health, lost);
    else if (health->lost_percent > 0)
        raise_doubt(doubts, CAUSE_UNCOUNTED_LOSS, "%.2f%% of the events", health->lost_percent)
            ->lost_percent = health->lost_percent;
    else if (health->lost_chunks)
        raise_doubt(doubts, CAUSE_UNCOUNTED_LOSS, "%" PRIu64 " chunks of events",
                    health->lost_chunks)
            ->lost_percent = 100;
}

static void raise_unfinished(struct doubts *doubts, const struct health *health)
{
    for (int status = 0; status <= UINT8_MAX; status++)
        if (health->exit_statuses[status] && is_of_signal(status))
            raise_doubt(doubts, CAUSE_SIGNAL, "signal %d (%s; status %d)", status - SIGNALLED,
                        strsignal(status - SIGNALLED), status);
    if (health->stopped_early)
        raise_doubt(doubts, CAUSE_STOPPED, "%s", "");
    if (health->outliving_processes)
        raise_doubt(doubts, CAUSE_OUTLIVED, "%" PRIu64, health->outliving_processes);
    if (health->unfollowed_processes)
        raise_doubt(doubts, CAUSE_UNFOLLOWED, "%" PRIu64, health->unfollowed_processes);
}

/* An export keeps only calls and one amount of what its filter could not judge. */
static void raise_unseen_at_export(struct doubts *doubts, const struct unjudged *unjudged)
{
    struct margin calls = {unjudged->dropped_calls, unjudged->kept_calls};
    struct margin amount = {unjudged->dropped_amount, unjudged->kept_amount};
    uint64_t count = saturating_add(calls.missing, calls.extra);
    if (!count && !amount.missing && !amount.extra)
        return;
    struct doubt *doubt = raise_doubt(doubts, CAUSE_UNSEEN_AT_EXPORT, "%s",
                                      count ? human_amount(count, "call").text : "some stacks");
    const struct margin any = {calls.missing || amount.missing ? SUM_LIMIT : 0,
                               calls.extra || amount.extra ? SUM_LIMIT : 0};
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
        widen_margin(doubt, FAMILY_NONE, weight,
                     !count || weight == WEIGHT_BYTES || weight == WEIGHT_PERIOD ? amount
                     : weight_table[weight].unit == UNIT_COUNT                   ? calls
                                                                                 : any);
}

static void raise_rounded(struct doubts *doubts, const struct health *health)
{
    struct margin margin = {health->rounded_down, health->rounded_up};
    if (!margin.missing && !margin.extra)
        return;
    struct doubt *doubt = raise_doubt(doubts, CAUSE_ROUNDED, "%" PRIu64,
                                      saturating_add(margin.missing, margin.extra));
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
        widen_margin(doubt, FAMILY_NONE, weight, margin);
}

/* `families` is a set of 1 << family. */
static void unbound_families(struct doubt *doubt, unsigned families)
{
    for (enum family family = FAMILY_NONE + 1; family < FAMILY_COUNT; family++)
        for (enum weight weight = 0; families & 1U << family && weight < WEIGHT_COUNT; weight++)
            widen_margin(doubt, family, weight, (struct margin){SUM_LIMIT, 0});
}

static void raise_unseen_io(struct doubts *doubts, const struct unseen_io *unseen)
{
    const unsigned moving = family_table[FAMILY_COPY].counts_as;
    if (unseen->has_io_uring || unseen->has_aio)
        unbound_families(raise_doubt(doubts, CAUSE_UNSEEN_REQUESTS, "%s",
                                     !unseen->has_aio       ? "io_uring"
                                     : unseen->has_io_uring ? "io_uring and Linux AIO"
                                                            : "Linux AIO"),
                         ~(1U << FAMILY_FAULT));
    if (unseen->unanswered_requests)
        unbound_families(raise_doubt(doubts, CAUSE_UNANSWERED, "%s",
                                     human_amount(unseen->unanswered_requests, "request").text),
                         moving);
    if (unseen->has_mapped)
        unbound_families(raise_doubt(doubts, CAUSE_UNSEEN_MAPPED, "%s", ""),
                         moving | 1U << FAMILY_FAULT);
}

void raise_unexplained_disk(struct doubts *doubts, const struct health *health)
{
    /* A chdir or a close may cost a few blocks, and Go's signals abandon a few faults. */
    enum {
        TRIFLE = 1 << 20,
        TRIFLING_PART = 20,
    };
    uint64_t bytes = unexplained_disk(&health->disk);
    if (bytes >= TRIFLE && bytes >= health->disk.charged / TRIFLING_PART &&
        !health->narrowed_recordings)
        widen_margin(raise_doubt(doubts, CAUSE_UNEXPLAINED_DISK, "%s", human_bytes(bytes).text),
                     FAMILY_NONE, WEIGHT_DISK, (struct margin){bytes, 0});
}

void raise_health_doubts(struct doubts *doubts, const struct health *health)
{
    raise_loss(doubts, health);
    if (health->compat_programs)
        raise_doubt(doubts, CAUSE_COMPAT, "%s", "");
    if (health->setuid_programs)
        raise_doubt(doubts, CAUSE_SETUID, "%s",
                    human_amount(health->setuid_programs, "program").text);
    raise_unseen_io(doubts, &health->unseen);
    /* Lines of sums that a merge has kept from both sides are added up. */
    if (health->unreadable)
        raise_doubt(doubts, health->folded_inputs ? CAUSE_DAMAGED_SUMS : CAUSE_DAMAGE, "%s",
                    health->examples[0].message[0] ? health->examples[0].message
                                                   : "a part of the input could not be read");
    if (health->open_ends)
        raise_doubt(doubts, CAUSE_OPEN_END, "%s", "");
    raise_unfinished(doubts, health);
    raise_unseen_at_export(doubts, &health->unjudged);
    raise_rounded(doubts, health);
}

/* The lowest, or -1. */
static int first_status(const struct health *health)
{
    const bool *found = memchr(health->exit_statuses, true, sizeof health->exit_statuses);
    return found ? (int)(found - health->exit_statuses) : -1;
}

void raise_ending_doubts(struct doubts *doubts, const struct health *health,
                         const struct health *other)
{
    int others_status = first_status(other);
    for (int status = 1; others_status >= 0 && status <= UINT8_MAX; status++)
        if (health->exit_statuses[status] && !other->exit_statuses[status] && !is_of_signal(status))
            raise_doubt(doubts, CAUSE_EXIT_STATUS, "%d, and on the other side with %d", status,
                        others_status);

    if (health->interrupted_runs && !other->interrupted_runs && other->uninterrupted_runs)
        raise_doubt(doubts, CAUSE_INTERRUPTED, "%s", "");
    if (health->attachment_limit && health->attachment_limit != other->attachment_limit &&
        (other->attachments || others_status >= 0))
        raise_doubt(doubts, CAUSE_TIME_LIMIT, "%s", human_time(health->attachment_limit).text);
}
