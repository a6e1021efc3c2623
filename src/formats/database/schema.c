#include "formats/database/schema.h"

#include "formats/database/format.h"
#include "formats/database/sample_layout.h"
#include "util/buffer.h"

/* All but those of sample_layout.h. */
static const char tables[] =
    "CREATE TABLE health (name TEXT PRIMARY KEY, value NUMERIC NOT NULL) WITHOUT ROWID;\n"
    "CREATE TABLE problems (kind TEXT NOT NULL, message TEXT NOT NULL);\n"
    "CREATE TABLE inputs (id INTEGER PRIMARY KEY, last_sample INTEGER);\n"
    "CREATE TABLE facts (\n"
    "  input INTEGER REFERENCES inputs, name TEXT, value TEXT NOT NULL,\n"
    "  PRIMARY KEY (input, name)) WITHOUT ROWID;\n"
    "CREATE TABLE syscalls (id INTEGER PRIMARY KEY, name TEXT NOT NULL, family TEXT NOT NULL,\n"
    "  returns_bytes INTEGER NOT NULL);\n"
    "CREATE TABLE names (id INTEGER PRIMARY KEY, text TEXT NOT NULL, bytes BLOB);\n"
    "CREATE TABLE event_rows (id INTEGER PRIMARY KEY, name INTEGER REFERENCES names,\n"
    "  is_declared INTEGER NOT NULL);\n"
    "CREATE TABLE thread_rows (id INTEGER PRIMARY KEY, pid INTEGER, tid INTEGER,\n"
    "  comm INTEGER REFERENCES names);\n"
    "CREATE TABLE frame_rows (\n"
    "  id INTEGER PRIMARY KEY, function INTEGER REFERENCES names,\n"
    "  symbol INTEGER REFERENCES names, symbol_offset INTEGER,\n"
    "  binary INTEGER REFERENCES names, address INTEGER,\n"
    "  source_file INTEGER REFERENCES names, line INTEGER,\n"
    "  is_inlined INTEGER, is_kernel INTEGER, is_jit INTEGER);\n"
    "CREATE TABLE stack_rows (stack INTEGER, depth INTEGER, frame INTEGER REFERENCES frame_rows,\n"
    "  PRIMARY KEY (stack, depth)) WITHOUT ROWID;\n"
    "CREATE TABLE branch_rows (\n"
    "  branch_stack INTEGER, position INTEGER, from_ip INTEGER, to_ip INTEGER, flags INTEGER,\n"
    "  from_place INTEGER REFERENCES frame_rows, to_place INTEGER REFERENCES frame_rows,\n"
    "  PRIMARY KEY (branch_stack, position)) WITHOUT ROWID;\n";

#define NAME(column) "(SELECT text FROM names WHERE id = " column ")"

/* clang-format off */
#define INPUT "(SELECT min(id) FROM inputs WHERE ifnull(last_sample, r.id) >= r.id) AS input"
#define BYTES "CASE WHEN s.returns_bytes THEN max(r.result, 0) ELSE r.message_bytes END AS bytes"
#define LOCATION(table, prefix) \
    "  " NAME(table ".binary") " AS " prefix "binary, " table ".address AS " prefix "address,\n" \
    "  " NAME(table ".function") " AS " prefix "function,\n" \
    "  " NAME(table ".symbol") " AS " prefix "symbol,\n" \
    "  " table ".symbol_offset AS " prefix "symbol_offset,\n" \
    "  " NAME(table ".source_file") " AS " prefix "source_file, " table ".line AS " prefix "line,\n"

_Static_assert(CPU_MODE_KERNEL == 1 && CPU_MODE_HYPERVISOR == 3 && CPU_MODE_GUEST_KERNEL == 4 &&
               CPU_MODE_GUEST_USER == 5, "the view `samples` has these numbers");

/* In each text, %s stands for the columns from after version 1. CROSS keeps the order of ids. */
static const char rows_view[] =
    "CREATE VIEW sample_rows AS SELECT\n"
    "  v.id, time, event, thread, cpu, stack, period, fd, file, syscall, requested, result,\n"
    "  duration, has_entry, has_exit, source_fd, source_file, message_bytes, ip, mode, place,\n"
    "  branch_stack, fields%s\n"
    "FROM sample_values v CROSS JOIN sample_shapes s ON s.id = v.shape;\n";

static const char sample_views[] =
    "CREATE VIEW samples AS SELECT\n"
    "  r.id, r.time, " NAME("e.name") " AS event,\n"
    "  " NAME("t.comm") " AS comm, t.pid, t.tid, r.cpu, r.period, r.ip,\n"
    LOCATION("p", "")
    "  r.mode IN (1, 4) AS is_kernel, r.mode IN (4, 5) AS is_guest, r.mode = 3 AS is_hypervisor,\n"
    "  r.fields, r.stack, r.branch_stack, s.name AS syscall, r.fd, " NAME("r.file") " AS file,\n"
    "  r.requested, " BYTES ", r.result, r.duration,\n"
    "  " INPUT "%s\n"
    "FROM sample_rows r JOIN event_rows e ON e.id = r.event\n"
    "JOIN thread_rows t ON t.id = r.thread LEFT JOIN frame_rows p ON p.id = r.place\n"
    "LEFT JOIN syscalls s ON s.id = r.syscall;\n"

    "CREATE VIEW branches AS SELECT b.branch_stack, b.position, b.from_ip,\n"
    LOCATION("f", "from_")
    "  b.to_ip,\n"
    LOCATION("t", "to_")
    "  b.flags & 1 AS is_mispredicted, b.flags >> 1 & 1 AS is_predicted,\n"
    "  b.flags >> 2 & 1 AS is_in_transaction, b.flags >> 3 & 1 AS is_abort,\n"
    "  b.flags >> 4 & 65535 AS cycles\n"
    "FROM branch_rows b LEFT JOIN frame_rows f ON f.id = b.from_place\n"
    "LEFT JOIN frame_rows t ON t.id = b.to_place;\n";

static const char other_views[] =
    "CREATE VIEW calls AS SELECT\n"
    "  r.id, r.time, " NAME("t.comm") " AS comm, t.pid, t.tid,\n"
    "  s.name AS syscall, s.family, r.fd, " NAME("r.file") " AS file, r.requested,\n"
    "  " BYTES ",\n"
    "  CASE WHEN r.result < 0 THEN -r.result END AS errno, r.result, r.duration, r.stack,\n"
    "  r.source_fd, " NAME("r.source_file") " AS source_file,\n"
    "  " INPUT "%s\n"
    "FROM sample_rows r JOIN syscalls s ON s.id = r.syscall\n"
    "JOIN thread_rows t ON t.id = r.thread;\n"

    "CREATE VIEW frames AS SELECT\n"
    "  s.stack, s.depth, " NAME("f.function") " AS function,\n"
    "  " NAME("f.symbol") " AS symbol, f.symbol_offset,\n"
    "  " NAME("f.binary") " AS binary, f.address,\n"
    "  " NAME("f.source_file") " AS source_file, f.line,\n"
    "  f.is_inlined, f.is_kernel, f.is_jit\n"
    "FROM stack_rows s JOIN frame_rows f ON f.id = s.frame;\n"

    "CREATE VIEW stacks AS SELECT leaf.stack, (\n"
    "  SELECT group_concat(function, ';') FROM (\n"
    "    SELECT function FROM frames WHERE stack = leaf.stack ORDER BY depth DESC)) AS folded\n"
    "FROM stack_rows leaf WHERE leaf.depth = 0;\n"

    "CREATE VIEW files AS SELECT file,\n"
    "  sum(family = 'open') AS opens, sum(family = 'read') AS reads,\n"
    "  sum(CASE family WHEN 'read' THEN ifnull(bytes, 0) ELSE 0 END) AS bytes_read,\n"
    "  sum(family = 'write') AS writes,\n"
    "  sum(CASE family WHEN 'write' THEN ifnull(bytes, 0) ELSE 0 END) AS bytes_written,\n"
    "  sum(family = 'sync') AS syncs, count(errno) AS errors,\n"
    "  sum(family = 'metadata') AS metadata, sum(family = 'fault') AS faults,\n"
    "  sum(disk_bytes) AS disk_bytes\n"
    "FROM (\n"
    "  SELECT file, replace(family, 'copy', 'write') AS family, bytes, errno, disk_bytes\n"
    "  FROM calls\n"
    "  UNION ALL SELECT source_file, 'read', bytes, errno, disk_bytes\n"
    "  FROM calls WHERE family = 'copy')\n"
    "WHERE file IS NOT NULL GROUP BY file;\n";
/* clang-format on */

static void list_syscalls(struct sql *sql)
{
    struct sqlite3_stmt *insert = sql_prepare(sql, "INSERT INTO syscalls VALUES (?, ?, ?, ?)");
    for (size_t i = 0; i < syscall_count; i++)
        if (syscall_is_operation(&syscalls[i]))
            SQL_EXECUTE(sql, insert, sql_integer((int64_t)i), sql_text(slice_of(syscalls[i].name)),
                        sql_text(slice_of(family_table[syscalls[i].family].name)),
                        sql_integer(syscalls[i].returns_bytes));
}

static void add_sample_tables(struct buffer *text, const struct sample_layout *layout)
{
    for (size_t table = 0; table < SAMPLE_TABLE_COUNT; table++) {
        buffer_printf(text, "CREATE TABLE %s (\n  id INTEGER PRIMARY KEY",
                      sample_table_names[table]);
        for (size_t i = 0; i < layout->count; i++)
            if (layout->all[i].table == table)
                buffer_printf(text, ",\n  %s %s", layout->all[i].name, layout->all[i].type);
        buffer_add(text, SLICE(");\n"));
    }
}

static void add_views(struct buffer *text, const struct column_list *columns)
{
    struct buffer stored = {0};
    struct buffer shown = {0};
    for (size_t i = columns->first_version_count; i < columns->count; i++) {
        const char *name = columns->all[i]->name;
        bool is_name = columns->all[i]->type == CELL_NAME;
        buffer_printf(&stored, ", %s", name);
        if (!(columns->all[i]->targets & IS_INTERNAL))
            buffer_printf(&shown, is_name ? ", " NAME("r.%s") " AS %s" : ", r.%s AS %s", name,
                          name);
    }
    buffer_printf(text, rows_view, buffer_string(&stored));
    buffer_printf(text, sample_views, buffer_string(&shown));
    buffer_printf(text, other_views, buffer_string(&shown));
    buffer_deinit(&stored);
    buffer_deinit(&shown);
}

void create_schema(struct sql *sql)
{
    struct sample_layout layout;
    sample_layout_init(&layout);
    struct buffer text = {0};
    buffer_printf(&text, "PRAGMA application_id = %d; PRAGMA user_version = %d;\n%s",
                  RECORDING_APPLICATION_ID, RECORDING_VERSION, tables);
    add_sample_tables(&text, &layout);
    add_views(&text, &layout.operation);
    sql_run(sql, buffer_string(&text));
    buffer_deinit(&text);
    list_syscalls(sql);
}
