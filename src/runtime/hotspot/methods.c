#include "runtime/hotspot/methods.h"

/* The VM's tables have the members, but not these bits of them. */
enum {
    HAS_LINES = 1 << 0,
    IS_HIDDEN_IN_17 = 1 << 3, /* In the flags of a Method; */
    IS_HIDDEN = 1 << 12,      /* and later, in those of a ConstMethod. */
};

struct line_start {
    uint32_t index, line;
};

void java_methods_init(struct java_methods *methods)
{
    *methods = (struct java_methods){0};
    table_init(&methods->known, sizeof(struct java_method));
}

void java_methods_deinit(struct java_methods *methods)
{
    table_deinit(&methods->known);
    arena_deinit(&methods->memory);
}

void java_methods_forget(struct java_methods *methods)
{
    table_clear(&methods->known);
    arena_reset(&methods->memory);
}

static void add_symbol(struct buffer *out, struct vm *vm, uint64_t symbol)
{
    size_t size = vm_u16(vm, symbol, SYMBOL_LENGTH);
    if (size &&
        memory_read(vm->memory, symbol + vm->fields[SYMBOL_BODY], buffer_room(out, size), size))
        out->size += size;
    else
        vm->has_failed = true;
}

static void add_constant(struct buffer *out, struct vm *vm, uint64_t pool, uint16_t index)
{
    uint64_t entry = pool + vm->fields[SIZE_OF_POOL] + index * sizeof entry;
    add_symbol(out, vm, vm_read(vm, entry, sizeof entry));
}

static void read_names(struct java_method *method, struct vm *vm, struct store *store,
                       uint64_t constant_part)
{
    uint64_t pool = vm_pointer(vm, constant_part, CONST_METHOD_POOL);
    struct buffer name = {0};
    struct buffer file = {0};
    add_symbol(&name, vm, vm_pointer(vm, vm_pointer(vm, pool, POOL_CLASS), CLASS_NAME));
    buffer_add(&file, buffer_slice(&name));
    uint16_t source = vm_u16(vm, pool, POOL_SOURCE_FILE);
    if (source) {
        file.size -= slice_basename(buffer_slice(&file)).size;
        add_constant(&file, vm, pool, source);
    }
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] == '/')
            name.data[i] = '.';
    buffer_add_char(&name, '.');
    add_constant(&name, vm, pool, vm_u16(vm, constant_part, CONST_METHOD_NAME));
    if (!vm->has_failed) {
        method->name = store_add_string(store, buffer_slice(&name));
        method->file = store_add_string(store, buffer_slice(&file));
    }
    buffer_deinit(&name);
    buffer_deinit(&file);
}

static uint32_t take_signed(struct vm *vm, uint64_t *address)
{
    uint32_t value = vm_take_compressed(vm, address);
    return value >> 1 ^ -(value & 1);
}

/* A byte holds two small steps, or says that two numbers follow. */
static struct slice read_lines(struct arena *memory, struct vm *vm, uint64_t at, uint64_t end)
{
    enum {
        LINE_BITS = 3,
        HAS_NUMBERS = 0xff,
    };
    struct buffer lines = {0};
    struct line_start start = {0};
    for (uint32_t byte; at < end && (byte = (uint32_t)vm_read(vm, at++, 1));) {
        start.index += byte == HAS_NUMBERS ? take_signed(vm, &at) : byte >> LINE_BITS;
        start.line += byte == HAS_NUMBERS ? take_signed(vm, &at) : byte % (1 << LINE_BITS);
        buffer_add(&lines, KEY_OF(start));
    }
    struct slice kept = arena_copy(memory, buffer_slice(&lines));
    buffer_deinit(&lines);
    return kept;
}

const struct java_method *java_method_at(struct java_methods *methods, struct vm *vm,
                                         struct store *store, uint64_t address, bool *is_new)
{
    struct java_method *known = table_at(&methods->known, KEY_OF(address));
    if (known->name)
        return known;
    *is_new = true;
    uint64_t constant_part = vm_pointer(vm, address, METHOD_CONSTANT_PART);
    uint16_t flags = vm_u16(vm, constant_part, CONST_METHOD_FLAGS);
    struct java_method method = {
        .code = constant_part + vm->fields[SIZE_OF_CONST_METHOD],
        .code_size = vm_u16(vm, constant_part, CONST_METHOD_CODE_SIZE),
        .is_hidden = vm->version == 17 ? vm_u16(vm, address, METHOD_FLAGS) & IS_HIDDEN_IN_17
                                       : flags & IS_HIDDEN,
    };
    read_names(&method, vm, store, constant_part);
    uint64_t size = (uint64_t)vm_u32(vm, constant_part, CONST_METHOD_WORDS) * sizeof size;
    if (flags & HAS_LINES)
        method.lines =
            read_lines(&methods->memory, vm, method.code + method.code_size, constant_part + size);
    if (vm->has_failed)
        return NULL;
    *known = method;
    return known;
}

frame_id java_frame_of(const struct java_method *method, uint32_t index, struct raw_stacks *raw)
{
    const struct line_start *starts = (const void *)method->lines.data;
    struct line_start best = {0};
    /* They are in no order. Of several at the index itself, the VM takes the first. */
    for (size_t i = 0; index != NO_BYTECODE && i < method->lines.size / sizeof best; i++) {
        if (starts[i].index <= index && starts[i].index >= best.index)
            best = starts[i];
        if (starts[i].index == index)
            break;
    }
    return raw_script_frame(raw, method->name, method->file, best.line);
}
