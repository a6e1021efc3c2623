/* Finds the code that HotSpot has generated at an address, and the methods that it stands for. */
#ifndef RUNTIME_HOTSPOT_CODE_CACHE_H
#define RUNTIME_HOTSPOT_CODE_CACHE_H

#include "runtime/hotspot/vm.h"

enum blob_kind {
    BLOB_OF_STUB,
    BLOB_OF_NATIVE_METHOD,
    BLOB_OF_METHOD,
};

struct code_blob {
    uint64_t address;
    uint64_t map_entry;  /* The address of the segment map's byte that led to it. */
    uint32_t frame_size; /* In bytes. 0 for a stub that does not say. */
    enum blob_kind kind;
};

/* NULL if the address is not in the code cache. */
const struct code_heap *code_heap_of(const struct vm *vm, uint64_t pc);

/* False if that part of the heap is free. */
bool find_blob(struct vm *vm, const struct code_heap *heap, uint64_t pc, struct code_blob *blob);

/* Whether a method's frame has been deoptimised, so that it keeps its true pc on the stack. */
bool is_deopt_handler(struct vm *vm, uint64_t blob, uint64_t pc);

/* A method that is under way at a call, whether inlined or not. */
struct java_scope {
    uint64_t method;
    uint32_t index;  /* Into its bytecode. */
    uint32_t caller; /* The scope that it is inlined into; or 0. */
};

/* The innermost scope of the call that returns to `pc`; 0 if there is no such call. */
uint32_t scope_at(struct vm *vm, uint64_t blob, uint64_t pc);

struct java_scope read_scope(struct vm *vm, uint64_t blob, uint32_t scope);

#endif
