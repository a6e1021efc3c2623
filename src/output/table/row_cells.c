#include "output/table/row_cells.h"

#include "model/location.h"
#include "util/number.h"

/* clang-format off */
#define LOCATION_COLUMNS(prefix) \
    {prefix "binary", CELL_NAME}, {prefix "address", CELL_ADDRESS}, \
    {prefix "function", CELL_NAME}, {prefix "symbol", CELL_NAME}, \
    {prefix "symbol_offset", CELL_INT64}, {prefix "source_file", CELL_NAME}, \
    {prefix "line", CELL_INT32}

#define SAMPLE_COLUMNS(...) \
    {"time", CELL_INT64}, {"event", CELL_NAME}, {"comm", CELL_NAME}, {"pid", CELL_INT32}, \
    {"tid", CELL_INT32}, {"cpu", CELL_INT32}, {"period", CELL_INT64}, {"ip", CELL_ADDRESS}, \
    LOCATION_COLUMNS(""), \
    {"is_kernel", CELL_BOOL}, {"is_guest", CELL_BOOL}, {"is_hypervisor", CELL_BOOL}, \
    {"fields", CELL_TEXT}, __VA_ARGS__, {"branch_stack", CELL_INT64}, \
    {"syscall", CELL_NAME}, {"fd", CELL_INT32}, {"file", CELL_NAME}, {"requested", CELL_INT64}, \
    {"bytes", CELL_INT64}, {"result", CELL_INT64}, {"duration", CELL_INT64}, {"host", CELL_NAME}

static const struct column sample_columns[] = {SAMPLE_COLUMNS({"stack", CELL_INT64})};
static const struct column inline_sample_columns[] = {
    SAMPLE_COLUMNS({"stack", CELL_FUNCTIONS}, {"srclines", CELL_SOURCES})};

static const struct column frame_columns[] = {
    {"stack", CELL_INT64}, {"depth", CELL_INT32}, LOCATION_COLUMNS(""),
    {"is_inlined", CELL_BOOL}, {"is_kernel", CELL_BOOL}, {"is_jit", CELL_BOOL}};

static const struct column branch_columns[] = {
    {"branch_stack", CELL_INT64}, {"position", CELL_INT32},
    {"from_ip", CELL_ADDRESS}, LOCATION_COLUMNS("from_"), {"to_ip", CELL_ADDRESS}, LOCATION_COLUMNS("to_"),
    {"is_mispredicted", CELL_BOOL}, {"is_predicted", CELL_BOOL}, {"is_in_transaction", CELL_BOOL},
    {"is_abort", CELL_BOOL}, {"cycles", CELL_INT32}};
/* clang-format on */

_Static_assert(COUNT_OF(inline_sample_columns) <= MAX_CELLS, "raise MAX_CELLS");

struct table_layout layout_of_table(enum table_kind kind, const struct store *store)
{
    const struct table_layout layouts[] = {
        [TABLE_OF_SAMPLES] = {sample_columns, COUNT_OF(sample_columns), store},
        [TABLE_OF_INLINE_SAMPLES] = {inline_sample_columns, COUNT_OF(inline_sample_columns), store},
        [TABLE_OF_FRAMES] = {frame_columns, COUNT_OF(frame_columns), store},
        [TABLE_OF_BRANCHES] = {branch_columns, COUNT_OF(branch_columns), store},
    };
    return layouts[kind];
}

static struct cell integer_if(bool is_known, uint64_t integer)
{
    return (struct cell){is_known, .integer = (int64_t)integer};
}

static struct cell integer(uint64_t value)
{
    return integer_if(true, value);
}

static struct cell known_id(int32_t id)
{
    return (struct cell){id != UNKNOWN_ID, .integer = id};
}

static struct cell name(string_id id)
{
    return integer_if(id != EMPTY_STRING, id);
}

static struct cell *put_frame(struct cell *next, struct parts_cache *cache, frame_id id,
                              bool shows_truncation)
{
    const struct frame *frame = store_frame(cache->store, id);
    struct frame_parts parts = parts_of_frame(cache, id);
    *next++ = name(frame->binary);
    *next++ = integer_if(id != TRUNCATED_FRAME, frame->address);
    *next++ = name(id != TRUNCATED_FRAME || shows_truncation ? parts.function : EMPTY_STRING);
    *next++ = name(frame->symbol);
    *next++ = integer_if(frame->flags & FRAME_HAS_OFFSET, frame->offset);
    *next++ = name(parts.source_file);
    *next++ = integer_if(parts.line, (uint64_t)parts.line);
    return next;
}

static struct cell *put_state(struct cell *next, struct parts_cache *cache,
                              const struct cpu_state *state)
{
    enum cpu_mode mode = state->mode;
    bool has_mode = mode != CPU_MODE_UNKNOWN;
    *next++ = integer_if(state->has_ip, state->ip);
    next = put_frame(next, cache, state->location, false);
    *next++ = integer_if(has_mode, mode == CPU_MODE_KERNEL || mode == CPU_MODE_GUEST_KERNEL);
    *next++ = integer_if(has_mode, mode == CPU_MODE_GUEST_KERNEL || mode == CPU_MODE_GUEST_USER);
    *next++ = integer_if(has_mode, mode == CPU_MODE_HYPERVISOR);
    return next;
}

static struct cell *put_call(struct cell *next, struct parts_cache *cache, const struct row *row)
{
    const struct operation *call = row->operation;
    *next++ = name(call->kind ? store_add_string(cache->store, slice_of(call->kind->name)) : 0);
    *next++ = known_id(row->operation->descriptor.fd);
    *next++ = name(row->operation->descriptor.file);
    *next++ = (struct cell){row->operation->requested.is_known,
                            .integer = row->operation->requested.value};
    *next++ = (struct cell){row->operation->bytes.is_known, .integer = row->operation->bytes.value};
    *next++ = (struct cell){call->result.is_known, .integer = call->result.value};
    *next++ =
        (struct cell){row->operation->duration.is_known, .integer = row->operation->duration.value};
    return next;
}

void cells_of_sample(struct parts_cache *cache, const struct row *row,
                     struct sample_context context, struct cell cells[MAX_CELLS])
{
    const struct origin *origin = &row->sample->origin;
    struct cell *next = cells;
    *next++ = integer_if(origin->time != UNKNOWN_TIME, origin->time);
    *next++ = name(row->sample->type->name);
    *next++ = name(origin->comm);
    *next++ = known_id(origin->pid);
    *next++ = known_id(origin->tid);
    *next++ = known_id(row->sample->cpu);
    *next++ = integer(saturating_add(0, row->sample->period));
    next = put_state(next, cache, &row->state);
    struct slice fields = context.fields;
    *next++ = (struct cell){fields.size > 0, (int64_t)fields.size, fields.data};
    if (context.has_inline_stack) {
        struct stack_levels stack = levels_of_stack(cache, origin->stack);
        next[0] = next[1] = (struct cell){true, (int64_t)stack.count, stack.levels};
        next += 2;
    } else {
        *next++ = integer_if(origin->stack != EMPTY_STACK, origin->stack);
    }
    *next++ = (struct cell){context.branch_stack > 0, .integer = context.branch_stack};
    next = put_call(next, cache, row);
    *next = name(context.host);
}

void cells_of_frame(struct parts_cache *cache, stack_id stack, size_t depth, frame_id frame,
                    struct cell cells[MAX_CELLS])
{
    uint32_t flags = store_frame(cache->store, frame)->flags;
    struct cell *next = cells;
    *next++ = integer(stack);
    *next++ = integer(depth);
    next = put_frame(next, cache, frame, true);
    *next++ = integer((flags & FRAME_INLINED) != 0);
    *next++ = integer((flags & FRAME_KERNEL) != 0);
    *next = integer((flags & FRAME_JIT) != 0);
}

void cells_of_branch(struct parts_cache *cache, int64_t branch_stack, size_t position,
                     const struct branch *branch, struct cell cells[MAX_CELLS])
{
    enum {
        FLAG_BITS = 4 /* Then come 16 bits of cycles. */
    };
    struct cell *next = cells;
    *next++ = integer((uint64_t)branch_stack);
    *next++ = integer(position);
    *next++ = integer(branch->from);
    next = put_frame(next, cache, branch->from_location, false);
    *next++ = integer(branch->to);
    next = put_frame(next, cache, branch->to_location, false);
    for (int bit = 0; bit < FLAG_BITS; bit++)
        *next++ = integer(branch->flags >> bit & 1);
    *next = integer(branch->flags >> FLAG_BITS & UINT16_MAX);
}
