/* Seeded properties: what is read depends on neither the buffer size nor the thread count. */
#include "support.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "input/encoding.h"
#include "input/text/text.h"

enum {
    CAPTURE = 63,
    SAMPLES = 120
};

static const size_t chunk_sizes[] = {1, 7, 64, 333, 1000, 4096, 1 << 20};

struct transcript {
    struct store store;
    struct buffer text;
};

static void transcribe_side_band(void *context, const struct side_band *side_band)
{
    buffer_printf(&((struct transcript *)context)->text, "kind %d\n", side_band->kind);
}

static void transcribe(void *context, const struct sample *sample)
{
    struct transcript *transcript = context;
    const struct store *store = &transcript->store;
    buffer_printf(&transcript->text, "%s %" PRId32 " %" PRIu64,
                  store_string(store, sample->origin.comm).data, sample->origin.tid,
                  sample->arg_count > 2 ? sample->args[2] : 0);
    struct stored_stack stack = store_stack(store, sample->origin.stack);
    for (size_t i = 0; i < stack.depth; i++)
        buffer_printf(&transcript->text, " %s",
                      store_string(store, store_frame(store, stack_frame(stack, i))->symbol).data);
    buffer_add_char(&transcript->text, '\n');
}

/* One line for each event, then whatever health has to say. The caller frees it. */
static struct buffer read_text(struct slice text, size_t chunk_size, unsigned threads)
{
    /* A file is parsed in place, and a pipe is copied. */
    int ends[2];
    if (threads % 2)
        ends[0] = dup(ends[1] = memfd_create("text", 0));
    else
        assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    assert_int_equal(write(ends[1], text.data, text.size), text.size);
    int fd = ends[0];

    int saved_input = dup(STDIN_FILENO);
    close(ends[1]);
    lseek(fd, 0, SEEK_SET);
    dup2(fd, STDIN_FILENO);

    struct transcript transcript = {0};
    store_init(&transcript.store);
    struct health health = {0};
    struct reading reading = {
        .name = "text",
        .store = &transcript.store,
        .health = &health,
        .samples = {transcribe, transcribe_side_band, &transcript},
        .threads = threads,
        .chunk_size = chunk_size,
    };
    struct error error;
    struct stream *stream = plain_text_wrap(file_stream_create("-", reading.progress, &error));
    if (!text_read(stream, &reading, &error))
        buffer_printf(&transcript.text, "%s\n", error.message);
    stream_destroy(stream);
    for (size_t i = 0; i < health.unreadable; i++)
        buffer_printf(&transcript.text, "%s\n",
                      i < HEALTH_MAX_EXAMPLES ? health.examples[i].message : "");
    if (health.open_ends || health.unsure_leaves)
        buffer_printf(&transcript.text, "%" PRIu64 " open, %" PRIu64 " unsure\n", health.open_ends,
                      health.unsure_leaves);
    store_deinit(&transcript.store);
    dup2(saved_input, STDIN_FILENO);
    close(saved_input);
    close(fd);
    return transcript.text;
}

static void add_written_data(uint64_t *seed, struct buffer *data)
{
    static const char *const pieces[] = {
        "\n",
        "\n",
        "\n\n",
        "ok",
        "\r\n",
        " count=9 ",
        "\n\t            beef ghost+0x1 (/x)",
        "\nz 1 [000] 1.000000: syscalls:sys_exit_write: 0x9",
        "Warning:",
        ", count: 0x99",
        "\t",
        "\"",
    };
    for (uint64_t count = random_below(seed, 6); count; count--)
        buffer_printf(data, "%s", pieces[random_below(seed, COUNT_OF(pieces))]);
}

static size_t add_write_payload(uint64_t *seed, struct buffer *text)
{
    struct buffer data = {0};
    add_written_data(seed, &data);
    size_t count = data.size;
    struct slice captured = slice_first(buffer_slice(&data), CAPTURE);

    uint64_t form = random_below(seed, 6);
    if (form < 4) {
        buffer_printf(text,
                      "[FAILED TO PARSE] __syscall_nr=1 fd=1 buf=0x10 count=%zu __buf_val=", count);
        if (form || count == 0) {
            buffer_add(text, captured);
        } else {
            for (size_t i = 0; i < captured.size; i++)
                buffer_printf(text, "%s%02x", i ? ", " : "ARRAY[", captured.data[i]);
            buffer_add_char(text, ']');
        }
    } else {
        buffer_printf(text, "fd: 0x00000001, buf: 0x10%s", form == 4 ? " ({0x1} \"" : "");
        for (size_t i = 0; form == 4 && i < captured.size; i++)
            buffer_printf(text, captured.data[i] == '\n' ? "\\n" : "%c", captured.data[i]);
        buffer_printf(text, "%s, count: 0x%08zx", form == 4 ? "\")" : "", count);
    }
    buffer_deinit(&data);
    return count;
}

/* Appends a sample as perf would print it, and the line that its transcript must have. */
static void add_sample(uint64_t seed, struct buffer *text, struct buffer *expected)
{
    static const char *const comms[] = {"kiln", "pool 7 12", "1 [000] 1.0:", "#x", "",
                                        "a\nb", "dd"};
    uint64_t thread = random_below(&seed, COUNT_OF(comms));
    bool has_stack = random_below(&seed, 8);
    buffer_printf(text, "%*s %5" PRIu64 " [001]   812.%06" PRIu64 ": syscalls:sys_enter_write: ",
                  has_stack ? 0 : 16, comms[thread], 4100 + thread, random_below(&seed, 1000));
    size_t count = add_write_payload(&seed, text);
    buffer_add_char(text, '\n');
    buffer_printf(expected, "%s %" PRIu64 " %zu", comms[thread], 4100 + thread, count);

    if (has_stack) {
        buffer_printf(text, "\t%16x write+0x10 (/usr/lib/libc.so.6)\n", 0xf8350);
        buffer_printf(expected, " write");
        for (uint64_t depth = random_below(&seed, 4); depth; depth--) {
            uint64_t function = random_below(&seed, 3);
            buffer_printf(text, "\t%16" PRIx64 " f%" PRIu64 "+0x1 (/opt/kiln)\n", function,
                          function);
            buffer_printf(expected, " f%" PRIu64, function);
        }
        buffer_add_char(text, '\n');
    }
    buffer_add_char(expected, '\n');
}

static void assert_read_as(struct slice text, struct buffer *expected, uint64_t *seed)
{
    for (int round = 0; round < 3; round++) {
        size_t chunk_size = chunk_sizes[random_below(seed, COUNT_OF(chunk_sizes))];
        unsigned threads = 1 + (unsigned)random_below(seed, chunk_size < 64 ? 2 : 4);
        struct buffer actual = read_text(text, chunk_size, threads);
        assert_slice_equal(buffer_slice(&actual), buffer_string(expected));
        buffer_deinit(&actual);
    }
}

static void generated_samples_are_read_exactly_in_any_order(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 30; round++) {
        uint64_t seed = round << 32;
        struct buffer text = {0};
        struct buffer expected = {0};
        /* Each round draws from the same samples, in its own order. */
        for (int i = 0; i < SAMPLES; i++)
            add_sample(random_below(&seed, 2000) << 16, &text, &expected);
        assert_read_as(buffer_slice(&text), &expected, &seed);
        buffer_deinit(&text);
        buffer_deinit(&expected);
    }
}

static void damaged_text_reads_the_same_under_any_split(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < 60; round++) {
        uint64_t seed = round << 40;
        struct buffer text = {0};
        struct buffer unused = {0};
        for (int i = 0; i < SAMPLES / 4; i++)
            add_sample(random_below(&seed, UINT32_MAX) << 16, &text, &unused);
        for (int i = 0; i < 20; i++)
            text.data[random_below(&seed, text.size)] = "\n\t :x(0\r"[random_below(&seed, 9)];
        text.size -= random_below(&seed, 200);

        struct buffer whole = read_text(buffer_slice(&text), 1 << 20, 1);
        assert_read_as(buffer_slice(&text), &whole, &seed);
        buffer_deinit(&text);
        buffer_deinit(&unused);
        buffer_deinit(&whole);
    }
}

static void a_warning_can_land_at_any_byte(void **state)
{
    (void)state;
    struct slice sample = SLICE("kiln  4100 [001]   812.100187: syscalls:sys_enter_read: fd: "
                                "0x00000003, buf: 0x10, count: 0x00000108\n"
                                "\t           f82ad read+0xd (/usr/lib/libc.so.6)\n"
                                "\t            11f0 main+0x51 (/opt/kiln/kiln)\n\n");
    static const char *const warnings[] = {
        "Warning:\n2 out of order events recorded.\n",
        ("Warning:\nProcessed 9 events and lost 2 chunks!\n\nCheck IO/CPU overload!\n\n"
         "Warning:\nProcessed 9 samples and lost 12.50%!\n\n"),
        "  [syscalls:sys_enter_write] function __print_dynamic_array not defined\n",
        "addr2line: DWARF error: section .debug_info is larger than its filesize!\n",
    };
    struct buffer expected = {0};
    buffer_printf(&expected,
                  "kiln 4100 264 read main\nkiln 4100 264 read main\nkiln 4100 264 read main\n");
    uint64_t seed = 3;
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(warnings) * sample.size; i++) {
        buffer_set(&text, sample);
        buffer_add(&text, slice_first(sample, i % sample.size));
        buffer_add(&text, slice_of(warnings[i / sample.size]));
        buffer_add(&text, slice_after(sample, i % sample.size));
        buffer_add(&text, sample);
        assert_read_as(buffer_slice(&text), &expected, &seed);
    }
    buffer_deinit(&text);
    buffer_deinit(&expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generated_samples_are_read_exactly_in_any_order),
        cmocka_unit_test(damaged_text_reads_the_same_under_any_split),
        cmocka_unit_test(a_warning_can_land_at_any_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
