/* What a sample carries beyond its stack, which folded output does not show. */
#include "support.h"

#include "source/perfdata/decoder.h"

struct kept {
    struct event event;
    struct branch branches[2];
};

static void keep(void *context, const struct event *event)
{
    struct kept *kept = context;
    kept->event = *event;
    assert_int_equal(event->branches.size, sizeof kept->branches);
    memcpy(kept->branches, event->branches.data, sizeof kept->branches);
}

static void a_sample_keeps_ip_mode_period_and_branches(void **state)
{
    (void)state;
    struct store store;
    store_init(&store);
    struct health health = {0};
    struct kept kept = {0};
    struct reading reading = {
        .store = &store, .health = &health, .sink = {.take = keep, .context = &kept}};
    struct decoder decoder;
    decoder_init(&decoder, &reading);

    struct perf_event_attr attr = {
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_BRANCH_STACK,
        .branch_sample_type = BRANCH_HARDWARE_INDEX,
    };
    event_list_add(&decoder.events, KEY_OF(attr), SLICE(""));
    const uint64_t body[] = {0xabc, 77, 2, 9, 0x10, 0x20, 1, 0x30, 0x40, 2};
    struct record record = {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_GUEST_KERNEL, 8 + sizeof body,
                            KEY_OF(body)};
    assert_null(decoder_take(&decoder, &record));

    assert_int_equal(kept.event.ip, 0xabc);
    assert_int_equal(kept.event.period, 77);
    assert_int_equal(kept.event.mode, CPU_MODE_GUEST_KERNEL);
    assert_memory_equal(kept.branches, &body[4], sizeof kept.branches);

    decoder_deinit(&decoder);
    store_deinit(&store);
}

static void fields_come_from_the_format(void **state)
{
    (void)state;
    struct tracepoints tracepoints;
    tracepoints_init(&tracepoints);
    const struct tracepoint *tracepoint = tracepoints_add(
        &tracepoints, SLICE("demo"),
        SLICE("name: step\nID: 7\nformat:\n"
              "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
              "\tfield:short delta;\toffset:2;\tsize:2;\tsigned:1;\n"
              "\tfield:char who[4];\toffset:4;\tsize:4;\tsigned:0;\n"
              "\tfield:__data_loc char[] path;\toffset:8;\tsize:4;\tsigned:0;\n"
              "\tfield:__data_loc char[] __buf_val;\toffset:8;\tsize:4;\tsigned:0;\n\n"
              "print fmt: \"%s\", __no_such_function(REC->delta)\n"));
    assert_ptr_equal(tracepoints_find(&tracepoints, 7), tracepoint);
    assert_slice_equal(tracepoint->name, "demo:step");

    struct payload payload =
        tracepoint_payload(tracepoint, SLICE("\7\0\xfe\xffkiln\x0c\0\3\0/a\0"));
    struct field field;
    assert_true(payload_field(&payload, "delta", &field));
    assert_int_equal((int64_t)field.number, -2);
    assert_true(payload_field(&payload, "who", &field));
    assert_slice_equal(field.text, "kiln");
    assert_true(payload_field(&payload, "path", &field));
    assert_slice_equal(field.text, "/a");
    assert_false(payload_field(&payload, "__buf_val", &field));
    tracepoints_deinit(&tracepoints);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_keeps_ip_mode_period_and_branches),
        cmocka_unit_test(fields_come_from_the_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
