#include "paired.h"

#include <inttypes.h>
#include <stdlib.h>

static void add_number(struct buffer *out, struct optional number)
{
    if (number.is_known)
        buffer_printf(out, " %" PRId64, number.value);
    else
        buffer_printf(out, " -");
}

static void take_operation(void *context, const struct operation *operation)
{
    struct paired *paired = context;
    buffer_printf(&paired->calls, "%" PRId32 " %s", operation->origin.tid, operation->kind->name);
    add_number(&paired->calls, operation->requested);
    add_number(&paired->calls, operation->bytes);
    add_number(&paired->calls, operation->duration);
    buffer_add_char(&paired->calls, ';');
    if (operation->kind->effect != EFFECT_OPEN)
        buffer_printf(&paired->files, "%s%s%s;",
                      store_string(&paired->store, operation->source.file).data,
                      operation->source.file ? ">" : "",
                      store_string(&paired->store, operation->descriptor.file).data);
}

static void take_row(void *context, const struct sample *sample, const struct operation *operation)
{
    struct paired *paired = context;
    buffer_printf(&paired->rows, "%s%s", operation->kind ? "+" : "",
                  store_string(&paired->store, sample->type->name).data);
    if (sample->payload.bytes.size)
        buffer_add(&paired->rows, sample->payload.bytes);
    buffer_add_char(&paired->rows, ';');
}

static void take_sample(void *context, const struct sample *sample, struct descriptor descriptor)
{
    (void)sample, (void)descriptor;
    ((struct paired *)context)->origin.time += 10;
}

static bool needs_descriptor(void *context, const struct sample *sample)
{
    (void)context, (void)sample;
    return false;
}

int paired_set_up(void **state)
{
    struct paired *paired = *state = must_calloc(1, sizeof *paired);
    paired->origin = (struct origin){.pid = 1, .tid = 1};
    store_init(&paired->store);
    pairing_init(&paired->pairing, &paired->store, &paired->health,
                 (struct sink){.context = paired,
                               .take_sample = take_sample,
                               .take_operation = take_operation,
                               .take_row = take_row,
                               .needs_descriptor = needs_descriptor,
                               .wants_files = true});
    return 0;
}

int paired_tear_down(void **state)
{
    struct paired *paired = *state;
    pairing_finish(&paired->pairing);
    store_deinit(&paired->store);
    buffer_deinit(&paired->calls);
    buffer_deinit(&paired->files);
    buffer_deinit(&paired->rows);
    free(paired);
    return 0;
}

void give_sample(struct paired *paired, const char *event, struct sample sample)
{
    sample.type = store_add_event_type(&paired->store, slice_of(event));
    sample.origin = paired->origin;
    sample.syscall = sample.syscall ? sample.syscall : sample.type->role.syscall;
    pairing_sink(&paired->pairing).take_sample(&paired->pairing, &sample);
}

void give_side_band(struct paired *paired, struct side_band side_band)
{
    pairing_sink(&paired->pairing).take_side_band(&paired->pairing, &side_band);
}

static void give_phase(struct paired *paired, const char *phase, const char *syscall,
                       struct sample sample)
{
    struct buffer event = {0};
    buffer_printf(&event, "sys_%s_%s", phase, syscall);
    give_sample(paired, buffer_string(&event), sample);
    buffer_deinit(&event);
}

void give_entry(struct paired *paired, const char *syscall, uint64_t first, uint64_t second,
                uint64_t third)
{
    give_phase(paired, "enter", syscall,
               (struct sample){.args = {first, second, third}, .arg_count = SYSCALL_MAX_ARGS});
}

void give_exit(struct paired *paired, const char *syscall, int64_t result)
{
    give_phase(paired, "exit", syscall,
               (struct sample){.args = {(uint64_t)result}, .arg_count = 1});
}
