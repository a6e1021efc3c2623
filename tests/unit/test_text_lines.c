#include "support.h"

#include <inttypes.h>

#include "input/text/frame_line.h"
#include "input/text/header.h"
#include "input/text/payload.h"
#include "util/buffer.h"

static void add_id(struct buffer *out, int32_t id)
{
    if (id != UNKNOWN_ID)
        buffer_printf(out, "%" PRId32, id);
    buffer_add_char(out, '|');
}

static void headers_of_every_layout(void **state)
{
    (void)state;
    /* The parts are comm|pid|tid|cpu|time|period|event. */
    static const char *const cases[][2] = {
        {"kiln  4100 [001]   812.100017: a:b_c: x", "kiln||4100|1|812100017000|1|a:b_c"},
        {"kiln  4100/4101  [001]   1.000000001:          7 a:b_c: x",
         "kiln|4100|4101|1|1000000001|7|a:b_c"},
        {"1 [000] 1.0:  4100 [001]     2.000000: a:b_c: x",
         "1 [000] 1.0:||4100|1|2000000000|1|a:b_c"},
        {"a: b: [3]  4100 [001]     2.000000: a:b_c: x", "a: b: [3]||4100|1|2000000000|1|a:b_c"},
        {"a 1 1.0: b: c  4100     2.000000: cycles:P: ",
         "a 1 1.0: b: c||4100||2000000000|1|cycles:P"},
        {"#hash  4100 [001]     2.000000: a:b_c: x", "#hash||4100|1|2000000000|1|a:b_c"},
        {":-1    -1 [000]     2.000000: a:b_c: x", ":-1||-1|0|2000000000|1|a:b_c"},
        {"kiln 4194303 [001] U     2026-12-25 05:11:44.416168     2.000000: a:b_c: x",
         "kiln||4194303|1|2000000000|1|a:b_c"},
        {"    kiln  4100   1     2.000000: a:b_c: x", "kiln||4100|1|2000000000|1|a:b_c"},
        {"    kiln  4100/4101    1     2.000000: a:b_c: x", "kiln|4100|4101|1|2000000000|1|a:b_c"},
        {"pool 7 12  4100     2.000000:     250000 cpu-clock/freq=200/: ",
         "pool 7 12||4100||2000000000|250000|cpu-clock/freq=200/"},
        {"1 [000] 1.0:  4100 a:b_c: x", "1 [000] 1.0:||4100|||1|a:b_c"},
        {"pool 7  4100 cycles: ", "pool 7||4100|||1|cycles"},
        {"kiln  4100     250000 cycles: ", "kiln||4100|||250000|cycles"},
        {"kiln    syscalls:sys_enter_read: fd: 0x3", "kiln|||||1|syscalls:sys_enter_read"},
        {"  2.000000: cycles: ", "||||2000000000|1|cycles"},
        {"kiln  4100     2.000000:     250000 ", "kiln||4100||2000000000|250000|"},
        {"VM:   12 VCPU:003 kiln  4100 [001]     2.000000: a:b_c: x",
         "kiln||4100|1|2000000000|1|a:b_c"},
        {"a thread with a long name\t12/13 [002] 2.000000: 9 cpu-cycles:",
         "a thread with a long name|12|13|2|2000000000|9|cpu-cycles"},
    };
    struct buffer parts = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct header header;
        assert_true(header_parse(slice_of(cases[i][0]), &header));
        buffer_set(&parts, header.comm);
        buffer_add_char(&parts, '|');
        add_id(&parts, header.pid);
        add_id(&parts, header.tid);
        add_id(&parts, header.cpu);
        if (header.time != UNKNOWN_TIME)
            buffer_add_decimal(&parts, header.time);
        buffer_printf(&parts, "|%" PRIu64 "|", header.period);
        buffer_add(&parts, header.event);
        assert_slice_equal(buffer_slice(&parts), cases[i][1]);
    }
    buffer_deinit(&parts);
}

static void frames_of_every_layout(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"\t            1a2b load+0x2c (/tmp/my app (v2)/w)", "load", "/tmp/my app (v2)/w"},
        {"\t            1a2b load (/tmp/a :)/w)", "load", "/tmp/a :)/w"},
        {"\t            1a2b load (/lib/x.so+0x1234)", "load", "/lib/x.so"},
        {"\t            1a2b f(int (*)(int)) ([JIT app cache])", "f(int (*)(int))",
         "[JIT app cache]"},
        {"\t            1a2b JS:~a;b (c) /n.js:1:146+0x1 (/tmp/perf-1.map)",
         "JS:~a;b (c) /n.js:1:146", "/tmp/perf-1.map"},
        {"\t            1a2b F::operator()", "F::operator()", ""},
        {"\t            1a2b function<void (int)>::operator()", "function<void (int)>::operator()",
         ""},
        {"\t            1a2b tpl<void (*)(int)>+0x1 (inlined)", "tpl<void (*)(int)>", ""},
        {"\t               0 [unknown] ([unknown])", "", ""},
        {"\t            1a2b (libz.so)", "", "libz.so"},
        {"\t            1a2b", "", ""},
        {"    1a2b load", "load", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(is_frame_line(slice_of(cases[i][0])));
        struct frame_line frame = frame_line_parse(slice_of(cases[i][0]));
        assert_slice_equal(frame.symbol, cases[i][1]);
        assert_slice_equal(frame.binary, cases[i][2]);
    }
    assert_false(is_frame_line(SLICE("add some prose")));
    assert_false(is_frame_line(SLICE("dd 29776 666709.771979:   10101010 cpu-clock: ")));
    assert_false(is_frame_line(SLICE("\tab cd  5605 [001]   273.078108: a:b_c: x (y)")));
}

static bool describe_field(void *out, const struct field *field)
{
    buffer_add(out, field->name);
    if (field->has_number)
        buffer_printf(out, "=%" PRId64, (int64_t)field->number);
    if (field->has_text)
        buffer_printf(out, "<%.*s>", (int)field->text.size, field->text.data);
    buffer_add_char(out, ' ');
    return true;
}

static void fields_by_name(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"syscalls:sys_enter_pread64",
         "fd: 0x00000003, buf: 0x10, count: 0x00000310, pos: 0x00000040",
         "fd=3 buf=16 count=784 pos=64 "},
        {"syscalls:sys_enter_write",
         "fd: 0x00000001, buf: 0x10 ({0x6f} \"\"), count: 0x99\"), count: 0x00000003",
         "fd=1 buf=16 count=3 "},
        {"syscalls:sys_enter_write", "[FAILED TO PARSE] __syscall_nr=1 fd=1 buf=0x10 count=30",
         "__syscall_nr=1 fd=1 buf=16 count=30 "},
        {"syscalls:sys_enter_openat",
         "dfd: 0x5, filename: 0x10 \"/a \"b\", c: d\", flags: O_RDWR|O_CLOEXEC",
         "dfd=5 filename=16</a \"b\", c: d> flags=524290<O_RDWR|O_CLOEXEC> "},
        {"syscalls:sys_enter_rename", "oldname: 0x10 \"a\", newname: 0x20 \"b\"",
         "oldname=16<a> newname=32<b> "},
        {"syscalls:sys_exit_read", "0xfffffffffffffff7", "ret=-9 "},
        {"sched:sched_switch", "prev_comm=pool 7 prev_prio=-1 prev_state=D ==> next_pid=0",
         "prev_comm<pool 7> prev_prio=-1 prev_state<D> next_pid=0 "},
    };
    struct buffer fields = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct payload payload =
            text_payload(slice_of(cases[i][1]), syscall_event_of(slice_of(cases[i][0])));
        fields.size = 0;
        payload.walk(&payload, describe_field, &fields);
        assert_slice_equal(buffer_slice(&fields), cases[i][2]);
    }
    buffer_deinit(&fields);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(headers_of_every_layout),
        cmocka_unit_test(frames_of_every_layout),
        cmocka_unit_test(fields_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
