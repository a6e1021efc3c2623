#include "record/facts.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <time.h>

#include "record/backend.h"
#include "record/procfs.h"
#include "util/shell.h"

static void add_command_line(struct buffer *line, const struct record_job *job)
{
    for (char *const *word = job->command; word && *word; word++)
        add_shell_word(line, slice_of(*word));
    struct buffer words = {0};
    if (!job->command)
        procfs_read(procfs_live_thread(job->target->pid).tid, "cmdline", &words);
    for (struct byte_cursor in = bytes_of(buffer_slice(&words)); in.rest.size;)
        add_shell_word(line, bytes_string(&in));
    buffer_deinit(&words);
}

static void describe(const struct record_job *job, const char *name, const char *value)
{
    job->sink.describe(job->sink.context, slice_of(name), slice_of(value));
}

void describe_recording(const struct record_job *job)
{
    struct buffer text = {0};
    add_command_line(&text, job);
    describe(job, "command", buffer_string(&text));
    text.size = 0;
    buffer_printf(&text, "%d", job->target->pid);
    describe(job, job->command ? "pid" : "attached_pid", buffer_string(&text));
    const struct attachment *attached = &job->target->attached;
    for (size_t i = 1; i < attached->named_count; i++)
        buffer_printf(&text, ",%d", attached->all[i].pid);
    if (attached->named_count > 1)
        describe(job, "attached_pids", buffer_string(&text));
    if (procfs_is_ours()) {
        procfs_name_descriptor(procfs_live_thread(job->target->pid), AT_FDCWD, &text);
        describe(job, "folder", buffer_string(&text));
    }
    buffer_deinit(&text);

    char date[sizeof "2000-01-01T00:00:00Z"];
    struct tm parts;
    if (gmtime_r(&(time_t){time(NULL)}, &parts) && strftime(date, sizeof date, "%FT%TZ", &parts))
        describe(job, "started", date);
    struct utsname system;
    if (uname(&system) == 0) {
        describe(job, "host", system.nodename);
        describe(job, "kernel", system.release);
        describe(job, "arch", system.machine);
    }
    describe(job, "backend", job->settings.backend->name);
    describe(job, "recorder", "syscollapse " SYSCOLLAPSE_VERSION);
}
