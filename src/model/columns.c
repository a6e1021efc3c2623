#include "model/columns.h"

static struct optional syscall_name(const struct operation *operation, struct store *store)
{
    return known_if(true, store_add_string(store, slice_of(operation->kind->name)));
}

static struct optional error_number(const struct operation *operation, struct store *store)
{
    (void)store;
    return known_id(operation_errno(operation));
}

/* The database keeps the bytes only where the result does not give them. */
static struct optional message_bytes(const struct operation *operation, struct store *store)
{
    (void)store;
    return operation->kind->returns_bytes ? (struct optional){0} : operation->bytes;
}

/* clang-format off */
#define MEMBER(member) \
    _Generic((struct operation){0}.member, bool: CELL_BOOL, int32_t: CELL_INT32, \
             struct optional: CELL_INT64, string_id: CELL_NAME), offsetof(struct operation, member)

static const struct operation_column column_table[] = {
    /* name        since  targets */
    {"syscall",       1, IN_FILES | IN_TRINO,             CELL_NAME, 0,            syscall_name},
    {"fd",            1, IN_ALL,                          MEMBER(descriptor.fd),   NULL},
    {"file",          1, IN_ALL,                          MEMBER(descriptor.file), NULL},
    {"requested",     1, IN_ALL | VARIES,                 MEMBER(requested),       NULL},
    {"bytes",         1, IN_FILES | IN_HDF5 | IN_TRINO,   MEMBER(bytes),           NULL},
    {"errno",         1, IN_HDF5,                         CELL_INT32, 0,           error_number},
    {"result",        1, IN_DATABASE | IN_FILES | VARIES, MEMBER(result),          NULL},
    {"duration",      1, IN_ALL | VARIES,                 MEMBER(duration),        NULL},
    {"has_entry",     1, IN_DATABASE,                     MEMBER(has_entry),       NULL},
    {"has_exit",      1, IN_DATABASE,                     MEMBER(has_exit),        NULL},
    {"source_fd",     1, IN_DATABASE,                     MEMBER(source.fd),       NULL},
    {"source_file",   1, IN_DATABASE,                     MEMBER(source.file),     NULL},
    {"message_bytes", 1, IN_DATABASE,                     MEMBER(bytes),           message_bytes},
    {"file_offset",   2, IN_ALL | VARIES,                 MEMBER(offset),          NULL},
    {"disk_bytes",    2, IN_ALL,                          MEMBER(disk),            NULL},
    {"peer",          2, IN_ALL,                          MEMBER(peer),            NULL},
    {"is_synchronous", 2, IN_DATABASE | IS_INTERNAL,      MEMBER(is_synchronous),  NULL},
    {"is_stream",     2, IN_DATABASE | IS_INTERNAL,       MEMBER(is_stream),       NULL},
};
/* clang-format on */

_Static_assert(COUNT_OF(column_table) <= MAX_OPERATION_COLUMNS, "raise MAX_OPERATION_COLUMNS");

struct column_list columns_in(enum column_target target)
{
    struct column_list list = {0};
    for (size_t i = 0; i < COUNT_OF(column_table); i++) {
        if (column_table[i].targets & target) {
            list.all[list.count++] = &column_table[i];
            list.first_version_count += column_table[i].since == 1;
        }
    }
    return list;
}

int newest_column_version(void)
{
    return column_table[COUNT_OF(column_table) - 1].since;
}

struct optional column_value(const struct operation_column *column,
                             const struct operation *operation, struct store *store)
{
    size_t into_descriptor = column->offset - offsetof(struct operation, descriptor);
    if (!operation->kind && into_descriptor >= sizeof operation->descriptor)
        return (struct optional){0};
    if (column->compute)
        return column->compute(operation, store);

    const void *member = (const char *)operation + column->offset;
    switch (column->type) {
    case CELL_BOOL:
        return known_if(true, *(const bool *)member);
    case CELL_INT32:
        return known_id(*(const int32_t *)member);
    case CELL_NAME:
        return known_name(*(const string_id *)member);
    default:
        return *(const struct optional *)member;
    }
}

void column_set(const struct operation_column *column, struct operation *operation,
                struct optional value)
{
    void *member = (char *)operation + column->offset;
    if (column->type == CELL_BOOL)
        *(bool *)member = value.value;
    else if (column->type == CELL_INT32)
        *(int32_t *)member = value.is_known ? (int32_t)value.value : UNKNOWN_ID;
    else if (column->type == CELL_NAME)
        *(string_id *)member = (string_id)value.value;
    else
        *(struct optional *)member = value;
}
