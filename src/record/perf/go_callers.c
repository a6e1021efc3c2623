#include "record/perf/go_callers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "stack/binary/go_symbols.h"
#include "util/file.h"

static bool is_go_program(const char *path)
{
    int fd = open_regular_file(path);
    if (fd < 0)
        return false;
    struct elf_file *file = elf_file_open(fd);
    close(fd);
    bool is_go = file && is_go_binary(file);
    elf_file_close(file);
    return is_go;
}

/* As execvp finds it. */
static void find_command(const char *command, struct buffer *path)
{
    const char *search = strchr(command, '/') ? NULL : getenv("PATH");
    for (struct slice folders = slice_of(search ? search : ""); folders.size;) {
        buffer_set(path, slice_split(&folders, ":"));
        buffer_printf(path, "/%s", command);
        if (access(buffer_string(path), X_OK) == 0)
            return;
    }
    buffer_set(path, slice_of(command));
}

static bool records_go(const struct record_job *job)
{
    struct buffer path = {0};
    if (job->command)
        find_command(job->command[0], &path);
    bool is_go = is_go_program(buffer_string(&path));
    const struct attachment *attached = &job->target->attached;
    for (size_t i = 0; i < attached->count && !is_go; i++) {
        path.size = 0;
        buffer_printf(&path, "/proc/%" PRId32 "/exe", attached->all[i].pid);
        is_go = is_go_program(buffer_string(&path));
    }
    buffer_deinit(&path);
    return is_go;
}

void ask_for_go_callers(const struct record_job *job, struct event_list *events)
{
    if (!records_go(job))
        return;
    for (size_t i = 0; i < events->count; i++) {
        struct perf_event_attr *attr = &events->events[i].attr;
        if (attr->sample_stack_user) {
            attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
            attr->exclude_callchain_kernel = 1;
        }
    }
}
