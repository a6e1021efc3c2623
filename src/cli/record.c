/* `syscollapse record`: records a command or a process into a database. */
#include "cli/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/load.h"
#include "cli/message.h"
#include "cli/record_summary.h"
#include "formats/database/writer.h"
#include "record/choice.h"

const char record_usage[] =
    "Usage: syscollapse record [OPTION...] [--] COMMAND...\n"
    "       syscollapse record [OPTION...] -p PID[,PID...] [--children]\n"
    "Records every I/O call of a program, its threads and its children, with stacks and files.\n"
    "\n"
    "  syscollapse record -- ./app --its-option\n"
    "  syscollapse record -p 1234 --children --duration 10\n"
    "  syscollapse writes --by file,stack syscollapse.db > writes.folded\n"
    "\n"
    "It exits as the command does; or with 125 if it fails, 126 if the command cannot be run, and\n"
    "127 if that is not found.\n";

#define KEEPS_CALLS "; the recording keeps the calls so far, and is marked incomplete"

struct recorder {
    struct options *options;
    struct target target;
    struct backend_choice choice;
    struct loaded loaded;
    struct database_writer database;
};

static void begin(void *context)
{
    struct recorder *recorder = context;
    database_writer_publish(&recorder->database);
    on_out_of_memory(STATUS_RECORDER_FAILED,
                     recorder->choice.backend->host && recorder->options->recorded_command
                         ? KEEPS_CALLS "; the command cannot run without its tracer, and is killed"
                         : KEEPS_CALLS);
    const struct attachment *attached = &recorder->target.attached;
    if (attached->count == 0 || recorder->options->quiet)
        return;
    struct buffer others = {0};
    for (size_t i = 1; i < attached->named_count; i++)
        buffer_printf(&others, "also %" PRId32 "; ", attached->all[i].pid);
    size_t descendants =
        attached->count - attached->named_count - attachment_count_refused(attached);
    if (descendants)
        buffer_printf(&others, "also %s; ", human_amount(descendants, "descendant").text);
    print_message("note", "recording process %" PRId32 "; %sCtrl-C stops", recorder->target.pid,
                  buffer_string(&others));
    buffer_deinit(&others);
}

static void checkpoint(void *context)
{
    database_writer_commit(&((struct recorder *)context)->database);
}

static void replace_frame(void *context, frame_id id, frame_id named)
{
    struct recorder *recorder = context;
    tables_replace_frame(&recorder->database.tables, id, named);
    sites_replace_frame(&recorder->loaded.sites, id, named);
}

static enum exit_status status_of_process(int status)
{
    return (enum exit_status)(WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status)
                                                  : WEXITSTATUS(status));
}

static enum exit_status fail_to_record(const struct error *error)
{
    print_failure(error);
    return STATUS_RECORDER_FAILED;
}

static enum exit_status fail_to_start(const struct recorder *recorder, const struct error *error)
{
    int exec_error = recorder->target.exec_error;
    for (size_t i = 0; i < recorder->choice.refusal_count && !exec_error; i++)
        print_failure(&recorder->choice.refusals[i]);
    print_failure(error);
    if (exec_error)
        return exec_error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    return STATUS_RECORDER_FAILED;
}

static void add_status(struct buffer *list, int wait_status)
{
    buffer_printf(list, "%s%d", list->size ? "," : "", (int)status_of_process(wait_status));
}

static void describe_status(const struct sink *sink, const struct target *target)
{
    struct buffer list = {0};
    if (target->is_child && target->has_ended)
        add_status(&list, target->wait_status);
    for (size_t i = 0; i < target->attached.named_count; i++)
        if (target->attached.all[i].has_status)
            add_status(&list, target->attached.all[i].wait_status);
    if (list.size)
        sink->describe(sink->context, SLICE(FACT_EXIT_STATUS), buffer_slice(&list));
    buffer_deinit(&list);
}

static void explain_choice(const struct backend_choice *choice)
{
    struct buffer line = {0};
    explain_fallback(choice, &line);
    if (line.size)
        print_message("note", "%s", buffer_string(&line));
    if (choice->warning.message[0])
        print_message("warning", "%s", choice->warning.message);
    buffer_deinit(&line);
}

static enum exit_status record_target(struct recorder *recorder)
{
    const struct options *options = recorder->options;
    struct target *target = &recorder->target;
    struct record_job job = {
        .target = target,
        .command = options->recorded_command,
        .settings = options->live,
        .loaded = recorder->choice.loaded,
        .store = &recorder->loaded.store,
        .health = &recorder->loaded.health,
        .sink = collector_sink(&recorder->loaded.collector),
        .hooks = {begin, checkpoint, replace_frame, recorder},
    };
    struct record_outcome outcome;
    struct error error;
    const struct backend *backend = options->live.backend;
    if (!options->quiet)
        explain_choice(&recorder->choice);
    if (!record_process(&job, &outcome, &error))
        return fail_to_start(recorder, &error);

    describe_status(&job.sink, target);
    job.sink.end_input(job.sink.context);
    summary_close(&recorder->loaded.summary);
    bool is_saved = database_writer_finish(&recorder->database, &error);
    if (is_saved)
        on_out_of_memory(STATUS_RECORDER_FAILED,
                         "; the recording is saved, and lacks nothing for that");

    if (outcome.is_abandoned)
        return STATUS_RECORDER_FAILED;

    /* After --duration the command runs on, and the terminal is still its own. */
    (backend->await && job.command ? backend->await : target_await)(target);
    if (!is_saved)
        return fail_to_record(&error);
    if (!options->quiet)
        print_record_summary(&recorder->loaded, options, &outcome);
    return status_of_process(target->wait_status);
}

static int record_into_database(void *context)
{
    struct recorder *recorder = context;
    struct options *options = recorder->options;
    struct loaded *loaded = &recorder->loaded;
    struct error error;
    loaded_init(loaded, options);
    bool ok = database_writer_init(&recorder->database, options->output, &loaded->store,
                                   &loaded->health, &error);
    loaded->collector.table = tables_sink(&recorder->database.tables);
    enum exit_status status = ok ? record_target(recorder) : fail_to_record(&error);
    database_writer_deinit(&recorder->database);
    loaded_deinit(loaded);
    return status;
}

/* A closed stream must not become one of our files. For the command it stays closed. */
static void occupy_standard_streams(void)
{
    int fd;
    do
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

enum exit_status run_record(struct options *options)
{
    struct error error;
    if (!options->recorded_command && !options->attached_count)
        return STATUS_NEEDS_USAGE;
    if (options->recorded_command && options->attached_count) {
        fail(&error, "give a command or -p, not both; --duration limits an attachment");
        return fail_to_record(&error);
    }
    if (!options->output)
        options->output = DEFAULT_RECORDING;
    occupy_standard_streams();
    on_out_of_memory(STATUS_RECORDER_FAILED, "");

    struct recorder recorder = {.options = options};
    struct target *target = &recorder.target;
    if (!backend_choice_init(&recorder.choice, &options->live, options->attached_count, &error)) {
        backend_choice_deinit(&recorder.choice);
        return fail_to_record(&error);
    }
    const struct backend *backend = options->live.backend = recorder.choice.backend;
    bool ok = (options->attached_count
                   ? target_attach(target, options->attached_pids, options->attached_count, &error)
                   : target_fork(target, options->recorded_command,
                                 (struct confinement){backend->confine, &options->live}, &error)) &&
              destination_check(options->output, NULL, 0, &error);
    int status = STATUS_RECORDER_FAILED;
    if (ok && backend->host && options->recorded_command)
        ok = backend->host(target, record_into_database, &recorder, &status, &error);
    else if (ok)
        status = record_into_database(&recorder);
    if (!ok)
        status = fail_to_record(&error);
    backend_choice_deinit(&recorder.choice);
    target_deinit(target);
    return (enum exit_status)status;
}
