/*
 * Reads and writes awkward data. The printable buffers come first, since perf prints none raw
 * after an unprintable one.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "ledger.h"

static int sink;
static int zeros;
static char page[4096];

#define WRITE(data, size) enter(__func__, "write", size, write(sink, data, size))
#define WRITE_TEXT(text) WRITE(text, strlen(text))

SITE write_lines(void)
{
    for (int i = 0; i < 20; i++)
        WRITE_TEXT("a line\n");
    WRITE_TEXT("two\n\nparagraphs\r\n\n");
    WRITE_TEXT("");
    WRITE_TEXT("12345678");
}

SITE write_lookalikes(void)
{
    WRITE_TEXT("at:\n\t            beef ghost+0x1 (/x)\n");
    WRITE_TEXT("at:\n\t            beef ghost+0x1 (/x)");
    WRITE_TEXT("\nghost 1 [000] 1.000000: syscalls:sys_enter_write: count: 0x99\n");
    WRITE_TEXT("Warning:\nProcessed 1 events and lost 1 chunks!\n");
    WRITE_TEXT(" count=999 __buf_val=");
}

/* Some of these sizes make the captured length end exactly where a real frame's line does. */
SITE write_text_with_nul(void)
{
    memcpy(page, "one\ntwo\n", sizeof "one\ntwo\n");
    for (size_t size = 1; size < 80; size++)
        WRITE(page, size);
    for (size_t length = 0; length < 8; length++) {
        memset(page, 0, sizeof page);
        memset(page, 'z', length);
        for (size_t size = 40; size < 70; size++)
            WRITE(page, size);
    }
}

SITE write_binary(void)
{
    memset(page, 0xfe, sizeof page);
    WRITE(page, sizeof page);
    WRITE(page, 1);
    WRITE_TEXT("text again\n");
}

SITE write_at_offsets(void)
{
    for (off_t offset = 0; offset < 5; offset++)
        enter(__func__, "pwrite64", 4, pwrite(sink, "hey\n", 4, offset));
}

SITE read_growing(void)
{
    for (size_t size = 1; size <= sizeof page; size *= 2)
        enter(__func__, "read", size, read(zeros, page, size));
    enter(__func__, "pread64", 77, pread(zeros, page, 77, 5));
}

SITE read_under_odd_names(void)
{
    static const char *const names[] = {"pool 7 12", "1 [000] 1.0:", "#hash",
                                        "",          "a\nb",         "\tab cd"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        prctl(PR_SET_NAME, names[i]);
        enter(__func__, "read", 10 + i, read(zeros, page, 10 + i));
    }
    prctl(PR_SET_NAME, "asker");
}

int main(void)
{
    static char ledger[1 << 16];
    setvbuf(stdout, ledger, _IOFBF, sizeof ledger);
    sink = open("/dev/null", O_WRONLY);
    zeros = open("/dev/zero", O_RDONLY);

    write_lines();
    write_lookalikes();
    write_text_with_nul();
    write_binary();
    write_at_offsets();
    read_growing();
    read_under_odd_names();
    return 0;
}
