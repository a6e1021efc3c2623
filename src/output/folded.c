/* Folded stacks, as flame graph tools read them: "comm;root;...;leaf WEIGHT". */
#include <inttypes.h>

#include "model/errno_name.h"
#include "output/summed_lines.h"
#include "process/path.h"
#include "stack/symbol_name.h"
#include "util/number.h"

static void start_part(struct buffer *line)
{
    if (line->size)
        buffer_add_char(line, ';');
}

static void add_id(struct buffer *line, int32_t id)
{
    if (id == UNKNOWN_ID)
        buffer_add_char(line, '?');
    else
        buffer_printf(line, "%" PRId32, id);
}

static void add_comm(const struct output_job *job, const struct profile_key *key,
                     struct buffer *line)
{
    add_folded_comm(line, store_string(job->store, key->comm));
    if (job->layout->comm_with_pid || job->layout->comm_with_tid) {
        buffer_add_char(line, '-');
        add_id(line, key->pid);
    }
    if (job->layout->comm_with_tid) {
        buffer_add_char(line, '/');
        add_id(line, key->tid);
    }
}

static void add_parts_backwards(struct buffer *line, struct slice parts)
{
    for (const char *separator; (separator = slice_find_last_char(parts, ';'));) {
        buffer_add(line, slice_between(separator + 1, slice_end(parts)));
        buffer_add_char(line, ';');
        parts = slice_between(parts.data, separator);
    }
    buffer_add(line, parts);
}

static void add_stack(struct frame_namer *namer, stack_id id, bool leaf_first, struct buffer *line)
{
    struct stack stack = shown_frames(namer, id);
    for (size_t i = 0; i < stack.depth; i++) {
        struct slice name = frame_name(namer, stack.frames[leaf_first ? i : stack.depth - 1 - i]);
        if (leaf_first) {
            start_part(line);
            add_parts_backwards(line, name);
            continue;
        }
        /* One check for room for both: this runs for every frame of every line. */
        char *room = buffer_room(line, name.size + 1);
        *room = ';';
        room += line->size > 0;
        memcpy(room, name.data, name.size);
        line->size = (size_t)(room + name.size - line->data);
    }
}

/* flamegraph.pl and inferno take "name 12 34" for a line of two counts. */
static void hide_trailing_number(struct buffer *line)
{
    size_t start = line->size;
    while (start && (is_digit(line->data[start - 1]) || line->data[start - 1] == '.'))
        start--;
    if (start && start < line->size && is_blank(line->data[start - 1]) &&
        is_digit(line->data[start]))
        line->data[start - 1] = '_';
}

static void add_name_or(struct buffer *line, struct slice name, const char *if_empty)
{
    add_folded_name(line, name.size ? name : slice_of(if_empty));
}

static void add_error(struct buffer *line, int32_t error)
{
    if (error == UNKNOWN_ID || error == 0)
        buffer_add(line, error ? SLICE("?") : SLICE("[no error]"));
    else
        add_folded_name(line, slice_of(errno_name(error).text));
}

static void build_line(const struct output_job *job, struct frame_namer *namer,
                       const struct profile_key *key, struct buffer *line)
{
    const struct layout *layout = job->layout;
    for (size_t i = 0; i < layout->part_count; i++) {
        enum part part = layout->parts[i];
        if (part == PART_STACK) {
            add_stack(namer, key->stack, layout->reverse_stacks, line);
            continue;
        }

        start_part(line);
        if (part == PART_COMM)
            add_comm(job, key, line);
        else if (part == PART_FILE)
            add_name_or(line, store_string(job->store, key->file), "[no file]");
        else if (part == PART_FOLDER)
            add_name_or(line, folder_of_file(store_string(job->store, key->file)), "[no folder]");
        else if (part == PART_PEER)
            add_name_or(line, store_string(job->store, key->peer), "[no peer]");
        else if (part == PART_SYSCALL)
            add_name_or(line, store_string(job->store, key->activity), "[unnamed]");
        else if (part == PART_ERRNO)
            add_error(line, key->error);
        else
            add_id(line, part == PART_PID ? key->pid : part == PART_TID ? key->tid : key->fd);
    }
    if (line->size == 0)
        buffer_add(line, SLICE("[no stack]"));
    hide_trailing_number(line);
}

void write_folded(const struct output_job *job)
{
    write_summed_lines(job, build_line);
}
