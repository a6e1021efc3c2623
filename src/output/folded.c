/* Folded stacks, as flame graph tools read them: "comm;root;...;leaf WEIGHT". */
#include <inttypes.h>

#include "model/errno_name.h"
#include "output/summed_lines.h"
#include "process/path.h"
#include "stack/symbol_name.h"
#include "util/number.h"

enum {
    RECENT_RUNS = 1 << 10
};

/* A run of the store's frames as text, each with a ';' before it. */
struct run_text {
    uint32_t run;
    struct buffer text;
};

struct folded_writer {
    const struct output_job *job;
    struct frame_namer namer;
    struct run_text *recent_runs; /* By id, modulo their number. */
    string_id last_comm;
    struct buffer comm_text; /* Of that one; or empty. */
};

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

static void add_comm(struct folded_writer *writer, const struct profile_key *key,
                     struct buffer *line)
{
    const struct output_job *job = writer->job;
    if (key->comm != writer->last_comm || !writer->comm_text.size) {
        writer->last_comm = key->comm;
        writer->comm_text.size = 0;
        add_folded_comm(&writer->comm_text, store_string(job->store, key->comm));
    }
    buffer_add(line, buffer_slice(&writer->comm_text));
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

static void add_leaf_first(struct frame_namer *namer, struct stack stack, struct buffer *line)
{
    for (size_t i = 0; i < stack.depth; i++) {
        start_part(line);
        add_parts_backwards(line, frame_name(namer, stack.frames[i]));
    }
}

static inline void add_callee(struct buffer *line, struct slice name)
{
    char *room = buffer_room(line, name.size + 1);
    *room = ';';
    memcpy(room + 1, name.data, name.size);
    line->size += name.size + 1;
}

static void add_root_first(struct frame_namer *namer, struct stack stack, struct buffer *line)
{
    for (size_t i = stack.depth; i--;)
        add_callee(line, frame_name(namer, stack.frames[i]));
}

static void add_run(struct folded_writer *writer, uint32_t run, struct buffer *line)
{
    if (!run)
        return;
    struct run_text *recent = &writer->recent_runs[run % RECENT_RUNS];
    if (recent->run != run) {
        recent->run = run;
        recent->text.size = 0;
        add_root_first(&writer->namer, store_run(writer->job->store, run), &recent->text);
    }
    buffer_add(line, buffer_slice(&recent->text));
}

static void add_stack(struct folded_writer *writer, stack_id id, struct buffer *line)
{
    const struct layout *layout = writer->job->layout;
    if (layout->reverse_stacks) {
        add_leaf_first(&writer->namer, shown_frames(&writer->namer, id), line);
        return;
    }
    bool is_first = line->size == 0;
    if (layout->naming.hide_inlined) {
        add_root_first(&writer->namer, shown_frames(&writer->namer, id), line);
    } else if (id != EMPTY_STACK) {
        const struct stack_parts *parts = store_stack_parts(writer->job->store, id);
        add_run(writer, parts->outer, line);
        /* Few other stacks have this frame, so a name that is quick to find is not kept. */
        struct slice name = plain_frame_name(&writer->namer, parts->newest);
        add_callee(line, name.size ? name : frame_name(&writer->namer, parts->newest));
        add_run(writer, parts->inner, line);
    }
    if (is_first && line->size)
        buffer_drop_front(line, 1);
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

static void build_line(void *context, const struct profile_key *key, struct buffer *line)
{
    struct folded_writer *writer = context;
    const struct output_job *job = writer->job;
    const struct layout *layout = job->layout;
    for (size_t i = 0; i < layout->part_count; i++) {
        enum part part = layout->parts[i];
        if (part == PART_STACK) {
            add_stack(writer, key->stack, line);
            continue;
        }

        start_part(line);
        if (part == PART_COMM)
            add_comm(writer, key, line);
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
    struct folded_writer writer = {job, .recent_runs =
                                            must_calloc(RECENT_RUNS, sizeof(struct run_text))};
    frame_namer_init(&writer.namer, job->store, job->layout->naming);
    write_summed_lines(job, build_line, &writer);
    frame_namer_deinit(&writer.namer);
    for (size_t i = 0; i < RECENT_RUNS; i++)
        buffer_deinit(&writer.recent_runs[i].text);
    free(writer.recent_runs);
    buffer_deinit(&writer.comm_text);
}
