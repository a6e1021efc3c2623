#include "input/perfdata/facts.h"

#include "input/perfdata/event_name.h"
#include "util/shell.h"

static const char *const fact_names[] = {
    [FEATURE_HOST] = "host",
    [FEATURE_OS_RELEASE] = "kernel",
    [FEATURE_PERF_VERSION] = "perf_version",
    [FEATURE_ARCH] = "arch",
    [FEATURE_CPU_COUNTS] = "cpus",
    [FEATURE_CPU_MODEL] = "cpu_model",
    [FEATURE_CPU_ID] = "cpu_id",
    [FEATURE_MEMORY] = "memory_kib",
    [FEATURE_COMMAND_LINE] = "perf_command",
};

void describe_feature(const struct sink *sink, uint64_t feature, struct slice contents)
{
    if (!sink->take_row || feature >= COUNT_OF(fact_names) || !fact_names[feature])
        return;
    struct byte_cursor in = bytes_of(contents);
    struct buffer value = {0};
    if (feature == FEATURE_CPU_COUNTS) {
        bytes_u32(&in); /* This count includes offline processors. */
        buffer_add_decimal(&value, bytes_u32(&in));
    } else if (feature == FEATURE_MEMORY) {
        buffer_add_decimal(&value, bytes_u64(&in));
    } else if (feature == FEATURE_COMMAND_LINE) {
        for (uint32_t count = bytes_u32(&in); count && !in.overrun; count--)
            add_shell_word(&value, take_text(&in));
    } else {
        buffer_add(&value, take_text(&in));
    }
    if (value.size && !in.overrun)
        sink->describe(sink->context, slice_of(fact_names[feature]), buffer_slice(&value));
    buffer_deinit(&value);
}

static void walk_attributes(const struct payload *payload, field_visitor *visit, void *context)
{
    const struct perf_event_attr *attr = payload->format;
    const struct {
        const char *name;
        uint64_t value;
    } all[] = {
        {"type", attr->type},
        {"config", attr->config},
        {"config1", attr->config1},
        {"config2", attr->config2},
        {attr->freq ? "sample_freq" : "sample_period", attr->sample_period},
        {"sample_type", attr->sample_type},
        {"read_format", attr->read_format},
        {"inherit", attr->inherit},
        {"pinned", attr->pinned},
        {"exclusive", attr->exclusive},
        {"exclude_user", attr->exclude_user},
        {"exclude_kernel", attr->exclude_kernel},
        {"exclude_hv", attr->exclude_hv},
        {"exclude_idle", attr->exclude_idle},
        {"exclude_host", attr->exclude_host},
        {"exclude_guest", attr->exclude_guest},
        {"exclude_callchain_kernel", attr->exclude_callchain_kernel},
        {"exclude_callchain_user", attr->exclude_callchain_user},
        {"precise_ip", attr->precise_ip},
        {"use_clockid", attr->use_clockid},
        {"clockid", (uint32_t)attr->clockid},
        {"branch_sample_type", attr->branch_sample_type},
        {"sample_regs_user", attr->sample_regs_user},
        {"sample_stack_user", attr->sample_stack_user},
        {"sample_max_stack", attr->sample_max_stack},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        struct field field = {
            .name = slice_of(all[i].name), .number = all[i].value, .has_number = true};
        bool names_the_event = i < 2;
        if ((field.number || names_the_event) && !visit(context, &field))
            return;
    }
}

void describe_attributes(const struct sink *sink, const struct recorded_event *event,
                         const struct tracepoints *tracepoints)
{
    const struct tracepoint *tracepoint = event->tracepoint;
    if (!event->type && event->attr.type == PERF_TYPE_TRACEPOINT)
        tracepoint = tracepoints_find(tracepoints, event->attr.config);
    struct buffer name = {0};
    buffer_add(&name, SLICE("event:"));
    add_event_name(&name, event, tracepoint);
    struct buffer value = {0};
    add_fields_as_json(&value, &(struct payload){.format = &event->attr, .walk = walk_attributes});
    sink->describe(sink->context, buffer_slice(&name), buffer_slice(&value));
    buffer_deinit(&name);
    buffer_deinit(&value);
}
