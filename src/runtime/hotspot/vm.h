/* What a running HotSpot says of its own structures, in the tables that it exports for debuggers.
 */
#ifndef RUNTIME_HOTSPOT_VM_H
#define RUNTIME_HOTSPOT_VM_H

#include "process/memory.h"
#include "stack/binary/elf_symbols.h"

/* Offsets of members, addresses of static ones, and sizes of types. vm.c has their C++ names. */
enum vm_field {
    VM_MAJOR_VERSION,
    VM_CODE_HEAPS,
    VM_INTERPRETER,
    VM_CALL_STUB_RETURN,
    VM_COUNTERS,
    ARRAY_LENGTH,
    ARRAY_DATA,
    HEAP_MEMORY,
    HEAP_SEGMENT_MAP,
    HEAP_SEGMENT_BITS,
    SPACE_LOW,
    SPACE_HIGH,
    SIZE_OF_HEAP_BLOCK,
    STUBS_START,
    STUBS_SIZE,
    BLOB_NAME,
    BLOB_FRAME_SIZE,
    BLOB_CODE,
    BLOB_MUTABLE_DATA,
    BLOB_RELOCATION_SIZE,
    NMETHOD_METHOD,
    NMETHOD_COMPILE_ID,
    NMETHOD_ORIGINAL_PC,
    NMETHOD_DEOPT_HANDLER,
    NMETHOD_DEOPT_MH_HANDLER,
    NMETHOD_METADATA,
    NMETHOD_IMMUTABLE_DATA,
    NMETHOD_SCOPES,
    NMETHOD_PCS,
    NMETHOD_PCS_END,
    PC_OFFSET,
    PC_SCOPE,
    SIZE_OF_PC,
    METHOD_CONSTANT_PART,
    METHOD_FLAGS,
    CONST_METHOD_POOL,
    CONST_METHOD_WORDS,
    CONST_METHOD_FLAGS,
    CONST_METHOD_CODE_SIZE,
    CONST_METHOD_NAME,
    SIZE_OF_CONST_METHOD,
    POOL_CLASS,
    POOL_SOURCE_FILE,
    SIZE_OF_POOL,
    CLASS_NAME,
    SYMBOL_LENGTH,
    SYMBOL_BODY,
    COUNTERS_FIRST,
    COUNTERS_COUNT,
    COUNTER_SIZE,
    COUNTER_NAME,
    COUNTER_DATA,
    VM_FIELD_COUNT,
};

enum {
    MAX_CODE_HEAPS = 4,
    VM_EXPORT_COUNT = 11,
};

struct code_heap {
    uint64_t start, end;
    uint64_t segment_map;
    uint32_t segment_bits;
};

struct vm {
    uint64_t exports[VM_EXPORT_COUNT];
    struct memory *memory; /* Set it before each use. */
    bool has_failed;       /* A read has. It stays set, and such a read gives 0. */

    /* From vm_load. */
    uint32_t version;
    uint64_t fields[VM_FIELD_COUNT];
    struct code_heap heaps[MAX_CODE_HEAPS];
    size_t heap_count;
    uint64_t interpreter_start, interpreter_end;
    uint64_t call_stub_return;
    uint64_t unloaded_classes; /* The address of their count; 0 under -XX:-UsePerfData. */
};

void vm_init(struct vm *vm, const struct elf_file *file, uint64_t bias);

enum vm_state {
    VM_NOT_STARTED, /* Or its memory cannot be read. */
    VM_RUNNING,
    VM_UNKNOWN, /* Its version is not one whose frames can be read. */
};

enum vm_state vm_load(struct vm *vm);

/* An unsigned number of up to 8 bytes. */
uint64_t vm_read(struct vm *vm, uint64_t address, size_t size);

/* A member of the object at an address, or with an object of 0, a static one. */
static inline uint64_t vm_pointer(struct vm *vm, uint64_t object, enum vm_field field)
{
    return vm_read(vm, object + vm->fields[field], sizeof(uint64_t));
}

static inline uint32_t vm_u32(struct vm *vm, uint64_t object, enum vm_field field)
{
    return (uint32_t)vm_read(vm, object + vm->fields[field], sizeof(uint32_t));
}

static inline uint16_t vm_u16(struct vm *vm, uint64_t object, enum vm_field field)
{
    return (uint16_t)vm_read(vm, object + vm->fields[field], sizeof(uint16_t));
}

/* Takes one number of a compressed stream, and moves `*address` past it. */
uint32_t vm_take_compressed(struct vm *vm, uint64_t *address);

#endif
