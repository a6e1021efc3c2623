/* The limits are those of docs/diff.md: 10%, and floors of 16 KiB, 100 calls and 10 syncs. */
#include "support.h"

#include "analysis/collector.h"
#include "analysis/diff/comparison.h"

static void growth_must_be_over_both_the_threshold_and_the_floor(void **state)
{
    (void)state;
    const struct gate gate = {.threshold = 10, .floor = 100};
    assert_int_equal(gate_judge(&gate, 10000, 11000), OUTCOME_PASS);
    assert_int_equal(gate_judge(&gate, 10000, 11001), OUTCOME_REGRESSION);
    assert_int_equal(gate_judge(&gate, 0, 100), OUTCOME_PASS);
    assert_int_equal(gate_judge(&gate, 0, 101), OUTCOME_REGRESSION);
    assert_int_equal(gate_judge(&gate, 11001, 10000), OUTCOME_IMPROVED);
    assert_int_equal(gate_judge(&gate, SUM_LIMIT / 2, SUM_LIMIT), OUTCOME_REGRESSION);
}

static void a_verdict_holds_whatever_was_lost(void **state)
{
    (void)state;
    uint64_t seed = 21;
    for (int round = 0; round < 5000; round++) {
        const struct gate exact = {.threshold = 10, .floor = random_below(&seed, 50)};
        struct gate lossy = exact;
        uint64_t seen[SIDE_COUNT];
        uint64_t real[SIDE_COUNT];
        for (size_t side = 0; side < SIDE_COUNT; side++) {
            lossy.margins[side] =
                (struct margin){random_below(&seed, 100), random_below(&seed, 50)};
            seen[side] = random_below(&seed, 500);
            real[side] = saturating_subtract(
                seen[side] + random_below(&seed, lossy.margins[side].missing + 1),
                random_below(&seed, lossy.margins[side].extra + 1));
        }
        enum outcome outcome = gate_judge(&lossy, seen[BASE], seen[NEW]);
        if (outcome != OUTCOME_INCONCLUSIVE)
            assert_int_equal(outcome == OUTCOME_REGRESSION,
                             gate_judge(&exact, real[BASE], real[NEW]) == OUTCOME_REGRESSION);
    }
}

struct run {
    const char *syscall;
    uint64_t calls;
    uint64_t bytes;
    struct health health;
};

struct summed_run {
    struct store store;
    struct summary summary;
    struct sites sites;
};

static struct side side_of(struct summed_run *summed, struct run *run, const struct diff_job *job)
{
    store_init(&summed->store);
    sites_init(&summed->sites, &summed->store, (struct naming){0},
               &summed->summary.has_first_version);
    summary_init(&summed->summary, &summed->store, &run->health, job->selection, job->filter, 0);
    struct collector collector;
    collector_init(&collector, &summed->summary);
    struct sink sink = collector_sink(&collector);
    sink.declare(sink.context, SLICE("raw_syscalls:sys_enter"));
    struct sum sum = {.kind = syscall_named(slice_of(run->syscall)),
                      .type = store_add_event_type(&summed->store, slice_of(run->syscall))};
    sum_set(&sum, WEIGHT_CALLS, known_if(true, (int64_t)run->calls));
    sum_set(&sum, WEIGHT_BYTES, known_if(run->bytes, (int64_t)run->bytes));
    sum_set(&sum, WEIGHT_ERRORS, known_if(true, 0));
    sink.take_sum(sink.context, &sum);
    sink.end_input(sink.context);
    return (struct side){"run", &summed->summary, &summed->sites};
}

/* A letter for each of read bytes, read calls, write bytes, write calls, syncs, opens and metadata.
 */
static void assert_outcomes(struct run base, struct run new, const char *expected)
{
    struct error error;
    struct selection selection = {.shows_all_weights = true};
    struct filter filter = {0};
    assert_true(selection_finish(&selection, NULL, &error));
    struct diff_job job = {
        .selection = &selection, .filter = &filter, .folder = "", .limits = default_limits()};
    struct summed_run summed[SIDE_COUNT];
    job.sides[BASE] = side_of(&summed[BASE], &base, &job);
    job.sides[NEW] = side_of(&summed[NEW], &new, &job);

    struct notes notes = {0};
    struct comparison comparison;
    assert_true(comparison_init(&comparison, &job, 1, &notes, &error));
    char letters[MAX_GATES + 1] = "";
    for (size_t i = 0; i < comparison.gates.count; i++)
        letters[i] = (char[]){[OUTCOME_IMPROVED] = '-',
                              [OUTCOME_PASS] = '=',
                              [OUTCOME_INCONCLUSIVE] = '?',
                              [OUTCOME_REGRESSION] = '+'}[comparison.gates.all[i].outcome];
    assert_string_equal(letters, expected);

    comparison_deinit(&comparison);
    notes_deinit(&notes);
    filter_deinit(&filter);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        summary_deinit(&summed[side].summary);
        sites_deinit(&summed[side].sites);
        store_deinit(&summed[side].store);
    }
}

#define RUN(syscall, calls, bytes, ...) ((struct run){syscall, calls, bytes, {__VA_ARGS__}})

static void each_family_has_its_own_gates_and_floors(void **state)
{
    (void)state;
    assert_outcomes(RUN("read", 1, 1, 0), RUN("read", 101, 16385, 0), "=======");
    assert_outcomes(RUN("read", 1, 1, 0), RUN("read", 102, 16386, 0), "++=====");
    assert_outcomes(RUN("read", 500, 99999, 0), RUN("write", 500, 99999, 0), "--++===");
    assert_outcomes(RUN("fsync", 1, 0, 0), RUN("fsync", 12, 0, 0), "====+==");
    assert_outcomes(RUN("splice", 1, 1, 0), RUN("splice", 1, 99999, 0), "+=+====");
    assert_outcomes(RUN("openat", 1, 0, 0), RUN("openat", 102, 0, 0), "=====+=");
    assert_outcomes(RUN("statx", 1, 0, 0), RUN("rename", 102, 0, 0), "======+");
}

static void what_is_missing_leaves_a_gate_open(void **state)
{
    (void)state;
    assert_outcomes(RUN("read", 9, 9, 0), RUN("read", 9, 9, .events = 999, .lost_events = 10),
                    "=======");
    assert_outcomes(RUN("read", 9, 9, 0), RUN("read", 9, 9, .lost_events = 10), "???????");
    assert_outcomes(RUN("read", 9, 9, 0), RUN("read", 9, 9, .events = 999, .lost_events = 101),
                    "=?=????");
    assert_outcomes(RUN("read", 9, 9, 0), RUN("read", 9, 9, .unreadable = 1), "???????");
    assert_outcomes(RUN("read", 9, 9, .open_ends = 1), RUN("read", 500, 500, 0), "=?=====");
    assert_outcomes(RUN("read", 500, 99999, 0), RUN("read", 9, 9, .unseen.has_mapped = true),
                    "???\?===");
    assert_outcomes(RUN("read", 9, 9, .unreadable = 1), RUN("read", 9, 9, 0), "???????");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(growth_must_be_over_both_the_threshold_and_the_floor),
        cmocka_unit_test(a_verdict_holds_whatever_was_lost),
        cmocka_unit_test(each_family_has_its_own_gates_and_floors),
        cmocka_unit_test(what_is_missing_leaves_a_gate_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
