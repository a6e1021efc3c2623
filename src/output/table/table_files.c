#include "output/table/table_files.h"

#include <stdlib.h>

#include "model/branch_stacks.h"
#include "output/table/row_cells.h"
#include "util/id_set.h"

/* They take their names in this order, so that samples never refer to a file that is not there. */
enum {
    FRAMES,
    BRANCHES,
    SAMPLES,
    FILE_COUNT,
};

struct table_file {
    struct buffer path;
    struct destination out;
    void *table; /* NULL unless it is open. */
};

struct table_files {
    struct row_writer base;
    const struct row_job *job;
    const struct table_format *format;
    struct table_file files[FILE_COUNT];
    bool is_stream; /* So nothing can lie beside it. */
    struct sample_context context;
    struct buffer fields;
    struct parts_cache cache;
    struct id_set stacks;
    struct branch_stacks branch_stacks;
    struct error failure;
};

static bool open_table(struct table_files *writer, int index, enum table_kind kind,
                       const char *infix)
{
    const struct row_job *job = writer->job;
    struct table_file *file = &writer->files[index];
    struct slice stem = slice_of(job->target);
    if (infix[0])
        slice_drop_suffix(&stem, writer->format->extension);
    buffer_set(&file->path, stem);
    buffer_printf(&file->path, "%s%s", infix, infix[0] ? writer->format->extension : "");
    const char *path = buffer_string(&file->path);
    if (!destination_check(path, job->inputs, job->input_count, &writer->failure) ||
        !destination_open(&file->out, path, &writer->failure))
        return false;
    file->table =
        writer->format->create(layout_of_table(kind, job->store), &file->out, job->may_use_threads);
    return true;
}

static void add_stack(struct table_files *writer, stack_id id)
{
    struct stack stack = shown_frames(&writer->cache.namer, id);
    for (size_t depth = 0; depth < stack.depth; depth++) {
        struct cell cells[MAX_CELLS];
        cells_of_frame(&writer->cache, id, depth, stack.frames[depth], cells);
        writer->format->add_row(writer->files[FRAMES].table, cells);
    }
}

static int64_t add_branches(struct table_files *writer, struct slice branches)
{
    struct table_file *file = &writer->files[BRANCHES];
    if (branches.size == 0)
        return 0;
    if (writer->is_stream)
        return fail(&writer->failure,
                    "cannot write %s: branch stacks go into a second file; name a file with -o",
                    writer->files[SAMPLES].out.name);
    if (!file->table && !open_table(writer, BRANCHES, TABLE_OF_BRANCHES, ".branches"))
        return 0;

    struct branch_stack stack = branch_stacks_add(&writer->branch_stacks, branches);
    for (size_t i = 0; i < stack.new_count; i++) {
        struct cell cells[MAX_CELLS];
        cells_of_branch(&writer->cache, stack.id, i, &stack.branches[i], cells);
        writer->format->add_row(file->table, cells);
    }
    return stack.id;
}

static void take(void *context, const struct row *row)
{
    struct table_files *writer = context;
    if (writer->failure.message[0] || writer->files[SAMPLES].out.failure)
        return;
    if (!writer->context.has_inline_stack && id_set_add(&writer->stacks, row->sample->origin.stack))
        add_stack(writer, row->sample->origin.stack);
    writer->context.branch_stack = add_branches(writer, row->state.branches);
    writer->fields.size = 0;
    add_fields_as_json(&writer->fields, &row->sample->payload);
    writer->context.fields = buffer_slice(&writer->fields);
    struct cell cells[MAX_CELLS];
    cells_of_sample(&writer->cache, row, &writer->context, cells);
    writer->format->add_row(writer->files[SAMPLES].table, cells);
}

static void describe(void *context, struct slice name, struct slice value)
{
    struct table_files *writer = context;
    if (slice_is(name, "host"))
        writer->context.host = store_add_string(writer->job->store, value);
}

static void end_input(void *context)
{
    ((struct table_files *)context)->context.host = EMPTY_STRING;
}

static bool finish(struct row_writer *base, struct slice verdict, struct error *error)
{
    struct table_files *writer = (struct table_files *)base;
    if (writer->failure.message[0])
        return fail(error, "%s", writer->failure.message);
    for (struct table_file *file = writer->files; file < writer->files + FILE_COUNT; file++) {
        if (!file->table)
            continue;
        writer->format->finish(file->table, verdict);
        if (!destination_flush(&file->out, error))
            return false;
    }
    for (struct table_file *file = writer->files; file < writer->files + FILE_COUNT; file++) {
        if (!file->table)
            continue;
        writer->format->destroy(file->table);
        file->table = NULL;
        if (!destination_close(&file->out, error))
            return false;
    }
    return true;
}

static void destroy(struct row_writer *base)
{
    struct table_files *writer = (struct table_files *)base;
    for (struct table_file *file = writer->files; file < writer->files + FILE_COUNT; file++) {
        if (file->table) {
            writer->format->destroy(file->table);
            destination_abandon(&file->out);
        }
        buffer_deinit(&file->path);
    }
    parts_cache_deinit(&writer->cache);
    buffer_deinit(&writer->fields);
    id_set_deinit(&writer->stacks);
    branch_stacks_deinit(&writer->branch_stacks);
    free(writer);
}

static struct row_writer *create(const struct row_job *job, const struct table_format *format,
                                 struct error *error)
{
    struct table_files *writer = must_malloc(sizeof *writer);
    *writer = (struct table_files){
        .base = {{take, writer, .describe = describe, .end_input = end_input}, finish, destroy},
        .job = job,
        .format = format,
        .context.columns = columns_in(IN_FILES),
        .is_stream = destination_is_stream(job->target),
    };
    parts_cache_init(&writer->cache, job->store, job->naming);
    branch_stacks_init(&writer->branch_stacks);

    enum stack_form form = job->settings.stacks;
    bool is_inline = form == STACKS_INLINE || (form == STACKS_UNCHOSEN && writer->is_stream);
    writer->context.has_inline_stack = is_inline;
    bool ok =
        (is_inline || !writer->is_stream ||
         fail(&writer->failure, "--stacks apart writes a second file; name a file with -o")) &&
        open_table(writer, SAMPLES, is_inline ? TABLE_OF_INLINE_SAMPLES : TABLE_OF_SAMPLES, "") &&
        (is_inline || open_table(writer, FRAMES, TABLE_OF_FRAMES, ".frames"));
    *error = writer->failure;
    return row_writer_if(ok, &writer->base);
}

struct row_writer *create_csv_writer(const struct row_job *job, struct error *error)
{
    return create(job, &csv_format, error);
}

struct row_writer *create_parquet_writer(const struct row_job *job, struct error *error)
{
    return create(job, &parquet_format, error);
}
