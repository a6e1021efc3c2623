/* When a symptom is worth fixing, and how to say so. */
#include "analysis/findings.h"

static struct human each(uint64_t total, const struct finding *finding)
{
    return human_bytes(total / finding->sums.calls);
}

static void explain_tiny(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s calls moved %s each on average", human_count(finding->sums.calls).text,
                  each(finding->sums.bytes, finding).text);
}

static void explain_syncs(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s syncs, with %s written before each on average",
                  human_count(finding->sums.calls).text, each(finding->sums.bytes, finding).text);
}

static void explain_rereads(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "opened and read %s more times, with no write seen in between",
                  human_count(finding->sums.calls).text);
}

static void explain_spinning(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s calls gave EAGAIN, %s of them right after another",
                  human_count(finding->sums.calls).text, human_count(finding->sums.wasted).text);
}

static void explain_buffers(struct buffer *out, const struct finding *finding)
{
    buffer_printf(
        out, "%s reads asked for %s and got %s on average", human_count(finding->sums.calls).text,
        each(finding->sums.requested, finding).text, each(finding->sums.bytes, finding).text);
}

static void explain_opens(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s opens failed", human_count(finding->sums.calls).text);
}

static void explain_failures(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s lookups found nothing", human_count(finding->sums.calls).text);
}

static void explain_repeats(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s more times, with no change seen in between",
                  human_count(finding->sums.calls).text);
}

static void explain_rescans(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s reads fetched %s that had been read before",
                  human_count(finding->sums.calls).text, human_bytes(finding->sums.bytes).text);
}

static void explain_synchronous(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s writes of %s on average each waited for the device",
                  human_count(finding->sums.calls).text, each(finding->sums.bytes, finding).text);
}

static void explain_round_trips(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s round trips of %s on average, one after the other",
                  human_count(finding->sums.calls).text, each(finding->sums.bytes, finding).text);
}

static void explain_scatter(struct buffer *out, const struct finding *finding)
{
    buffer_printf(out, "%s reads of %s on average each waited for the disk",
                  human_count(finding->sums.calls).text, each(finding->sums.bytes, finding).text);
}

#define BY(symptom) (1U << SYMPTOM_##symptom)

/* clang-format off */
const struct rule finding_rules[SYMPTOM_COUNT] = {
    [SYMPTOM_TINY_READS] = {
        "tiny-reads", "Many tiny reads", "read large blocks into a buffer, and parse from there",
        explain_tiny, WEIGHT_CALLS, .least_wasted = 250, .needs_majority = true},
    [SYMPTOM_TINY_WRITES] = {
        "tiny-writes", "Many tiny writes", "buffer the output, and flush it less often",
        explain_tiny, WEIGHT_CALLS, .least_wasted = 250, .needs_majority = true},
    [SYMPTOM_EAGER_SYNCS] = {
        "sync-per-write", "A sync after every small write",
        "sync once for a batch of writes; in a database, put many rows in one transaction",
        explain_syncs, WEIGHT_TIME, .least_wasted = 15, .needs_majority = true},
    [SYMPTOM_REREADS] = {
        "reread", "The same file is read again and again",
        "read it once and keep what was read, or at least keep it open",
        explain_rereads, WEIGHT_CALLS, .least_wasted = 15, .least_wasted_on_one = 8,
        .needs_writes = true},
    [SYMPTOM_SPINNING] = {
        "eagain-spin", "Spinning on EAGAIN", "wait with poll or epoll until the descriptor is ready",
        explain_spinning, WEIGHT_ERRORS, .least_wasted = 100},
    [SYMPTOM_OVERSIZED_BUFFERS] = {
        "oversized-buffer", "Buffers far larger than what arrives",
        "size the buffer to the data, above all if it is allocated or cleared for each call",
        explain_buffers, WEIGHT_CALLS, .least_wasted = 50, .needs_majority = true,
        .needs_own_call = true},
    [SYMPTOM_FAILING_OPENS] = {
        "failing-opens", "Many failing opens",
        "shorten the search path, or remember which files are absent",
        explain_opens, WEIGHT_ERRORS, .least_wasted = 32},
    [SYMPTOM_FAILING_LOOKUPS] = {
        "failing-lookups", "Many failing lookups",
        "shorten the search path, list the folder once, or remember which files are absent",
        explain_failures, WEIGHT_ERRORS, .least_wasted = 250},
    [SYMPTOM_REPEATED_LOOKUPS] = {
        "repeated-lookup", "The same path is looked up again and again",
        "ask once and keep the answer (libc checks /etc/localtime unless TZ is set)",
        explain_repeats, WEIGHT_CALLS, .least_wasted = 250, .least_wasted_on_one = 32,
        .needs_writes = true,
        .told_by = BY(REREADS) | BY(REOPENING) | BY(TINY_WRITES) | BY(EAGER_SYNCS)},
    [SYMPTOM_REOPENING] = {
        "reopen", "The same file is opened and closed again and again", "keep it open",
        explain_repeats, WEIGHT_CALLS, .least_wasted = 250, .least_wasted_on_one = 32,
        .needs_writes = true,
        .told_by = BY(REREADS) | BY(TINY_WRITES) | BY(EAGER_SYNCS)},
    [SYMPTOM_RESCANS] = {
        "rescan", "The same part of a file is read many times over",
        "keep what was read, index it, or give the cache more room",
        explain_rescans, WEIGHT_BYTES, .least_wasted = 100, .least_bytes = 256 << 10,
        .needs_majority = true, .needs_writes = true, .told_by = BY(REREADS)},
    [SYMPTOM_SYNCHRONOUS_WRITES] = {
        "synchronous-writes", "Small writes through O_SYNC or O_DSYNC",
        "write a batch at a time, or drop the flag and call fdatasync once for the batch",
        explain_synchronous, WEIGHT_TIME, .least_wasted = 15, .needs_majority = true},
    [SYMPTOM_ROUND_TRIPS] = {
        "n-plus-one", "Many small round trips to one peer (N+1)",
        "ask for many items in one request, or send several before waiting for the answers",
        explain_round_trips, WEIGHT_CALLS, .least_wasted = 100, .is_for_each_peer = true},
    [SYMPTOM_SCATTERED_READS] = {
        "random-reads", "Small random reads that reach the disk",
        "sort them by offset, read larger blocks, or keep many in flight at once",
        explain_scatter, WEIGHT_DISK, .least_wasted = 100, .least_wasted_on_one = 50},
};
/* clang-format on */
