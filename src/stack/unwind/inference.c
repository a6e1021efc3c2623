#include "stack/unwind/inference.h"

#include <stdlib.h>

#include "stack/code/instruction.h"
#include "stack/unwind/arch.h"
#include "util/table.h"

enum {
    MAX_INSTRUCTIONS = 16384, /* In each direction. */
    MAX_CHECKED_AFTER_RETURN = 1024,
    MAX_FRAME_SIZE = 1 << 28,
    WORD = 8,
    /* What a call pushes. */
    RETURN_ADDRESS_SIZE = HAS_LINK_REGISTER ? 0 : WORD,
};

/* In terms of the registers at the place where the search began. */
struct known_value {
    enum {
        VALUE_UNKNOWN,
        VALUE_ZERO,
        VALUE_SUM,          /* base + offset */
        VALUE_LOADED,       /* The word there, plus `addend`. */
        VALUE_LOADED_TWICE, /* The word at that. */
    } kind;
    enum tracked_register base;
    int32_t offset, addend;
};

struct code_path {
    uint64_t address;
    struct known_value registers[TRACKED_COUNT];
    struct known_value saved_at[TRACKED_COUNT]; /* Where each was first stored, until popped; */
    struct known_value saved[TRACKED_COUNT];    /* and what it held then. */
    bool has_called;
    int32_t highest_call; /* The greatest offset of the stack pointer at any of its calls. */
};

/* Paths that pass no call come first, since a call may never return. */
struct code_search {
    const struct elf_file *file;
    uint64_t low, high; /* It stays between these. */
    struct table seen;  /* Of addresses. */
    struct code_path *waiting, *after_calls;
    size_t waiting_count, waiting_capacity, after_call_count, after_call_capacity, next_after_call;
};

static struct known_value first_value(enum tracked_register name)
{
    return (struct known_value){VALUE_SUM, name, 0, 0};
}

static bool is_same_value(struct known_value a, struct known_value b)
{
    return a.kind == b.kind && a.base == b.base && a.offset == b.offset && a.addend == b.addend;
}

static bool is_from_sp(struct known_value value)
{
    return value.kind == VALUE_SUM && value.base == TRACKED_SP;
}

static struct known_value plus(struct known_value value, int64_t offset)
{
    int32_t *changed = value.kind == VALUE_SUM ? &value.offset : &value.addend;
    if ((value.kind != VALUE_SUM && value.kind != VALUE_LOADED) || offset < -MAX_FRAME_SIZE ||
        offset > MAX_FRAME_SIZE || llabs(*changed + offset) > MAX_FRAME_SIZE)
        return (struct known_value){0};
    *changed += (int32_t)offset;
    return value;
}

static struct known_value load(const struct code_path *path, struct known_value place)
{
    if (place.kind == VALUE_UNKNOWN)
        return place;
    for (enum tracked_register name = 0; name < TRACKED_COUNT; name++)
        if (is_same_value(path->saved_at[name], place))
            return path->saved[name];
    place.kind = place.kind == VALUE_SUM ? VALUE_LOADED : VALUE_LOADED_TWICE;
    return place;
}

/* A function that ends in a jump to another has its registers saved anew there. */
static void forget_popped(struct code_path *path, struct known_value new_sp)
{
    struct known_value sp = path->registers[TRACKED_SP];
    bool is_comparable = sp.kind == VALUE_SUM && sp.base == new_sp.base;
    if (is_comparable && new_sp.offset <= sp.offset)
        return;
    for (struct known_value *place = path->saved_at; place < path->saved_at + TRACKED_COUNT;
         place++)
        if (new_sp.kind == VALUE_SUM && place->base == new_sp.base && place->offset < new_sp.offset)
            *place = (struct known_value){0};
}

static void apply_effect(struct code_path *path, struct register_effect effect)
{
    struct known_value *subject = &path->registers[effect.subject];
    struct known_value sum = plus(path->registers[effect.base], effect.offset);
    if (effect.kind == SETS_SUM && effect.subject == TRACKED_SP)
        forget_popped(path, sum);
    if (effect.kind == SETS_SUM) {
        *subject = sum;
    } else if (effect.kind == SETS_LOADED) {
        *subject = load(path, sum);
    } else if (effect.kind != STORES) {
        *subject =
            (struct known_value){.kind = effect.kind == SETS_ZERO ? VALUE_ZERO : VALUE_UNKNOWN};
    } else if (path->saved_at[effect.subject].kind == VALUE_UNKNOWN) {
        path->saved_at[effect.subject] = sum;
        path->saved[effect.subject] = *subject;
    }
}

static void note_call(struct code_path *path)
{
    struct known_value sp = path->registers[TRACKED_SP];
    if (is_from_sp(sp) && sp.offset > path->highest_call)
        path->highest_call = sp.offset;
    path->registers[TRACKED_LINK] = path->registers[TRACKED_R10] = (struct known_value){0};
}

static void add_path(struct code_search *search, struct code_path path, uint64_t address)
{
    path.address = address;
    RESERVE(search->waiting, search->waiting_capacity, search->waiting_count + 1);
    search->waiting[search->waiting_count++] = path;
}

static struct code_search begin_search(const struct elf_file *file, uint64_t low, uint64_t high,
                                       uint64_t start, bool is_after_call)
{
    struct code_search search = {.file = file, .low = low, .high = high};
    table_init(&search.seen, 0);
    struct code_path path = {.highest_call = INT32_MIN};
    for (enum tracked_register name = 0; name < TRACKED_COUNT; name++)
        path.registers[name] = first_value(name);
    if (is_after_call)
        note_call(&path);
    add_path(&search, path, start);
    return search;
}

static void end_search(struct code_search *search)
{
    table_deinit(&search->seen);
    free(search->waiting);
    free(search->after_calls);
}

/* Takes a path at an instruction that no other has reached. */
static bool next_path(struct code_search *search, struct code_path *path, struct instruction *next)
{
    while (search->seen.count < MAX_INSTRUCTIONS) {
        if (search->waiting_count)
            *path = search->waiting[--search->waiting_count];
        else if (search->next_after_call < search->after_call_count)
            *path = search->after_calls[search->next_after_call++];
        else
            return false;
        uint32_t known = search->seen.count;
        if (path->address >= search->low && path->address < search->high &&
            table_intern(&search->seen, KEY_OF(path->address)) == known &&
            decode_instruction(search->file, path->address, next))
            return true;
    }
    return false;
}

/* Leaves the path as it is after the instruction, and adds the ways on from there. */
static void execute(struct code_search *search, struct code_path *path,
                    const struct instruction *next)
{
    for (size_t i = 0; i < next->effect_count; i++)
        apply_effect(path, next->effects[i]);
    path->address += next->size;
    if ((next->flow == FLOW_BRANCH || next->flow == FLOW_JUMP) && next->target)
        add_path(search, *path, next->target);
    if (next->flow == FLOW_BRANCH || next->flow == FLOW_NEXT)
        add_path(search, *path, path->address);
    if (next->flow != FLOW_CALL)
        return;
    note_call(path);
    path->has_called = true;
    RESERVE(search->after_calls, search->after_call_capacity, search->after_call_count + 1);
    search->after_calls[search->after_call_count++] = *path;
}

static const struct unwind_rule no_rule = {.kind = RULE_NONE};

static bool to_rule_value(struct known_value known, struct rule_value *value)
{
    static const uint8_t bases[TRACKED_COUNT] = {
        [TRACKED_SP] = BASE_SP, [TRACKED_FP] = BASE_FP, [TRACKED_LINK] = BASE_LINK};
    *value = (struct rule_value){known.offset, bases[known.base], known.kind == VALUE_LOADED};
    bool is_below_sp = known.base == TRACKED_SP && known.offset < 0;
    return (known.kind == VALUE_SUM || known.kind == VALUE_LOADED) && known.base <= TRACKED_LINK &&
           !known.addend && known.offset % WORD == 0 && !is_below_sp;
}

/* From the caller's registers. */
static struct unwind_rule rule_of(const struct known_value caller[TRACKED_COUNT])
{
    struct unwind_rule rule = {RULE_INFERRED, .ip = {-WORD, BASE_CALLER_SP, true}};
    struct known_value ip = caller[TRACKED_LINK];
    if (!to_rule_value(caller[TRACKED_SP], &rule.sp) ||
        !to_rule_value(caller[TRACKED_FP], &rule.fp))
        return no_rule;
    if (rule.sp.is_stored)
        return is_same_value(ip, load(&(struct code_path){0}, plus(caller[TRACKED_SP], -WORD)))
                   ? rule
                   : no_rule;
    bool ok = to_rule_value(ip, &rule.ip) &&
              (rule.ip.is_stored || is_same_value(ip, first_value(TRACKED_LINK)));
    return ok ? rule : no_rule;
}

/* As far as can be told: one may go by the frame pointer, and the other not. */
static bool agree(const struct unwind_rule *a, const struct unwind_rule *b)
{
    bool both_restore_fp = a->fp.is_stored && b->fp.is_stored && a->fp.base == b->fp.base;
    return (a->sp.base != b->sp.base || a->sp.offset == b->sp.offset) &&
           (!both_restore_fp || a->fp.offset == b->fp.offset);
}

/*
 * After a call that never returns comes another function, whose return finds the stack pointer as
 * that call left it. A real caller has made a frame, if only to align the stack.
 */
static bool has_run_into_next_function(const struct code_path *returned)
{
    struct known_value sp = returned->registers[TRACKED_SP];
    return is_from_sp(sp) && sp.offset - RETURN_ADDRESS_SIZE <= returned->highest_call;
}

/* A return that is reached without a call is certain. Others must agree among themselves. */
static struct unwind_rule rule_by_return(const struct elf_file *file, uint64_t start, bool is_exact)
{
    struct code_search search = begin_search(file, 0, UINT64_MAX, start, !is_exact);
    struct unwind_rule found = no_rule;
    uint32_t limit = MAX_INSTRUCTIONS;
    struct code_path path;
    for (struct instruction next; search.seen.count < limit && next_path(&search, &path, &next);) {
        execute(&search, &path, &next);
        struct unwind_rule rule = next.flow == FLOW_RETURN && !has_run_into_next_function(&path)
                                      ? rule_of(path.registers)
                                      : no_rule;
        if (rule.kind == RULE_NONE)
            continue;
        if (found.kind == RULE_NONE) {
            found = rule;
            limit = path.has_called ? search.seen.count + MAX_CHECKED_AFTER_RETURN : 0;
        } else if (!agree(&found, &rule)) {
            found = no_rule;
            break;
        }
    }
    end_search(&search);
    return found;
}

/* Turns what the function has done since its start into the way back. */
static struct unwind_rule rule_of_undoing(const struct code_path *path)
{
    struct known_value sp = path->registers[TRACKED_SP];
    struct known_value fp = path->registers[TRACKED_FP];
    /* The ABI has a thread's first function clear the frame pointer without saving it. */
    if (fp.kind == VALUE_ZERO && path->saved_at[TRACKED_FP].kind == VALUE_UNKNOWN)
        return (struct unwind_rule){.kind = RULE_OUTERMOST};

    /* With a frame pointer, the stack pointer may differ from one path to another. */
    bool has_fp = is_from_sp(fp) && is_same_value(fp, path->saved_at[TRACKED_FP]);
    if (!has_fp && !is_from_sp(sp))
        return no_rule;
    struct known_value first_sp =
        plus(first_value(has_fp ? TRACKED_FP : TRACKED_SP), -(has_fp ? fp : sp).offset);

    struct known_value caller[TRACKED_COUNT] = {[TRACKED_SP] = plus(first_sp, RETURN_ADDRESS_SIZE)};
    for (enum tracked_register name = TRACKED_FP; name <= TRACKED_LINK; name++) {
        bool is_pushed_by_call = name == TRACKED_LINK && !HAS_LINK_REGISTER;
        struct known_value saved_at =
            is_pushed_by_call ? first_value(TRACKED_SP) : path->saved_at[name];
        if (is_from_sp(saved_at) &&
            (is_pushed_by_call || is_same_value(path->saved[name], first_value(name))))
            caller[name] = load(&(struct code_path){0}, plus(first_sp, saved_at.offset));
        else if (is_same_value(path->registers[name], first_value(name)))
            caller[name] = first_value(name);
    }
    return rule_of(caller);
}

static struct unwind_rule rule_from_start(const struct elf_file *file,
                                          const struct symbol *function, uint64_t goal,
                                          bool is_exact)
{
    struct code_search search =
        begin_search(file, function->start, function->end, function->start, false);
    struct unwind_rule found = no_rule;
    struct code_path path;
    for (struct instruction next; next_path(&search, &path, &next);) {
        if (is_exact ? path.address == goal
                     : next.flow == FLOW_CALL && path.address + next.size == goal) {
            if (!is_exact)
                note_call(&path);
            found = rule_of_undoing(&path);
            break;
        }
        /* The cases of a switch are reached through a table, with the frame as it is here. */
        bool has_frame = !is_same_value(path.registers[TRACKED_SP], first_value(TRACKED_SP));
        if (next.flow == FLOW_JUMP && !next.target && has_frame && !is_exact) {
            struct code_path in_case = path;
            note_call(&in_case);
            found = rule_of_undoing(&in_case);
        }
        execute(&search, &path, &next);
    }
    end_search(&search);
    return found;
}

struct unwind_rule infer_rule(const struct elf_file *file, const struct symbol *function,
                              uint64_t next, bool is_exact)
{
    /* A function's cold part has a symbol, but is entered with the frame already made. */
    bool has_start = function && !strstr(function->name, ".cold");
    struct unwind_rule by_start =
        has_start ? rule_from_start(file, function, next, is_exact) : no_rule;
    /* A call that ends its function is followed by other code. */
    bool may_return = !has_start || next < function->end;
    struct unwind_rule by_return = may_return ? rule_by_return(file, next, is_exact) : no_rule;
    if (by_start.kind != RULE_INFERRED)
        return by_return.kind == RULE_INFERRED ? by_return : by_start;
    return by_return.kind == RULE_NONE || agree(&by_start, &by_return) ? by_start : no_rule;
}
