/* Names Java methods, and finds their lines. */
#ifndef RUNTIME_HOTSPOT_METHODS_H
#define RUNTIME_HOTSPOT_METHODS_H

#include "runtime/hotspot/vm.h"
#include "stack/unwind/unwinder.h"

#define NO_BYTECODE UINT32_MAX

struct java_method {
    string_id name; /* "com.shop.Orders.save" */
    string_id file; /* "com/shop/Orders.java" */
    uint64_t code;  /* Where its bytecode is. */
    uint32_t code_size;
    bool is_hidden;     /* From Java's own stack traces, as the classes of lambdas are. */
    struct slice lines; /* Of struct line_start */
};

/* Those that have been read, by their addresses. These hold until a class is unloaded. */
struct java_methods {
    struct table known;
    struct arena memory;
};

void java_methods_init(struct java_methods *methods);
void java_methods_deinit(struct java_methods *methods);
void java_methods_forget(struct java_methods *methods);

/* NULL if it cannot be read. Valid until the next call. Sets `*is_new` if it had to be read. */
const struct java_method *java_method_at(struct java_methods *methods, struct vm *vm,
                                         struct store *store, uint64_t address, bool *is_new);

/* The raw frame for an index into its bytecode, or NO_BYTECODE. */
frame_id java_frame_of(const struct java_method *method, uint32_t index, struct raw_stacks *raw);

#endif
