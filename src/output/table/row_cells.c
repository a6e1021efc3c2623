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
    {"fields", CELL_TEXT}, __VA_ARGS__, {"branch_stack", CELL_INT64}

static const struct column sample_columns[] = {SAMPLE_COLUMNS({"stack", CELL_INT64})};
static const struct column inline_sample_columns[] = {
    SAMPLE_COLUMNS({"stack", CELL_FUNCTIONS}, {"srclines", CELL_SOURCES})};

static const struct column after_operation[] = {{"host", CELL_NAME}};

static const struct column trino_columns[] = {
    {"event", CELL_NAME}, {"timestamp", CELL_INT64}, {"comm", CELL_NAME}, {"stack", CELL_FUNCTIONS},
    {"srclines", CELL_SOURCES}, {"pid", CELL_INT32}, {"tid", CELL_INT32}};
static const struct column after_operation_in_trino[] = {
    {"period", CELL_INT64}, {"host", CELL_NAME}, {"load_id", CELL_TEXT}};

static const struct column frame_columns[] = {
    {"stack", CELL_INT64}, {"depth", CELL_INT32}, LOCATION_COLUMNS(""),
    {"is_inlined", CELL_BOOL}, {"is_kernel", CELL_BOOL}, {"is_jit", CELL_BOOL}};

static const struct column branch_columns[] = {
    {"branch_stack", CELL_INT64}, {"position", CELL_INT32},
    {"from_ip", CELL_ADDRESS}, LOCATION_COLUMNS("from_"), {"to_ip", CELL_ADDRESS}, LOCATION_COLUMNS("to_"),
    {"is_mispredicted", CELL_BOOL}, {"is_predicted", CELL_BOOL}, {"is_in_transaction", CELL_BOOL},
    {"is_abort", CELL_BOOL}, {"cycles", CELL_INT32}};
/* clang-format on */

#define LIST(columns) columns, COUNT_OF(columns)

static const struct {
    const struct column *first;
    size_t first_count;
    enum column_target target;  /* Of the operation's columns; 0 for none. */
    const struct column *after; /* These follow the operation's columns of version 1. */
    size_t after_count;
} table_kinds[] = {
    [TABLE_OF_SAMPLES] = {LIST(sample_columns), IN_FILES, LIST(after_operation)},
    [TABLE_OF_INLINE_SAMPLES] = {LIST(inline_sample_columns), IN_FILES, LIST(after_operation)},
    [TABLE_IN_TRINO] = {LIST(trino_columns), IN_TRINO, LIST(after_operation_in_trino)},
    [TABLE_OF_FRAMES] = {LIST(frame_columns), 0, NULL, 0},
    [TABLE_OF_BRANCHES] = {LIST(branch_columns), 0, NULL, 0},
};

_Static_assert(COUNT_OF(inline_sample_columns) + 1 + MAX_OPERATION_COLUMNS <= MAX_CELLS,
               "raise MAX_CELLS");

struct table_layout layout_of_table(enum table_kind kind, const struct store *store)
{
    struct table_layout layout = {.store = store};
    struct column_list list = columns_in(table_kinds[kind].target);
    for (size_t i = 0; i < table_kinds[kind].first_count; i++)
        layout.columns[layout.column_count++] = table_kinds[kind].first[i];
    for (size_t i = 0; i < list.count; i++) {
        layout.columns[layout.column_count++] =
            (struct column){list.all[i]->name, list.all[i]->type};
        for (size_t at = 0; i + 1 == list.first_version_count && at < table_kinds[kind].after_count;
             at++)
            layout.columns[layout.column_count++] = table_kinds[kind].after[at];
    }
    return layout;
}

static struct cell integer_if(bool is_known, uint64_t integer)
{
    return (struct cell){is_known, .integer = (int64_t)integer};
}

static struct cell integer(uint64_t value)
{
    return integer_if(true, value);
}

static struct cell id_cell(int32_t id)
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

static void put_operation(struct cell *next, struct store *store, const struct row *row,
                          const struct column_list *list, const struct cell *after,
                          size_t after_count)
{
    for (size_t i = 0; i < list->count; i++) {
        struct optional value = column_value(list->all[i], row->operation, store);
        *next++ = integer_if(value.is_known, (uint64_t)value.value);
        for (size_t at = 0; i + 1 == list->first_version_count && at < after_count; at++)
            *next++ = after[at];
    }
}

void cells_for_trino(struct store *store, const struct row *row,
                     const struct sample_context *context, struct cell cells[MAX_CELLS])
{
    const struct origin *origin = &row->sample->origin;
    struct cell *next = cells;
    *next++ = name(row->sample->type->name);
    *next++ = integer_if(origin->time != UNKNOWN_TIME, origin->time);
    *next++ = name(origin->comm);
    *next++ = integer(origin->stack);
    *next++ = integer(origin->stack);
    *next++ = id_cell(origin->pid);
    *next++ = id_cell(origin->tid);
    const struct cell after[] = {
        integer(saturating_add(0, row->sample->period)), name(context->host), {0}};
    put_operation(next, store, row, &context->columns, LIST(after));
}

void cells_of_sample(struct parts_cache *cache, const struct row *row,
                     const struct sample_context *context, struct cell cells[MAX_CELLS])
{
    const struct origin *origin = &row->sample->origin;
    struct cell *next = cells;
    *next++ = integer_if(origin->time != UNKNOWN_TIME, origin->time);
    *next++ = name(row->sample->type->name);
    *next++ = name(origin->comm);
    *next++ = id_cell(origin->pid);
    *next++ = id_cell(origin->tid);
    *next++ = id_cell(row->sample->cpu);
    *next++ = integer(saturating_add(0, row->sample->period));
    next = put_state(next, cache, &row->state);
    struct slice fields = context->fields;
    *next++ = (struct cell){fields.size > 0, (int64_t)fields.size, fields.data};
    if (context->has_inline_stack) {
        struct stack_levels stack = levels_of_stack(cache, origin->stack);
        next[0] = next[1] = (struct cell){true, (int64_t)stack.count, stack.levels};
        next += 2;
    } else {
        *next++ = integer_if(origin->stack != EMPTY_STACK, origin->stack);
    }
    *next++ = (struct cell){context->branch_stack > 0, .integer = context->branch_stack};
    const struct cell after[] = {name(context->host)};
    put_operation(next, cache->store, row, &context->columns, LIST(after));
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
