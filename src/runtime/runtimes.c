#include "runtime/runtimes.h"

#include "stack/unwind/without_cfi.h"

#include <stdlib.h>

extern const struct runtime python_runtime, hotspot_runtime;

static const struct runtime *const runtime_table[] = {&python_runtime, &hotspot_runtime};

enum {
    RUNTIME_COUNT = COUNT_OF(runtime_table)
};

struct runtime_instance {
    const struct binary *binary; /* NULL if the process has not loaded this runtime. */
    uint64_t bias;
    void *state; /* NULL too if its version cannot be read. */
};

struct process_runtimes {
    uint32_t version; /* Of the address space that was searched. */
    bool has_any;
    struct runtime_instance instances[RUNTIME_COUNT];
};

void runtimes_init(struct runtimes *runtimes, struct unwinder *unwinder)
{
    *runtimes = (struct runtimes){.unwinder = unwinder};
    python_codes_init(&runtimes->codes, unwinder);
    table_init(&runtimes->processes, sizeof(struct process_runtimes));
}

static void drop_instance(struct process_runtimes *process, size_t row)
{
    if (process->instances[row].state)
        runtime_table[row]->destroy(process->instances[row].state);
    process->instances[row] = (struct runtime_instance){0};
}

static void drop_all(struct process_runtimes *process)
{
    for (size_t row = 0; row < RUNTIME_COUNT; row++)
        drop_instance(process, row);
    *process = (struct process_runtimes){0};
}

void runtimes_deinit(struct runtimes *runtimes)
{
    for (uint32_t id = 0; id < runtimes->processes.count; id++)
        drop_all(table_value(&runtimes->processes, id));
    table_deinit(&runtimes->processes);
    python_codes_deinit(&runtimes->codes);
    free(runtimes->rows);
}

void runtimes_forget(struct runtimes *runtimes, int32_t pid)
{
    struct process_runtimes *process = table_get(&runtimes->processes, KEY_OF(pid));
    if (process)
        drop_all(process);
}

/* RUNTIME_COUNT if it is none. */
static size_t row_of_binary(struct runtimes *runtimes, struct binary *binary)
{
    RESERVE_ZEROED(runtimes->rows, runtimes->row_capacity, (size_t)binary->number + 1);
    if (!runtimes->rows[binary->number]) {
        if (binary->kind == BINARY_FILE)
            binaries_load(runtimes->unwinder->binaries, binary);
        uint8_t row = binary->file ? 0 : RUNTIME_COUNT;
        while (row < RUNTIME_COUNT && !elf_file_find(binary->file, runtime_table[row]->symbol))
            row++;
        runtimes->rows[binary->number] = (uint8_t)(row + 1);
    }
    return runtimes->rows[binary->number] - 1U;
}

bool is_runtime_binary(struct runtimes *runtimes, struct binary *binary)
{
    return row_of_binary(runtimes, binary) < RUNTIME_COUNT;
}

static bool find_bias(const struct elf_file *file, const struct mapping *code, uint64_t *bias)
{
    for (const struct elf_segment *segment = file->segments;
         segment < file->segments + file->segment_count; segment++) {
        *bias = code->start - code->offset + segment->offset - segment->address;
        if (segment->is_executable && segment->offset < position_in_binary(code, code->end) &&
            code->offset < segment->offset + segment->bytes.size)
            return true;
    }
    return false;
}

/* Returns whether the mapping is one of the runtime's. */
static bool take_mapping(struct runtimes *runtimes, struct process_runtimes *process, size_t row,
                         const struct mapping *code)
{
    struct binaries *binaries = runtimes->unwinder->binaries;
    binaries_load(binaries, code->binary);
    struct loaded_runtime loaded = {code->binary, 0, binaries->health, &runtimes->codes};
    if (!code->binary->file || !find_bias(code->binary->file, code, &loaded.bias))
        return false;
    struct runtime_instance *instance = &process->instances[row];
    if (instance->binary != code->binary || instance->bias != loaded.bias) {
        drop_instance(process, row);
        *instance = (struct runtime_instance){code->binary, loaded.bias,
                                              runtime_table[row]->create(&loaded)};
    }
    return true;
}

static void search_space(struct runtimes *runtimes, struct process_runtimes *process,
                         const struct address_space *space)
{
    bool is_loaded[RUNTIME_COUNT] = {0};
    for (size_t i = 0; i < space->count; i++) {
        size_t row = row_of_binary(runtimes, space->mappings[i].binary);
        if (row < RUNTIME_COUNT && !is_loaded[row])
            is_loaded[row] = take_mapping(runtimes, process, row, &space->mappings[i]);
    }
    process->version = space->version;
    process->has_any = false;
    for (size_t row = 0; row < RUNTIME_COUNT; row++) {
        if (!is_loaded[row])
            drop_instance(process, row);
        process->has_any |= process->instances[row].state != NULL;
    }
}

struct process_runtimes *runtimes_of_process(struct runtimes *runtimes, int32_t pid,
                                             const struct address_space *space)
{
    struct process_runtimes *process = table_at(&runtimes->processes, KEY_OF(pid));
    if (process->version != space->version)
        search_space(runtimes, process, space);
    return process->has_any ? process : NULL;
}

struct runtime_plan plan_for_runtimes(const struct process_runtimes *process, struct memory *memory,
                                      const struct binary *only)
{
    struct runtime_plan plan = {0};
    for (size_t row = 0; row < RUNTIME_COUNT; row++)
        if (process->instances[row].state && (!only || process->instances[row].binary == only))
            runtime_table[row]->plan(process->instances[row].state, memory, &plan);
    return plan;
}

/* Adds the frames where the walk stands, and gives the rule to their caller. */
static bool step_by_runtime(struct walk *walk, const struct process_runtimes *process,
                            const struct mapping *code, struct unwind_rule *rule)
{
    for (size_t row = 0; row < RUNTIME_COUNT && code->binary->kind == BINARY_JIT; row++)
        if (process->instances[row].state && runtime_table[row]->step &&
            runtime_table[row]->step(process->instances[row].state, walk, rule))
            return true;
    return false;
}

/* Returns false if some frame has no rule. */
static bool walk_by_rules(struct walk *walk, const struct process_runtimes *process)
{
    enum step step = walk_start(walk) ? STEP_TAKEN : STEP_STUCK;
    struct unwind_rule rule = {.kind = RULE_CALL};
    struct binary *outermost = NULL;
    bool is_managed = false;
    size_t depth = 0;
    for (; step == STEP_TAKEN && depth < MAX_UNWOUND_FRAMES; depth++) {
        const struct mapping *code = address_space_find(walk->space, walk->state.address);
        /* A caller in no known code could be anything, but the first address is a fact. */
        if (!code && depth == 0)
            walk_add_frame(walk, walk_own_frame(walk));
        if (!can_be_caller(walk->unwinder->binaries, code, walk->state.address, rule.kind))
            break;
        outermost = code->binary;
        is_managed = step_by_runtime(walk, process, code, &rule);
        if (!is_managed) {
            walk_add_frame(walk, walk_own_frame(walk));
            rule = unwinder_rule_at(walk->unwinder, walk->space, &walk->state);
        }
        if (rule.kind == RULE_INTRICATE)
            return false;
        step = walk_follow(walk, rule);
    }
    if (step == STEP_AT_ROOT)
        return true;
    walk_add_frame(walk, TRUNCATED_FRAME);
    if (depth == MAX_UNWOUND_FRAMES)
        unwinder_note_cut(walk->unwinder, NULL, CUT_DEPTH_LIMIT);
    else if (is_managed && step != STEP_UNREADABLE)
        unwinder_note_cut(walk->unwinder, NULL, CUT_JAVA);
    else
        unwinder_note_cut(walk->unwinder, is_managed ? NULL : outermost,
                          cause_of_end(step, rule.kind, &walk->state, walk->dump));
    return true;
}

void walk_with_runtimes(struct walk *walk, const struct process_runtimes *process)
{
    path_id path = unwinder_start(walk->unwinder);
    if (!walk_by_rules(walk, process)) {
        enum cut_cause cause = unwinder_unwind(walk->unwinder, &path, walk->space, walk->dump);
        placed_stack_set(&walk->stack, walk->unwinder->raw,
                         unwinder_stack(walk->unwinder, path, cause));
        walk->is_repeatable = false;
    }
    for (size_t row = 0; row < RUNTIME_COUNT && !walk->is_late; row++)
        if (process->instances[row].state && runtime_table[row]->splice)
            runtime_table[row]->splice(process->instances[row].state, walk);
}
