#include "support.h"

#include <inttypes.h>

#include "paired.h"

/* A gap makes the entries that still wait into operations. */
static void assert_calls(struct paired *paired, const char *expected)
{
    give_side_band(paired, (struct side_band){.kind = SIDE_BAND_GAP});
    assert_slice_equal(buffer_slice(&paired->calls), expected);
}

static void each_thread_gets_its_own_exit(void **state)
{
    struct paired *paired = *state;
    give_entry(paired, "read", 3, 0, 100);
    paired->origin.tid = 2;
    give_entry(paired, "read", 3, 0, 200);
    give_exit(paired, "read", -EAGAIN);
    paired->origin.tid = 1;
    give_exit(paired, "read", 7);
    assert_calls(paired, "2 read 200 0 10;1 read 100 7 30;");
}

static void halves_that_cannot_belong_together_stay_apart(void **state)
{
    struct paired *paired = *state;
    give_entry(paired, "read", 3, 0, 1);
    give_exit(paired, "write", 1);
    give_entry(paired, "read", 3, 0, 2);
    give_exit(paired, "read", 3);
    give_entry(paired, "read", 3, 0, 4);
    give_side_band(paired, (struct side_band){.kind = SIDE_BAND_GAP});
    give_exit(paired, "read", 4);
    assert_calls(paired, "1 read 1 - -;1 write - 1 -;1 read 2 - -;1 read - 3 -;"
                         "1 read 4 - -;1 read - 4 -;");
}

static void an_exit_with_other_callers_is_of_another_call(void **state)
{
    struct paired *paired = *state;
    frame_id frames[] = {store_add_frame(&paired->store, (struct frame){.address = 1}),
                         store_add_frame(&paired->store, (struct frame){.address = 2})};
    paired->origin.stack = store_add_stack(&paired->store, (struct stack){frames, 2});
    give_entry(paired, "read", 3, 0, 8);
    frames[1] = store_add_frame(&paired->store, (struct frame){.address = 3});
    paired->origin.stack = store_add_stack(&paired->store, (struct stack){frames, 2});
    give_exit(paired, "read", 8);
    assert_calls(paired, "1 read 8 - -;1 read - 8 -;");
}

static void a_call_that_two_tracepoints_report_is_one_operation(void **state)
{
    struct paired *paired = *state;
    const struct syscall *read = syscall_named(SLICE("read"));
    give_sample(paired, "raw_syscalls:sys_enter",
                (struct sample){.syscall = read, .args = {3, 0, 9}, .arg_count = 6});
    give_entry(paired, "read", 3, 0, 9);
    give_sample(paired, "raw_syscalls:sys_exit",
                (struct sample){.syscall = read, .args = {5}, .arg_count = 1});
    give_exit(paired, "read", 5);
    assert_calls(paired, "1 read 9 5 20;");
}

static void sizes_may_come_from_memory_and_are_saturated(void **state)
{
    struct paired *paired = *state;
    give_sample(paired, "sys_enter_sendmmsg",
                (struct sample){.arg_count = 4, .hidden = 72, .has_hidden = true});
    give_sample(paired, "sys_exit_sendmmsg",
                (struct sample){.args = {2}, .arg_count = 1, .hidden = 60, .has_hidden = true});
    give_entry(paired, "sendmmsg", 3, 0, 2);
    give_exit(paired, "sendmmsg", 2);
    give_entry(paired, "read", 3, 0, UINT64_MAX);
    assert_calls(paired, "1 sendmmsg 72 60 10;1 sendmmsg - - 10;1 read 9223372036854775807 - -;");
}

static void each_sample_is_in_one_row_and_keeps_its_payload(void **state)
{
    struct paired *paired = *state;
    char payload[] = "(a)";
    give_sample(paired, "sys_enter_read",
                (struct sample){.payload.bytes = slice_of(payload), .arg_count = 3});
    payload[1] = 'b';
    give_sample(paired, "cycles", (struct sample){0});
    give_exit(paired, "read", 0);
    give_entry(paired, "close", 3, 0, 0);
    give_exit(paired, "write", 1);
    assert_slice_equal(buffer_slice(&paired->rows),
                       "cycles;+sys_enter_read(a);sys_exit_read;sys_enter_close;+sys_exit_write;");
}

static void any_interleaving_of_threads_gives_every_call_whole(void **state)
{
    enum {
        THREADS = 5
    };
    struct paired *paired = *state;
    struct {
        uint64_t size;
        uint64_t start;
    } waiting[THREADS] = {0};
    struct buffer expected = {0};
    uint64_t seed = 13;
    for (int step = 0; step < 2000; step++) {
        int32_t tid = paired->origin.tid = (int32_t)random_below(&seed, THREADS);
        if (!waiting[tid].size) {
            waiting[tid].size = 1 + random_below(&seed, 5000);
            waiting[tid].start = paired->origin.time;
            give_entry(paired, "write", 1, 0, waiting[tid].size);
            continue;
        }
        uint64_t moved = random_below(&seed, waiting[tid].size + 1);
        buffer_printf(&expected, "%" PRId32 " write %" PRIu64 " %" PRIu64 " %" PRIu64 ";", tid,
                      waiting[tid].size, moved, paired->origin.time - waiting[tid].start);
        give_exit(paired, "write", (int64_t)moved);
        waiting[tid].size = 0;
    }
    assert_slice_equal(buffer_slice(&paired->calls), buffer_string(&expected));
    buffer_deinit(&expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PAIRED_TEST(each_thread_gets_its_own_exit),
        PAIRED_TEST(halves_that_cannot_belong_together_stay_apart),
        PAIRED_TEST(an_exit_with_other_callers_is_of_another_call),
        PAIRED_TEST(a_call_that_two_tracepoints_report_is_one_operation),
        PAIRED_TEST(sizes_may_come_from_memory_and_are_saturated),
        PAIRED_TEST(each_sample_is_in_one_row_and_keeps_its_payload),
        PAIRED_TEST(any_interleaving_of_threads_gives_every_call_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
