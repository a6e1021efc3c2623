#include "record/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/path.h"
#include "util/file.h"
#include "util/number.h"

enum {
    MAX_FILE_SIZE = 64 << 20,
    PROC_PATH_SIZE = 64,
};

bool procfs_is_ours(void)
{
    char digits[16] = "";
    return readlink("/proc/self", digits, sizeof digits - 1) > 0 &&
           strtol(digits, NULL, 10) == getpid();
}

void procfs_read(int32_t tid, const char *file, struct buffer *out)
{
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%" PRId32 "/%s", tid, file);
    out->size = 0;
    read_regular_file(path, MAX_FILE_SIZE, out);
}

/* From a file of lines such as "Uid:\t0\t12". */
static int64_t labelled_number(int32_t tid, const char *file, const char *label, int column,
                               int base)
{
    struct buffer text = {0};
    procfs_read(tid, file, &text);
    char start[PROC_PATH_SIZE];
    snprintf(start, sizeof start, "\n%s:", label);
    char *at = strstr(buffer_string(&text), start);
    int64_t number = -1;
    if (at)
        at += strlen(start);
    /* The last real-time signal would make a mask negative. */
    for (int i = 0; at && i <= column; i++)
        number = (int64_t)(strtoull(at, &at, base) & INT64_MAX);
    buffer_deinit(&text);
    return number;
}

int64_t procfs_status(int32_t tid, const char *label, int column, int base)
{
    return labelled_number(tid, "status", label, column, base);
}

int32_t process_of_thread(int32_t tid)
{
    int64_t pid = procfs_status(tid, "Tgid", 0, 10);
    return pid > 0 ? (int32_t)pid : UNKNOWN_ID;
}

uint32_t procfs_descriptor_flags(int32_t tid, int32_t fd)
{
    char file[PROC_PATH_SIZE];
    snprintf(file, sizeof file, "fdinfo/%" PRId32, fd);
    int64_t flags = labelled_number(tid, file, "flags", 0, 8);
    return flags < 0 ? O_CLOEXEC : (uint32_t)flags;
}

static void list_numbers(const char *path, void (*visit)(void *context, int32_t number),
                         void *context)
{
    DIR *listing = opendir(path);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (is_all_digits(slice_of(entry->d_name)))
            visit(context, (int32_t)strtol(entry->d_name, NULL, 10));
    closedir(listing);
}

void procfs_list(int32_t tid, const char *folder, void (*visit)(void *context, int32_t number),
                 void *context)
{
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%" PRId32 "/%s", tid, folder);
    list_numbers(path, visit, context);
}

void procfs_list_processes(void (*visit)(void *context, int32_t pid), void *context)
{
    list_numbers("/proc", visit, context);
}

enum stat_column {
    STATE_COLUMN = 3,
    MAJOR_FAULTS_COLUMN = 12,
    EXIT_CODE_COLUMN = 52,
};

/* The line of /proc/PID/stat from a column on. The name before the third may hold anything. */
static struct slice stat_from(const struct buffer *text, enum stat_column wanted)
{
    const char *name_end = slice_find_last_char(buffer_slice(text), ')');
    struct slice rest = name_end ? slice_between(name_end, text->data + text->size) : SLICE("");
    for (unsigned column = STATE_COLUMN - 1; column < wanted; column++)
        slice_split(&rest, " ");
    return rest;
}

bool procfs_status_of_zombie(int32_t pid, int *wait_status)
{
    struct buffer text = {0};
    procfs_read(pid, "stat", &text);
    struct slice rest = stat_from(&text, EXIT_CODE_COLUMN);
    uint64_t code = 0;
    bool ok = slice_starts(stat_from(&text, STATE_COLUMN), "Z") && take_decimal(&rest, &code);
    *wait_status = (int)code;
    buffer_deinit(&text);
    return ok;
}

bool procfs_storage_use(int32_t pid, struct storage_use *use)
{
    struct buffer text = {0};
    procfs_read(pid, "stat", &text);
    struct slice rest = stat_from(&text, MAJOR_FAULTS_COLUMN);
    int64_t fetched = labelled_number(pid, "io", "read_bytes", 0, 10);
    int64_t dirtied = labelled_number(pid, "io", "write_bytes", 0, 10);
    *use = (struct storage_use){0, (uint64_t)fetched, (uint64_t)dirtied};
    bool ok = take_decimal(&rest, &use->major_faults) && fetched >= 0 && dirtied >= 0;
    buffer_deinit(&text);
    return ok;
}

bool procfs_thread_is_alive(int32_t tid)
{
    return procfs_status(tid, "VmSize", 0, 10) >= 0;
}

static void keep_if_alive(void *context, int32_t tid)
{
    struct thread_ids *thread = context;
    if (thread->tid == UNKNOWN_ID && procfs_thread_is_alive(tid))
        thread->tid = tid;
}

struct thread_ids procfs_live_thread(int32_t pid)
{
    struct thread_ids thread = {pid, UNKNOWN_ID};
    procfs_list(pid, "task", keep_if_alive, &thread);
    return thread;
}

bool is_stream_link(struct slice link)
{
    return slice_starts(link, "pipe:") || slice_starts(link, "socket:");
}

/* The same kinds as in the syscall table. */
struct slice name_of_link(struct slice link)
{
    static const char *const kinds[][2] = {
        {"pipe:", "[pipe]"},
        {"socket:", "[socket]"},
        {"/memfd:", "[memfd]"},
        {"anon_inode:inotify", "[inotify]"},
        {"anon_inode:[eventpoll]", "[epoll]"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (slice_starts(link, kinds[i][0]))
            return slice_of(kinds[i][1]);
    bool has_own_kind = slice_drop_prefix(&link, "anon_inode:") && slice_starts(link, "[");
    return has_own_kind || slice_starts(link, "/") ? link : SLICE("");
}

void procfs_name_descriptor(struct thread_ids thread, int32_t fd, struct buffer *name)
{
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path,
             fd == AT_FDCWD ? "/proc/%" PRId32 "/task/%" PRId32 "/cwd"
                            : "/proc/%" PRId32 "/task/%" PRId32 "/fd/%" PRId32,
             thread.pid, thread.tid, fd);
    char text[MAX_PATH_SIZE];
    ssize_t size = readlink(path, text, sizeof text);
    struct slice link = {text, size > 0 && (size_t)size < sizeof text ? (size_t)size : 0};

    /* That ending may also be part of a name. */
    struct stat status;
    if (slice_ends(link, " (deleted)") && stat(path, &status) == 0 && status.st_nlink == 0)
        slice_drop_suffix(&link, " (deleted)");

    buffer_set(name, is_stream_link(link) && standard_stream_name(fd)
                         ? slice_of(standard_stream_name(fd))
                         : name_of_link(link));
}

void procfs_name_thread(struct thread_ids thread, struct machine *machine)
{
    struct buffer text = {0};
    procfs_read(thread.tid, "comm", &text);
    struct slice comm = buffer_slice(&text);
    if (slice_drop_suffix(&comm, "\n"))
        machine_name_thread(machine, thread.pid, thread.tid, comm);
    buffer_deinit(&text);
}

struct maps_line {
    struct mapping range;
    struct file_identity identity;
    struct slice access;
    struct slice name;
};

/* As in "7f00-7f80 r-xp 00001000 fe:00 1234   /lib/libc.so.6". */
static bool parse_maps_line(struct slice line, struct maps_line *area)
{
    *area = (struct maps_line){0};
    uint64_t major = 0;
    uint64_t minor = 0;
    struct slice range = slice_split(&line, " ");
    area->access = slice_split(&line, " ");
    bool is_read = take_hex(&range, &area->range.start) && slice_drop_prefix(&range, "-") &&
                   take_hex(&range, &area->range.end) && take_hex(&line, &area->range.offset) &&
                   slice_drop_prefix(&line, " ") && take_hex(&line, &major) &&
                   slice_drop_prefix(&line, ":") && take_hex(&line, &minor) &&
                   slice_drop_prefix(&line, " ") && take_decimal(&line, &area->identity.inode);
    area->identity.major = (uint32_t)major;
    area->identity.minor = (uint32_t)minor;
    area->name = slice_trim_start(line);
    slice_drop_suffix(&area->name, " (deleted)");
    return is_read;
}

static void map_area(struct thread_ids thread, const struct maps_line *area,
                     const struct maps_line *before, struct machine *machine)
{
    struct mapping range = area->range;
    if (!slice_find_char(area->access, 'x')) {
        if (machine->data_watcher.note)
            machine->data_watcher.note(
                machine->data_watcher.context,
                (struct data_mapping){thread.pid, range.start, range.end - range.start,
                                      range.offset, area->name, slice_is(area->access, "rw-s")});
        return;
    }
    machine_map_code(machine, thread, range, area->name.size ? area->name : SLICE("//anon"),
                     &area->identity);
    const struct mapping *code =
        address_space_find(machine_space(machine, thread.pid), range.start);
    /* A file's first area has its headers, and its code comes next. */
    bool follows_headers = before->identity.inode && before->range.offset == 0 &&
                           before->range.end == range.start && slice_is(before->access, "r--p");
    if (follows_headers && code && code->binary->kind == BINARY_JIT)
        machine_find_moved_code(machine, thread, range, before->range, before->name,
                                &before->identity);
}

void procfs_map_code(struct thread_ids thread, uint64_t start, uint64_t end,
                     struct machine *machine)
{
    struct buffer text = {0};
    procfs_read(thread.tid, "maps", &text);
    struct maps_line before = {0};
    for (struct slice rest = buffer_slice(&text); rest.size;) {
        struct maps_line area;
        if (parse_maps_line(slice_split(&rest, "\n"), &area) && area.range.end > start &&
            area.range.start < end)
            map_area(thread, &area, &before, machine);
        before = area;
    }
    buffer_deinit(&text);
}
