/* Tracepoint fields of the kinds that the tests cannot make a kernel record. */
#include "support.h"

#include "formats/database/stored_fields.h"
#include "input/perfdata/tracepoint.h"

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

static bool add_line(void *context, const struct field *field)
{
    buffer_add(context, field->name);
    buffer_add_char(context, '=');
    add_field_as_json(context, field);
    buffer_add_char(context, ' ');
    return true;
}

static void arrays_and_odd_texts_survive_being_stored(void **state)
{
    (void)state;
    struct tracepoints tracepoints;
    tracepoints_init(&tracepoints);
    const struct tracepoint *tracepoint = tracepoints_add(
        &tracepoints, SLICE("demo"),
        SLICE("name: send\nID: 8\nformat:\n"
              "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
              "\tfield:__u8 address[4];\toffset:2;\tsize:4;\tsigned:0;\n"
              "\tfield:short steps[2];\toffset:6;\tsize:4;\tsigned:1;\n"
              "\tfield:__data_loc u64[] pages;\toffset:10;\tsize:4;\tsigned:0;\n"
              "\tfield:char who[4];\toffset:14;\tsize:4;\tsigned:0;\n\n"));
    struct payload payload =
        tracepoint_payload(tracepoint, SLICE("\10\0\177\0\0\1\376\377\5\0\22\0\10\0\"\n\377\\"
                                             "\377\377\377\377\377\377\377\377"));
    struct buffer stored = {0};
    add_fields_as_json(&stored, &payload);
    assert_slice_equal(buffer_slice(&stored),
                       "{\"address\":[127,0,0,1],\"steps\":[-2,5],\"pages\":[18446744073709551615],"
                       "\"who\":\"\\u0022\\u000a\xef\xbf\xbd\\u005c\"}");

    struct buffer again = {0};
    payload = stored_payload(buffer_slice(&stored));
    walk_shown_fields(&payload, add_line, &again);
    assert_slice_equal(buffer_slice(&again),
                       "address=[127,0,0,1] steps=[-2,5] pages=[18446744073709551615] "
                       "who=\"\\u0022\\u000a\xef\xbf\xbd\\u005c\" ");
    buffer_deinit(&stored);
    buffer_deinit(&again);
    tracepoints_deinit(&tracepoints);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_come_from_the_format),
        cmocka_unit_test(arrays_and_odd_texts_survive_being_stored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
