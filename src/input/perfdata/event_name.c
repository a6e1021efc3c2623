#include "input/perfdata/event_name.h"

static const char *const hardware_names[] = {
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};

static const char *const software_names[] = {
    "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
    "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
};

static void add_modifiers(struct buffer *name, const struct perf_event_attr *attr)
{
    buffer_add_char(name, ':');
    bool limits_modes = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
    if (limits_modes)
        buffer_printf(name, "%s%s%s", attr->exclude_kernel ? "" : "k",
                      attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
    buffer_add(name, slice_first(SLICE("ppp"), attr->precise_ip));
    if (attr->exclude_host || attr->exclude_guest == (limits_modes || attr->precise_ip))
        buffer_printf(name, "%s%s", attr->exclude_host ? "" : "H", attr->exclude_guest ? "" : "G");
    name->size -= slice_ends(buffer_slice(name), ":");
}

static void add_name_from_attr(struct buffer *name, const struct perf_event_attr *attr)
{
    if (attr->type == PERF_TYPE_TRACEPOINT) {
        buffer_printf(name, "tracepoint-%llu", attr->config);
        return;
    }
    if (attr->type == PERF_TYPE_HARDWARE && attr->config < COUNT_OF(hardware_names))
        buffer_add(name, slice_of(hardware_names[attr->config]));
    else if (attr->type == PERF_TYPE_SOFTWARE && attr->config < COUNT_OF(software_names))
        buffer_add(name, slice_of(software_names[attr->config]));
    else if (attr->type == PERF_TYPE_RAW)
        buffer_printf(name, "raw 0x%llx", attr->config);
    else
        buffer_printf(name, "type-%u/0x%llx/", attr->type, attr->config);
    add_modifiers(name, attr);
}

void add_event_name(struct buffer *name, const struct recorded_event *event,
                    const struct tracepoint *tracepoint)
{
    /* perf prints a tracepoint's plain name, without the terms that it was recorded with. */
    if (tracepoint)
        buffer_add(name, tracepoint->name);
    else if (event->name.size)
        buffer_add(name, event->name);
    else
        add_name_from_attr(name, &event->attr);
}
