#include "stack/binary/jitdump.h"

#include "util/byte_cursor.h"
#include "util/table.h"

/* The format is in Linux's tools/perf/Documentation/jitdump-specification.txt. */
enum {
    JITDUMP_MAGIC = 0x4a695444,
    JIT_CODE_LOAD = 0,
    JIT_CODE_MOVE = 1,
};

struct jit_record_head {
    uint32_t kind;
    uint32_t size; /* With this head. */
    uint64_t time;
};

/* `names` leads from a function's index to its name, since a move gives only the index. */
static bool take_code(struct byte_cursor in, uint32_t kind, struct table *names,
                      struct symbol_table *table)
{
    bytes_u64(&in); /* The process and the thread. */
    bytes_u64(&in); /* An address that is the same as `start` in practice. */
    if (kind == JIT_CODE_MOVE)
        bytes_u64(&in); /* Where it was. */
    uint64_t start = bytes_u64(&in);
    uint64_t size = bytes_u64(&in);
    uint64_t index = bytes_u64(&in);
    const char **name = table_at(names, KEY_OF(index));
    if (kind == JIT_CODE_LOAD)
        *name = bytes_string(&in).data;
    if (in.overrun || size > UINT64_MAX - start)
        return false;
    if (*name)
        symbol_table_add(table, (struct symbol){.start = start,
                                                .end = start + size,
                                                .name = *name,
                                                .age = UINT32_MAX - (uint32_t)table->count});
    return true;
}

bool parse_jitdump(struct slice contents, struct symbol_table *table, struct error *error)
{
    struct byte_cursor in = bytes_of(contents);
    if (bytes_u32(&in) != JITDUMP_MAGIC)
        return fail(error, "it is not a jitdump of this byte order");
    bytes_u32(&in); /* The version. */
    uint32_t header_size = bytes_u32(&in);
    in = bytes_of(contents);
    bytes_take(&in, header_size);

    struct table names;
    table_init(&names, sizeof(const char *));
    bool ok = !in.overrun;
    size_t offset = 0;
    while (ok && in.rest.size) {
        offset = contents.size - in.rest.size;
        struct jit_record_head head;
        bytes_copy(&in, &head, sizeof head);
        struct byte_cursor body = bytes_of(bytes_take(&in, (uint64_t)head.size - sizeof head));
        ok =
            !in.overrun && (head.kind > JIT_CODE_MOVE || take_code(body, head.kind, &names, table));
    }
    table_deinit(&names);
    symbol_table_finish(table);
    return ok || fail(error, "it is damaged or cut at byte %zu", offset);
}
