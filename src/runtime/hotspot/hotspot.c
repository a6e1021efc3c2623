/* HotSpot: carries a native walk on through interpreted and compiled Java frames, on x86-64. */
#include <stdlib.h>

#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/methods.h"
#include "runtime/runtime.h"
#include "util/clock.h"

/* Other compiled code may by then have the address, and even a call at the same place. */
#define LONGEST_DELAY (250 * MILLISECOND)

enum {
    WORD = sizeof(uint64_t),
    /* From an interpreted frame's pointer. The VM's tables lack these. */
    CALLER_SP_SLOT = -1 * WORD,
    METHOD_SLOT = -3 * WORD,
    BYTECODE_SLOT = -8 * WORD,
    MOST_INLINED = 256,
    CALLS_LIMIT = 16 << 20,
};

/* No two compilations have one id. */
struct compiled_call {
    uint64_t pc;
    uint64_t compile_id;
};

struct hotspot {
    struct vm vm;
    enum vm_state state;
    struct health *health;
    struct java_methods methods;
    uint64_t epoch; /* The count of unloaded classes for which `methods` hold. */

    struct table calls; /* struct compiled_call -> a slice of frame_id, innermost first */
    struct arena call_frames;
    struct buffer frames;  /* Of frame_id: those of the present step. */
    bool has_read_methods; /* In that step. */
};

static void *create(const struct loaded_runtime *loaded)
{
    if (host_arch.link != NO_REGISTER) {
        health_add_unknown_runtime(loaded->health, "HotSpot on %s", host_arch.names[0]);
        return NULL;
    }
    struct hotspot *hotspot = must_calloc(1, sizeof *hotspot);
    vm_init(&hotspot->vm, loaded->binary->file, loaded->bias);
    hotspot->health = loaded->health;
    java_methods_init(&hotspot->methods);
    table_init(&hotspot->calls, sizeof(struct slice));
    return hotspot;
}

static void destroy(void *state)
{
    struct hotspot *hotspot = state;
    java_methods_deinit(&hotspot->methods);
    table_deinit(&hotspot->calls);
    arena_deinit(&hotspot->call_frames);
    buffer_deinit(&hotspot->frames);
    free(hotspot);
}

static bool is_running(struct hotspot *hotspot, struct memory *memory)
{
    hotspot->vm.memory = memory;
    if (hotspot->state == VM_NOT_STARTED) {
        hotspot->state = vm_load(&hotspot->vm);
        if (hotspot->state == VM_UNKNOWN)
            health_add_unknown_runtime(hotspot->health, "HotSpot %u", hotspot->vm.version);
    }
    hotspot->vm.has_failed = false;
    return hotspot->state == VM_RUNNING;
}

static void plan_hotspot(void *state, struct memory *memory, struct runtime_plan *plan)
{
    struct hotspot *hotspot = state;
    plan->needs_reader = true;
    if (memory && is_running(hotspot, memory))
        plan->epoch_address = hotspot->vm.unloaded_classes;
}

/* A method's address may be another's once a class has been unloaded. */
static void settle_epoch(struct hotspot *hotspot, struct walk *walk)
{
    uint64_t counter = hotspot->vm.unloaded_classes;
    walk->has_epoch = true;
    if (counter && !walk->is_late)
        walk->epoch = vm_read(&hotspot->vm, counter, WORD);
    if (counter)
        walk_add_witness(walk, counter, walk->epoch);
    else
        walk->is_repeatable = false;
    if (!counter || walk->epoch != hotspot->epoch)
        java_methods_forget(&hotspot->methods);
    hotspot->epoch = walk->epoch;
}

/* Whether the methods that have just been read are those that the thread was in. */
static bool are_methods_timely(struct hotspot *hotspot, const struct walk *walk)
{
    if (!walk->is_late || !hotspot->has_read_methods)
        return true;
    if (!hotspot->vm.unloaded_classes)
        return walk->delay <= LONGEST_DELAY;
    memory_begin(walk->memory, walk->memory->tid);
    if (vm_read(&hotspot->vm, hotspot->vm.unloaded_classes, WORD) == walk->epoch &&
        !hotspot->vm.has_failed)
        return true;
    java_methods_forget(&hotspot->methods);
    return false;
}

static const struct java_method *method_at(struct hotspot *hotspot, const struct walk *walk,
                                           uint64_t address)
{
    return java_method_at(&hotspot->methods, &hotspot->vm, walk->unwinder->binaries->store, address,
                          &hotspot->has_read_methods);
}

/* False if there is no such method, or no such place in it. */
static bool add_method(struct hotspot *hotspot, const struct walk *walk,
                       const struct java_method *method, uint64_t index)
{
    if (!method || (index != NO_BYTECODE && index >= method->code_size))
        return false;
    frame_id frame = java_frame_of(method, (uint32_t)index, walk->unwinder->raw);
    if (!method->is_hidden)
        buffer_add(&hotspot->frames, KEY_OF(frame));
    return true;
}

static bool name_interpreted(struct hotspot *hotspot, struct walk *walk)
{
    uint64_t fp;
    uint64_t address;
    uint64_t bytecode;
    if (!walk_read_fp(walk, &fp) || !walk_read(walk, fp + (uint64_t)METHOD_SLOT, &address) ||
        !walk_read(walk, fp + (uint64_t)BYTECODE_SLOT, &bytecode))
        return false;
    const struct java_method *method = method_at(hotspot, walk, address);
    /* The interpreter saves its place only when it calls. */
    bool has_place = method && method->code_size && !walk->state.is_first;
    return add_method(hotspot, walk, method, has_place ? bytecode - method->code : NO_BYTECODE) &&
           are_methods_timely(hotspot, walk);
}

static bool name_scopes(struct hotspot *hotspot, const struct walk *walk,
                        const struct code_blob *blob, uint64_t pc)
{
    struct vm *vm = &hotspot->vm;
    bool is_call = blob->kind == BLOB_OF_METHOD && !walk->state.is_first;
    uint32_t scope = is_call ? scope_at(vm, blob->address, pc) : 0;
    /* A call that cannot stop for the collector has no scope. In a late walk, it may be no call. */
    if (!scope)
        return !(is_call && walk->is_late) &&
               add_method(hotspot, walk,
                          method_at(hotspot, walk, vm_pointer(vm, blob->address, NMETHOD_METHOD)),
                          NO_BYTECODE);
    for (size_t depth = 0; scope && depth < MOST_INLINED; depth++) {
        struct java_scope found = read_scope(vm, blob->address, scope);
        const struct java_method *method = method_at(hotspot, walk, found.method);
        if (!add_method(hotspot, walk, method,
                        method && method->code_size ? found.index : NO_BYTECODE))
            return false;
        scope = found.caller;
    }
    return !scope;
}

static uint64_t read_witness(struct hotspot *hotspot, struct walk *walk, uint64_t address)
{
    uint64_t value = vm_read(&hotspot->vm, address, WORD);
    walk_add_witness(walk, address, value);
    return value;
}

static bool name_compiled(struct hotspot *hotspot, struct walk *walk, const struct code_blob *blob,
                          uint64_t pc)
{
    struct vm *vm = &hotspot->vm;
    /* New code may cover the pc and leave the old header as it was, but not the segment map too. */
    read_witness(hotspot, walk, blob->map_entry / WORD * WORD);
    struct compiled_call call = {
        pc, (uint32_t)read_witness(hotspot, walk, blob->address + vm->fields[NMETHOD_COMPILE_ID])};
    uint64_t saved_pc = walk->state.bases[BASE_SP] + vm_u32(vm, blob->address, NMETHOD_ORIGINAL_PC);
    if (blob->kind == BLOB_OF_METHOD && is_deopt_handler(vm, blob->address, pc) &&
        !walk_read(walk, saved_pc, &call.pc))
        return false;

    const struct slice *known = table_get(&hotspot->calls, KEY_OF(call));
    if (known) {
        buffer_add(&hotspot->frames, *known);
        return !vm->has_failed;
    }
    if ((walk->is_late && walk->delay > LONGEST_DELAY) ||
        !name_scopes(hotspot, walk, blob, call.pc) || vm->has_failed ||
        !are_methods_timely(hotspot, walk))
        return false;
    if (table_footprint(&hotspot->calls) + hotspot->call_frames.total > CALLS_LIMIT) {
        table_clear(&hotspot->calls);
        arena_reset(&hotspot->call_frames);
    }
    *(struct slice *)table_at(&hotspot->calls, KEY_OF(call)) =
        arena_copy(&hotspot->call_frames, buffer_slice(&hotspot->frames));
    return true;
}

/* The size of a frame in doubt is in doubt too, so the walk ends there. */
static bool leave_blob(struct hotspot *hotspot, struct walk *walk, const struct code_heap *heap,
                       uint64_t pc, struct unwind_rule *rule)
{
    struct code_blob blob;
    *rule = (struct unwind_rule){.kind = RULE_NONE};
    if (!find_blob(&hotspot->vm, heap, walk->state.address, &blob) ||
        (blob.kind != BLOB_OF_STUB && !name_compiled(hotspot, walk, &blob, pc)))
        return false;
    int32_t size = (int32_t)blob.frame_size;
    if (size)
        *rule = (struct unwind_rule){RULE_CALL,
                                     {size, BASE_SP, false},
                                     {size - 2 * WORD, BASE_SP, true},
                                     {size - WORD, BASE_SP, true}};
    else if (walk->state.is_first)
        *rule = frame_pointer_rule;
    return true;
}

static bool step(void *state, struct walk *walk, struct unwind_rule *rule)
{
    struct hotspot *hotspot = state;
    const struct vm *vm = &hotspot->vm;
    bool is_readable = is_running(hotspot, walk->memory);
    const struct code_heap *heap = is_readable ? code_heap_of(vm, walk->state.address) : NULL;
    walk->is_repeatable &= hotspot->state != VM_NOT_STARTED;
    if (!heap)
        return false;
    if (!walk->has_epoch)
        settle_epoch(hotspot, walk);

    uint64_t pc = walk->state.address + !walk->state.is_first;
    hotspot->frames.size = 0;
    hotspot->has_read_methods = false;
    *rule = frame_pointer_rule;
    bool is_named = true;
    if (pc > vm->interpreter_start && pc < vm->interpreter_end) {
        rule->sp = (struct rule_value){CALLER_SP_SLOT, BASE_FP, true};
        is_named = name_interpreted(hotspot, walk);
    } else if (pc != vm->call_stub_return) {
        is_named = leave_blob(hotspot, walk, heap, pc, rule);
    }

    const frame_id *frames = (const void *)hotspot->frames.data;
    for (size_t i = 0; is_named && i < hotspot->frames.size / sizeof *frames; i++)
        walk_add_frame(walk, frames[i]);
    if (!is_named)
        walk_add_frame(walk, walk_own_frame(walk));
    walk->is_repeatable &= is_named;
    return true;
}

const struct runtime hotspot_runtime = {.symbol = "gHotSpotVMStructs",
                                        .create = create,
                                        .destroy = destroy,
                                        .plan = plan_hotspot,
                                        .step = step};
