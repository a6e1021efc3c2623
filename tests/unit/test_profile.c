#include "support.h"

#include <sys/syscall.h>

#include "analysis/collector.h"
#include "process/pairing.h"

static void take(struct pairing *pairing, struct store *store, const char *name, uint64_t value)
{
    struct sample sample = {.type = store_add_event_type(store, slice_of(name)), .arg_count = 3};
    sample.syscall = sample.type->role.syscall;
    sample.args[sample.type->role.phase == SYSCALL_ENTRY ? 2 : 0] = value;
    pairing_sink(pairing).take_sample(pairing, &sample);
}

static void each_syscall_has_a_histogram_of_the_sizes_moved(void **state)
{
    (void)state;
    struct store store;
    struct health health = {0};
    struct selection selection = {0};
    struct filter filter = {0};
    struct summary summary;
    struct sizes sizes;
    struct collector collector;
    struct pairing pairing;
    struct error error;
    store_init(&store);
    assert_true(selection_finish(&selection, NULL, &error));
    summary_init(&summary, &store, &health, &selection, &filter, 1U << PART_STACK);
    sizes_init(&sizes);
    summary.sizes = &sizes;
    collector_init(&collector, &summary);
    pairing_init(&pairing, &store, &health, collector_sink(&collector));

    const int64_t results[] = {4, 7, 8, 0, -11, 4096};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        take(&pairing, &store, "syscalls:sys_enter_read", 4096);
        take(&pairing, &store, "syscalls:sys_exit_read", (uint64_t)results[i]);
    }
    take(&pairing, &store, "syscalls:sys_enter_write", UINT64_MAX);
    pairing_finish(&pairing);

    assert_int_equal(sizes.all.count, 2);
    struct stack_sizes of_reads;
    struct stack_sizes of_writes;
    PACKED_GET(&sizes.all.records, 0, of_reads);
    PACKED_GET(&sizes.all.records, 1, of_writes);
    const uint64_t reads[SIZE_BUCKETS] = {[0] = 1, [3] = 2, [4] = 1, [13] = 1};
    for (unsigned bucket = 0; bucket < SIZE_BUCKETS; bucket++) {
        assert_int_equal(of_reads.histogram.counts[bucket], reads[bucket]);
        assert_int_equal(of_writes.histogram.counts[bucket], bucket == SIZE_BUCKETS - 1);
    }
    sizes_deinit(&sizes);
    summary_deinit(&summary);
    store_deinit(&store);
}

static void syscall_numbers_are_libcs_and_distinct(void **state)
{
    (void)state;
    assert_string_equal(syscall_numbered(host_syscall_abi(), SYS_pwritev2)->name, "pwritev2");
    assert_string_equal(syscall_numbered(host_syscall_abi(), SYS_openat)->name, "openat");
    assert_null(syscall_numbered(ABI_GENERIC, -1));
    for (enum syscall_abi abi = 0; abi < ABI_COUNT; abi++)
        for (size_t i = 0; i < syscall_count; i++)
            if (syscalls[i].numbers[abi] >= 0)
                assert_ptr_equal(syscall_numbered(abi, syscalls[i].numbers[abi]), &syscalls[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_syscall_has_a_histogram_of_the_sizes_moved),
        cmocka_unit_test(syscall_numbers_are_libcs_and_distinct),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
