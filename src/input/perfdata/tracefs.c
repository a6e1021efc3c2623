#include "input/perfdata/tracefs.h"

#include <glob.h>

#include "util/file.h"
#include "util/number.h"

enum {
    MAX_FORMAT_SIZE = 1 << 20
};

static bool holds_wanted_id(const char *path, const uint64_t *ids, size_t count)
{
    struct buffer text = {0};
    read_regular_file(path, sizeof "18446744073709551615", &text);
    struct slice digits = buffer_slice(&text);
    uint64_t id;
    bool is_wanted = false;
    for (size_t i = take_decimal(&digits, &id) ? 0 : count; i < count; i++)
        is_wanted |= ids[i] == id;
    buffer_deinit(&text);
    return is_wanted;
}

struct tracepoint *read_running_format(struct tracepoints *tracepoints, struct slice folder)
{
    struct slice system =
        slice_basename(slice_between(folder.data, slice_basename(folder).data - 1));

    struct buffer path = {0};
    struct buffer format = {0};
    buffer_add(&path, folder);
    buffer_add(&path, SLICE("/format"));
    struct tracepoint *tracepoint =
        read_regular_file(buffer_string(&path), MAX_FORMAT_SIZE, &format)
            ? tracepoints_add(tracepoints, system, buffer_slice(&format))
            : NULL;
    buffer_deinit(&path);
    buffer_deinit(&format);
    return tracepoint;
}

static void borrow_format(struct tracepoints *tracepoints, struct slice id_path)
{
    slice_drop_suffix(&id_path, "/id");
    struct tracepoint *tracepoint = read_running_format(tracepoints, id_path);
    if (tracepoint)
        tracepoint->is_borrowed = true;
}

void borrow_running_formats(struct tracepoints *tracepoints, const uint64_t *ids, size_t count)
{
    glob_t found;
    if (count == 0 || glob("/sys/kernel/tracing/events/*/*/id", GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (holds_wanted_id(found.gl_pathv[i], ids, count))
            borrow_format(tracepoints, slice_of(found.gl_pathv[i]));
    globfree(&found);
}
