/* The lines of Julian Taylor's perf-syscollapse.py: "LEAF ADDRESS;...;ROOT ADDRESS; BYTES". */
#include <inttypes.h>

#include "output/summed_lines.h"
#include "stack/demangle.h"
#include "stack/symbol_name.h"

struct classic_writer {
    const struct output_job *job;
    struct frame_namer namer;
};

static void add_frame(const struct output_job *job, const struct frame *frame, struct buffer *line)
{
    struct slice symbol = store_string(job->store, frame->symbol);
    struct buffer name = {0};
    if (symbol.size == 0)
        buffer_add(&name, SLICE("[unknown]"));
    else if (job->layout->naming.keep_mangled)
        buffer_add(&name, symbol);
    else
        demangle(symbol, DEMANGLE_WITH_PARAMETERS, &name);
    add_folded_name(line, buffer_slice(&name));
    buffer_deinit(&name);

    if (frame->flags & FRAME_HAS_OFFSET)
        buffer_printf(line, "+0x%" PRIx64, frame->offset);
    buffer_printf(line, " %" PRIx64 ";", frame->address);
}

static void build_line(void *context, const struct profile_key *key, struct buffer *line)
{
    struct classic_writer *writer = context;
    const struct output_job *job = writer->job;
    struct stack stack = shown_frames(&writer->namer, key->stack);
    for (size_t i = 0; i < stack.depth; i++) {
        frame_id id = stack.frames[job->layout->reverse_stacks ? stack.depth - 1 - i : i];
        add_frame(job, store_frame(job->store, id), line);
    }
    if (stack.depth == 0)
        buffer_add_char(line, ';');
}

void write_classic(const struct output_job *job)
{
    struct classic_writer writer = {.job = job};
    frame_namer_init(&writer.namer, job->store, job->layout->naming);
    write_summed_lines(job, build_line, &writer);
    frame_namer_deinit(&writer.namer);
}
