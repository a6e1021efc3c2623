#include "input/perfdata/sample.h"

#include "model/sample.h"
#include "util/number.h"

static inline uint64_t word_if(struct byte_cursor *in, uint64_t is_present, uint64_t otherwise)
{
    return is_present ? bytes_u64(in) : otherwise;
}

static void parse_counters(struct byte_cursor *in, uint64_t format, struct sample_record *sample)
{
    const size_t word = sizeof(uint64_t);
    size_t times = (format & PERF_FORMAT_TOTAL_TIME_ENABLED ? word : 0) +
                   (format & PERF_FORMAT_TOTAL_TIME_RUNNING ? word : 0);
    size_t after_value =
        (format & PERF_FORMAT_ID ? word : 0) + (format & READ_FORMAT_LOST ? word : 0);

    /* A group has its times once, before the values. A single counter has them before its id. */
    uint64_t count = word_if(in, format & PERF_FORMAT_GROUP, 1);
    if (format & PERF_FORMAT_GROUP) {
        bytes_take(in, times);
        times = 0;
    }
    sample->counter_id_offset = word + times;
    sample->counter_size = word + times + after_value;
    sample->counters = bytes_take_array(in, count, sample->counter_size);
    if (!(format & PERF_FORMAT_ID))
        sample->counters.size = 0;
}

static void parse_branches(struct byte_cursor *in, uint64_t branch_type,
                           struct sample_record *sample)
{
    uint64_t count = bytes_u64(in);
    word_if(in, branch_type & BRANCH_HARDWARE_INDEX, 0);
    sample->branches = bytes_take_array(in, count, sizeof(struct recorded_branch));
    if (branch_type & BRANCH_COUNTERS)
        bytes_take_array(in, count, sizeof(uint64_t));
}

static void parse_dump(struct byte_cursor *in, const struct perf_event_attr *attr,
                       struct sample_record *sample)
{
    struct stack_dump *dump = &sample->dump;
    uint64_t abi =
        word_if(in, attr->sample_type & PERF_SAMPLE_REGS_USER, PERF_SAMPLE_REGS_ABI_NONE);
    sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
    if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
        dump->register_mask = attr->sample_regs_user;
        dump->registers = bytes_take_array(in, count_bits(dump->register_mask), sizeof(uint64_t));
    }
    if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
        return;

    /* The kernel reserves the full size, and then says how much of the stack existed. */
    uint64_t reserved = bytes_u64(in);
    dump->stack = bytes_take(in, reserved);
    uint64_t used = word_if(in, reserved, 0);
    in->overrun |= used > reserved;
    dump->stack = slice_first(dump->stack, (size_t)used);
    dump->is_full = used == reserved;
    sample->register_abi = abi;
}

bool sample_parse(const struct perf_event_attr *attr, const struct record *record,
                  struct sample_record *sample)
{
    uint64_t type = attr->sample_type;
    struct byte_cursor in = bytes_of(record->body);
    /* A constant, since a copy of a slice that was just written stalls. */
    static const struct sample_record empty = {.counters = {"", 0},
                                               .chain = {"", 0},
                                               .raw = {"", 0},
                                               .branches = {"", 0},
                                               .dump = {.registers = {"", 0}, .stack = {"", 0}},
                                               .register_abi = PERF_SAMPLE_REGS_ABI_NONE};
    *sample = empty;
    sample->mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

    word_if(&in, type & PERF_SAMPLE_IDENTIFIER, 0);
    sample->ip = word_if(&in, type & PERF_SAMPLE_IP, 0);
    sample->pid = type & PERF_SAMPLE_TID ? (int32_t)bytes_u32(&in) : UNKNOWN_ID;
    sample->tid = type & PERF_SAMPLE_TID ? (int32_t)bytes_u32(&in) : UNKNOWN_ID;
    sample->time = word_if(&in, type & PERF_SAMPLE_TIME, UNKNOWN_TIME);
    sample->address = word_if(&in, type & PERF_SAMPLE_ADDR, 0);
    word_if(&in, type & PERF_SAMPLE_ID, 0);
    word_if(&in, type & PERF_SAMPLE_STREAM_ID, 0);
    sample->cpu = (int32_t)word_if(&in, type & PERF_SAMPLE_CPU, (uint32_t)UNKNOWN_ID);
    sample->period = word_if(&in, type & PERF_SAMPLE_PERIOD,
                             attr->freq || !attr->sample_period ? 1 : attr->sample_period);

    if (type & PERF_SAMPLE_READ)
        parse_counters(&in, attr->read_format, sample);
    if (type & PERF_SAMPLE_CALLCHAIN)
        sample->chain = bytes_take_array(&in, bytes_u64(&in), sizeof(uint64_t));
    if (type & PERF_SAMPLE_RAW)
        sample->raw = bytes_take(&in, bytes_u32(&in));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        parse_branches(&in, attr->branch_sample_type, sample);
    parse_dump(&in, attr, sample);
    return !in.overrun;
}
