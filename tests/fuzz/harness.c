#include "harness.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/commands.h"
#include "util/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz((struct slice){(const char *)data, size});
    return 0;
}

char *file_holding(struct slice contents)
{
    static int fd = -1;
    static char path[32];
    if (fd < 0)
        fd = memfd_create("input", 0);
    REQUIRE(ftruncate(fd, 0) == 0 && write_all_at(fd, contents, 0));
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

enum {
    MAX_OWN_WORDS = 5
};

static const struct {
    enum command command;
    command_runner *run;
    char *words[MAX_OWN_WORDS];
} uses[] = {
    {COMMAND_COLLAPSE, run_collapse, {"--by=comm,pid,fd,file,stack", "--lines", "--all"}},
    {COMMAND_COLLAPSE, run_collapse, {"sys_enter_read", "sys_enter_write", "--format=classic"}},
    {COMMAND_REPORT, run_report, {"--format=text"}},
    {COMMAND_REPORT, run_report, {"--format=json", "--focus=a", "--file=*"}},
    {COMMAND_FLAME, run_flame, {"--format=html"}},
    {COMMAND_FLAME, run_flame, {"--format=svg"}},
    {COMMAND_DIFF, run_diff, {"--per-site", "testdata/baselines/version-1.json"}},
    {COMMAND_EXPORT, run_export, {"--format=baseline"}},
    {COMMAND_EXPORT, run_export, {"--format=pprof"}},
    {COMMAND_EXPORT, run_export, {"--format=nflxprofile"}},
    {COMMAND_EXPORT, run_export, {"--format=parquet", "--stacks=inline"}},
};

void run_some_command(size_t choice, char *path, char *symfs)
{
    choice %= COUNT_OF(uses);
    char *words[MAX_OWN_WORDS + 8] = {"fuzz", "-j1", "-o/dev/null", "--symfs", symfs};
    int count = 0;
    while (words[count])
        count++;
    for (char *const *word = uses[choice].words; *word; word++)
        words[count++] = *word;
    words[count++] = path;

    struct options options;
    struct error error;
    REQUIRE(options_parse(&options, uses[choice].command, count, words, &error));
    options.arguments = words;
    enum exit_status status = uses[choice].run(&options);
    REQUIRE(status >= STATUS_DONE && status <= STATUS_INCOMPLETE);
    options_deinit(&options);
}
