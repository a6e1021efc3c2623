#include "runtime/hotspot/code_cache.h"

const struct code_heap *code_heap_of(const struct vm *vm, uint64_t pc)
{
    for (const struct code_heap *heap = vm->heaps; heap < vm->heaps + vm->heap_count; heap++)
        if (pc >= heap->start && pc < heap->end)
            return heap;
    return NULL;
}

static enum blob_kind kind_of_blob(struct vm *vm, uint64_t blob)
{
    char name[sizeof "native nmethod"] = "";
    vm->has_failed |= !memory_read(vm->memory, vm_pointer(vm, blob, BLOB_NAME), name, sizeof name);
    return strncmp(name, "nmethod", sizeof name) == 0          ? BLOB_OF_METHOD
           : strncmp(name, "native nmethod", sizeof name) == 0 ? BLOB_OF_NATIVE_METHOD
                                                               : BLOB_OF_STUB;
}

bool find_blob(struct vm *vm, const struct code_heap *heap, uint64_t pc, struct code_blob *blob)
{
    enum {
        IS_FREE = 0xff
    };
    /* Each segment's byte says how far to go back, until one is 0. */
    uint64_t segment = (pc - heap->start) >> heap->segment_bits;
    blob->map_entry = heap->segment_map + segment;
    for (uint64_t back; (back = vm_read(vm, heap->segment_map + segment, 1)); segment -= back)
        if (back == IS_FREE || back > segment)
            return false;
    blob->address = heap->start + (segment << heap->segment_bits) + vm->fields[SIZE_OF_HEAP_BLOCK];
    int32_t words = (int32_t)vm_u32(vm, blob->address, BLOB_FRAME_SIZE);
    blob->frame_size = words > 0 && words <= UINT16_MAX ? (uint32_t)words * sizeof pc : 0;
    blob->kind = kind_of_blob(vm, blob->address);
    return !vm->has_failed;
}

/* 25 keeps offsets where earlier versions keep addresses, and a method's tables apart from it. */
static bool is_compact(const struct vm *vm)
{
    return vm->version >= 25;
}

static uint64_t address_in(struct vm *vm, uint64_t blob, enum vm_field field, uint64_t base)
{
    return is_compact(vm) ? base + vm_u32(vm, blob, field) : vm_pointer(vm, blob, field);
}

static uint64_t tables_of(struct vm *vm, uint64_t blob)
{
    return is_compact(vm) ? vm_pointer(vm, blob, NMETHOD_IMMUTABLE_DATA) : blob;
}

bool is_deopt_handler(struct vm *vm, uint64_t blob, uint64_t pc)
{
    return pc == address_in(vm, blob, NMETHOD_DEOPT_HANDLER, blob) ||
           pc == address_in(vm, blob, NMETHOD_DEOPT_MH_HANDLER, blob);
}

uint32_t scope_at(struct vm *vm, uint64_t blob, uint64_t pc)
{
    int64_t wanted = (int64_t)(pc - address_in(vm, blob, BLOB_CODE, blob));
    uint32_t start = vm_u32(vm, blob, NMETHOD_PCS);
    uint64_t first = tables_of(vm, blob) + start;
    uint64_t size = vm->fields[SIZE_OF_PC];
    uint64_t low = 0;
    for (uint64_t high = size ? (vm_u32(vm, blob, NMETHOD_PCS_END) - start) / size : 0;
         low < high;) {
        uint64_t middle = low + (high - low) / 2;
        int64_t offset = (int32_t)vm_u32(vm, first + middle * size, PC_OFFSET);
        if (offset == wanted)
            return vm_u32(vm, first + middle * size, PC_SCOPE);
        if (offset < wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

struct java_scope read_scope(struct vm *vm, uint64_t blob, uint32_t scope)
{
    uint64_t at = address_in(vm, blob, NMETHOD_SCOPES, tables_of(vm, blob)) + scope;
    uint64_t metadata = is_compact(vm) ? vm_pointer(vm, blob, BLOB_MUTABLE_DATA) +
                                             vm_u32(vm, blob, BLOB_RELOCATION_SIZE)
                                       : blob + vm_u32(vm, blob, NMETHOD_METADATA);
    struct java_scope found = {.caller = vm_take_compressed(vm, &at)};
    uint64_t number = vm_take_compressed(vm, &at);
    found.method = vm_read(vm, metadata + (number - 1) * sizeof metadata, sizeof metadata);
    /* 0 is the method's entry, which has the line of its first bytecode. */
    uint32_t position = vm_take_compressed(vm, &at);
    found.index = position ? position - 1 : 0;
    return found;
}
