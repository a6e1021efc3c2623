#include "runtime/hotspot/vm.h"

enum {
    LONGEST_NAME = 64,
    MAX_TABLE_ROWS = 1 << 14,
};

enum vm_export {
    STRUCTS,
    STRUCT_STRIDE,
    STRUCT_TYPE,
    STRUCT_MEMBER,
    STRUCT_IS_STATIC,
    STRUCT_OFFSET,
    STRUCT_ADDRESS,
    TYPES,
    TYPE_STRIDE,
    TYPE_NAME,
    TYPE_SIZE,
};

static const char *const export_names[VM_EXPORT_COUNT] = {
    [STRUCTS] = "gHotSpotVMStructs",
    [STRUCT_STRIDE] = "gHotSpotVMStructEntryArrayStride",
    [STRUCT_TYPE] = "gHotSpotVMStructEntryTypeNameOffset",
    [STRUCT_MEMBER] = "gHotSpotVMStructEntryFieldNameOffset",
    [STRUCT_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
    [STRUCT_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
    [STRUCT_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
    [TYPES] = "gHotSpotVMTypes",
    [TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
    [TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
    [TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
};

enum {
    V17 = 1 << 17,
    V21 = 1 << 21,
    V25 = 1 << 25,
    ALL = V17 | V21 | V25,
};

/* A version must have each row that lists it. A name without a member stands for its size. */
static const struct {
    const char *name;
    enum vm_field field;
    uint32_t versions;
} wanted[] = {
    {"Abstract_VM_Version::_vm_major_version", VM_MAJOR_VERSION, ALL},
    {"CodeCache::_heaps", VM_CODE_HEAPS, ALL},
    {"AbstractInterpreter::_code", VM_INTERPRETER, ALL},
    {"StubRoutines::_call_stub_return_address", VM_CALL_STUB_RETURN, ALL},
    {"PerfMemory::_prologue", VM_COUNTERS, ALL},
    {"GrowableArrayBase::_len", ARRAY_LENGTH, ALL},
    {"GrowableArray<int>::_data", ARRAY_DATA, ALL},
    {"CodeHeap::_memory", HEAP_MEMORY, ALL},
    {"CodeHeap::_segmap", HEAP_SEGMENT_MAP, ALL},
    {"CodeHeap::_log2_segment_size", HEAP_SEGMENT_BITS, ALL},
    {"VirtualSpace::_low_boundary", SPACE_LOW, ALL},
    {"VirtualSpace::_high_boundary", SPACE_HIGH, ALL},
    {"HeapBlock", SIZE_OF_HEAP_BLOCK, ALL},
    {"StubQueue::_stub_buffer", STUBS_START, ALL},
    {"StubQueue::_buffer_limit", STUBS_SIZE, ALL},
    {"CodeBlob::_name", BLOB_NAME, ALL},
    {"CodeBlob::_frame_size", BLOB_FRAME_SIZE, ALL},
    {"CodeBlob::_code_begin", BLOB_CODE, V17 | V21},
    {"CodeBlob::_code_offset", BLOB_CODE, V25},
    {"CodeBlob::_mutable_data", BLOB_MUTABLE_DATA, V25},
    {"CodeBlob::_relocation_size", BLOB_RELOCATION_SIZE, V25},
    {"CompiledMethod::_method", NMETHOD_METHOD, V17 | V21},
    {"nmethod::_method", NMETHOD_METHOD, V25},
    {"nmethod::_compile_id", NMETHOD_COMPILE_ID, ALL},
    {"nmethod::_orig_pc_offset", NMETHOD_ORIGINAL_PC, ALL},
    {"CompiledMethod::_deopt_handler_begin", NMETHOD_DEOPT_HANDLER, V17 | V21},
    {"nmethod::_deopt_handler_offset", NMETHOD_DEOPT_HANDLER, V25},
    {"CompiledMethod::_deopt_mh_handler_begin", NMETHOD_DEOPT_MH_HANDLER, V17 | V21},
    {"nmethod::_deopt_mh_handler_offset", NMETHOD_DEOPT_MH_HANDLER, V25},
    {"nmethod::_metadata_offset", NMETHOD_METADATA, V17 | V21},
    {"nmethod::_immutable_data", NMETHOD_IMMUTABLE_DATA, V25},
    {"CompiledMethod::_scopes_data_begin", NMETHOD_SCOPES, V17 | V21},
    {"nmethod::_scopes_data_offset", NMETHOD_SCOPES, V25},
    {"nmethod::_scopes_pcs_offset", NMETHOD_PCS, ALL},
    {"nmethod::_dependencies_offset", NMETHOD_PCS_END, V17 | V21},
    {"nmethod::_scopes_data_offset", NMETHOD_PCS_END, V25},
    {"PcDesc::_pc_offset", PC_OFFSET, ALL},
    {"PcDesc::_scope_decode_offset", PC_SCOPE, ALL},
    {"PcDesc", SIZE_OF_PC, ALL},
    {"Method::_constMethod", METHOD_CONSTANT_PART, ALL},
    {"Method::_flags", METHOD_FLAGS, V17},
    {"ConstMethod::_constants", CONST_METHOD_POOL, ALL},
    {"ConstMethod::_constMethod_size", CONST_METHOD_WORDS, ALL},
    {"ConstMethod::_flags", CONST_METHOD_FLAGS, V17},
    {"ConstMethod::_flags._flags", CONST_METHOD_FLAGS, V21 | V25},
    {"ConstMethod::_code_size", CONST_METHOD_CODE_SIZE, ALL},
    {"ConstMethod::_name_index", CONST_METHOD_NAME, ALL},
    {"ConstMethod", SIZE_OF_CONST_METHOD, ALL},
    {"ConstantPool::_pool_holder", POOL_CLASS, ALL},
    {"ConstantPool::_source_file_name_index", POOL_SOURCE_FILE, ALL},
    {"ConstantPool", SIZE_OF_POOL, ALL},
    {"Klass::_name", CLASS_NAME, ALL},
    {"Symbol::_length", SYMBOL_LENGTH, ALL},
    {"Symbol::_body", SYMBOL_BODY, ALL},
    {"PerfDataPrologue::entry_offset", COUNTERS_FIRST, ALL},
    {"PerfDataPrologue::num_entries", COUNTERS_COUNT, ALL},
    {"PerfDataEntry::entry_length", COUNTER_SIZE, ALL},
    {"PerfDataEntry::name_offset", COUNTER_NAME, ALL},
    {"PerfDataEntry::data_offset", COUNTER_DATA, ALL},
};

void vm_init(struct vm *vm, const struct elf_file *file, uint64_t bias)
{
    *vm = (struct vm){0};
    for (size_t i = 0; i < VM_EXPORT_COUNT; i++)
        vm->exports[i] = bias + elf_file_find(file, export_names[i]);
}

uint64_t vm_read(struct vm *vm, uint64_t address, size_t size)
{
    uint64_t value = 0;
    vm->has_failed = vm->has_failed || !memory_read(vm->memory, address, &value, size);
    return vm->has_failed ? 0 : value;
}

static uint64_t exported(struct vm *vm, enum vm_export which)
{
    return vm_read(vm, vm->exports[which], sizeof(uint64_t));
}

static uint64_t in_row(struct vm *vm, uint64_t row, enum vm_export column)
{
    return vm_read(vm, row + exported(vm, column),
                   column == STRUCT_IS_STATIC ? sizeof(int32_t) : sizeof(uint64_t));
}

struct found_rows {
    bool has[COUNT_OF(wanted)];
    uint64_t values[COUNT_OF(wanted)];
    struct buffer name, member;
};

static void keep_if_wanted(struct found_rows *found, uint64_t value)
{
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        if (strcmp(buffer_string(&found->name), wanted[i].name) == 0) {
            found->has[i] = true;
            found->values[i] = value;
        }
    }
}

static void read_tables(struct vm *vm, struct found_rows *found)
{
    uint64_t row = exported(vm, STRUCTS);
    for (size_t i = 0; i < MAX_TABLE_ROWS && in_row(vm, row, STRUCT_MEMBER); i++) {
        memory_read_string(vm->memory, in_row(vm, row, STRUCT_TYPE), LONGEST_NAME, &found->name);
        memory_read_string(vm->memory, in_row(vm, row, STRUCT_MEMBER), LONGEST_NAME,
                           &found->member);
        buffer_printf(&found->name, "::%s", buffer_string(&found->member));
        keep_if_wanted(
            found,
            in_row(vm, row, in_row(vm, row, STRUCT_IS_STATIC) ? STRUCT_ADDRESS : STRUCT_OFFSET));
        row += exported(vm, STRUCT_STRIDE);
    }
    row = exported(vm, TYPES);
    for (size_t i = 0; i < MAX_TABLE_ROWS && in_row(vm, row, TYPE_NAME); i++) {
        memory_read_string(vm->memory, in_row(vm, row, TYPE_NAME), LONGEST_NAME, &found->name);
        keep_if_wanted(found, in_row(vm, row, TYPE_SIZE));
        row += exported(vm, TYPE_STRIDE);
    }
    buffer_deinit(&found->name);
    buffer_deinit(&found->member);
}

static enum vm_state load_fields(struct vm *vm)
{
    struct found_rows found = {0};
    /* The library's constructors set the strides. */
    if (exported(vm, STRUCT_STRIDE) && exported(vm, TYPE_STRIDE))
        read_tables(vm, &found);
    vm->version = found.has[0] ? (uint32_t)vm_read(vm, found.values[0], sizeof(uint32_t)) : 0;
    if (!vm->version || vm->has_failed)
        return VM_NOT_STARTED;
    uint32_t version = vm->version < 32 ? 1U << vm->version & ALL : 0;
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        if (!(wanted[i].versions & version))
            continue;
        if (!found.has[i])
            return VM_UNKNOWN;
        vm->fields[wanted[i].field] = found.values[i];
    }
    return version ? VM_RUNNING : VM_UNKNOWN;
}

static void load_heaps(struct vm *vm)
{
    uint64_t array = vm_pointer(vm, 0, VM_CODE_HEAPS);
    uint32_t count = vm_u32(vm, array, ARRAY_LENGTH);
    for (vm->heap_count = 0; vm->heap_count < count && vm->heap_count < MAX_CODE_HEAPS;
         vm->heap_count++) {
        uint64_t heap = vm_read(
            vm, vm_pointer(vm, array, ARRAY_DATA) + vm->heap_count * sizeof heap, sizeof heap);
        vm->heaps[vm->heap_count] = (struct code_heap){
            vm_pointer(vm, heap + vm->fields[HEAP_MEMORY], SPACE_LOW),
            vm_pointer(vm, heap + vm->fields[HEAP_MEMORY], SPACE_HIGH),
            vm_pointer(vm, heap + vm->fields[HEAP_SEGMENT_MAP], SPACE_LOW),
            vm_u32(vm, heap, HEAP_SEGMENT_BITS) % 64,
        };
    }
}

/* Among the counters that jstat shows. 0 if there is no such one. */
static uint64_t find_counter(struct vm *vm, const char *name)
{
    uint64_t prologue = vm_pointer(vm, 0, VM_COUNTERS);
    if (!prologue)
        return 0;
    struct buffer text = {0};
    uint64_t entry = prologue + vm_u32(vm, prologue, COUNTERS_FIRST);
    uint64_t found = 0;
    for (uint32_t i = 0; !found && i < vm_u32(vm, prologue, COUNTERS_COUNT) && i < MAX_TABLE_ROWS;
         i++) {
        memory_read_string(vm->memory, entry + vm_u32(vm, entry, COUNTER_NAME), LONGEST_NAME,
                           &text);
        if (slice_is(buffer_slice(&text), name))
            found = entry + vm_u32(vm, entry, COUNTER_DATA);
        entry += vm_u32(vm, entry, COUNTER_SIZE);
    }
    buffer_deinit(&text);
    return found;
}

enum vm_state vm_load(struct vm *vm)
{
    vm->has_failed = false;
    enum vm_state state = vm->fields[VM_MAJOR_VERSION] ? VM_RUNNING : load_fields(vm);
    if (state != VM_RUNNING)
        return state;
    /* Methods are loaded only once the interpreter has been made, and the stub before it. */
    uint64_t stubs = vm_pointer(vm, 0, VM_INTERPRETER);
    vm->interpreter_start = vm_pointer(vm, stubs, STUBS_START);
    vm->interpreter_end = vm->interpreter_start + vm_u32(vm, stubs, STUBS_SIZE);
    vm->call_stub_return = vm_pointer(vm, 0, VM_CALL_STUB_RETURN);
    load_heaps(vm);
    vm->unloaded_classes = find_counter(vm, "java.cls.unloadedClasses");
    return vm->has_failed ? VM_NOT_STARTED : VM_RUNNING;
}

uint32_t vm_take_compressed(struct vm *vm, uint64_t *address)
{
    enum {
        LONGEST = 5,
        BITS = 6,
        GOES_ON = 256 - (1 << BITS),
    };
    /* From 20 on, no byte is 0. */
    uint32_t least = vm->version >= 20;
    uint32_t value = 0;
    uint32_t byte = GOES_ON;
    for (unsigned i = 0; i < LONGEST && byte >= GOES_ON; i++) {
        byte = (uint32_t)vm_read(vm, (*address)++, 1);
        value += (byte - least) << BITS * i;
    }
    return value;
}
