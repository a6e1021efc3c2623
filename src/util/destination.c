#include "util/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/buffer.h"
#include "util/signal_cleanup.h"
#include "util/utf8.h"

static bool is_standard_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

static bool cannot_write(const char *name, int cause, struct error *error)
{
    return fail(error, "cannot write %s: %s", name, strerror(cause));
}

static bool is_one_of(const struct stat *output, const char *const *inputs, size_t input_count)
{
    for (size_t i = 0; i < input_count; i++) {
        struct stat input;
        int status =
            is_standard_stream(inputs[i]) ? fstat(STDIN_FILENO, &input) : stat(inputs[i], &input);
        if (status == 0 && input.st_dev == output->st_dev && input.st_ino == output->st_ino)
            return true;
    }
    return false;
}

bool destination_check(const char *path, const char *const *inputs, size_t input_count,
                       struct error *error)
{
    if (is_standard_stream(path))
        return true;

    struct stat status;
    if (stat(path, &status) == 0) {
        if (S_ISDIR(status.st_mode))
            return cannot_write(path, EISDIR, error);
        if (S_ISREG(status.st_mode) && is_one_of(&status, inputs, input_count))
            return fail(error, "cannot write %s: it is also an input", path);
        return access(path, W_OK) == 0 || cannot_write(path, errno, error);
    }

    char *copy = must_strdup(path);
    bool ok = access(dirname(copy), W_OK) == 0 || cannot_write(path, errno, error);
    free(copy);
    return ok;
}

static mode_t mode_for_new_file(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static FILE *open_draft(struct destination *destination, const char *path, mode_t mode)
{
    /* Through a symbolic link, it is the target that is replaced. */
    char *resolved = realpath(path, NULL);
    destination->final_path = resolved ? resolved : must_strdup(path);

    struct slice whole = slice_of(destination->final_path);
    struct buffer draft = {0};
    buffer_add(&draft, slice_between(whole.data, slice_basename(whole).data));
    buffer_add(&draft, SLICE(".syscollapse-XXXXXX"));
    buffer_string(&draft);
    destination->draft_path = draft.data;

    int fd = mkostemp(destination->draft_path, O_CLOEXEC);
    if (fd < 0)
        return NULL;
    remove_on_signal(destination->draft_path);
    fchmod(fd, mode);
    FILE *file = fdopen(fd, "w");
    if (!file)
        out_of_memory();
    return file;
}

static void free_paths(struct destination *destination)
{
    keep_on_signal(destination->draft_path);
    free(destination->final_path);
    free(destination->draft_path);
}

/* As in /dev/stdout, which must stay what the shell made it even if that is a regular file. */
static bool names_a_descriptor(const char *path)
{
    struct slice text = slice_of(path);
    return slice_starts(text, "/dev/std") || slice_starts(text, "/dev/fd/") ||
           slice_starts(text, "/proc/self/fd/");
}

bool destination_open(struct destination *destination, const char *path, struct error *error)
{
    *destination = (struct destination){.file = stdout, .name = "standard output"};
    if (is_standard_stream(path))
        return true;

    destination->name = path;
    struct stat status;
    if (stat(path, &status) != 0)
        destination->file = open_draft(destination, path, mode_for_new_file());
    else if (S_ISREG(status.st_mode) && !names_a_descriptor(path))
        destination->file = open_draft(destination, path, status.st_mode & 0777);
    else
        destination->file = fopen(path, "ae");
    if (destination->file)
        return true;

    cannot_write(path, errno, error);
    free_paths(destination);
    return false;
}

bool destination_is_stream(const char *path)
{
    struct stat status;
    return is_standard_stream(path) || names_a_descriptor(path) ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

bool destination_open_draft(struct destination *destination, const char *path, const char *what,
                            struct error *error)
{
    *destination = (struct destination){0};
    if (destination_is_stream(path))
        return fail(error, "cannot write %s: %s must be a regular file", path, what);
    return destination_open(destination, path, error);
}

static int flush(struct destination *destination)
{
    if (!destination->failure && (ferror(destination->file) || fflush(destination->file) != 0))
        destination->failure = errno ? errno : EIO;
    return destination->failure;
}

void destination_write(struct destination *destination, struct slice bytes)
{
    if (!destination->failure && fwrite(bytes.data, 1, bytes.size, destination->file) < bytes.size)
        flush(destination);
}

void destination_write_lines(struct destination *destination, struct slice lines)
{
    if (!isatty(fileno(destination->file))) {
        destination_write(destination, lines);
        return;
    }
    struct buffer shown = {0};
    while (lines.size) {
        add_harmless(&shown, slice_split(&lines, "\n"));
        buffer_add_char(&shown, '\n');
    }
    destination_write(destination, buffer_slice(&shown));
    buffer_deinit(&shown);
}

bool destination_flush(struct destination *destination, struct error *error)
{
    int cause = flush(destination);
    return cause == 0 || cause == EPIPE || cannot_write(destination->name, cause, error);
}

bool destination_close(struct destination *destination, struct error *error)
{
    int cause = flush(destination);
    if (destination->file != stdout && fclose(destination->file) != 0 && !cause)
        cause = errno;

    if (destination->draft_path) {
        if (!cause && rename(destination->draft_path, destination->final_path) != 0)
            cause = errno;
        if (cause)
            unlink(destination->draft_path);
    }
    free_paths(destination);
    return cause == 0 || cause == EPIPE || cannot_write(destination->name, cause, error);
}

void destination_abandon(struct destination *destination)
{
    if (destination->file != stdout)
        fclose(destination->file);
    if (destination->draft_path)
        unlink(destination->draft_path);
    free_paths(destination);
}
