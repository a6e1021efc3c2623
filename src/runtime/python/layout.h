/* Where one version of CPython keeps what a stack is read from. The eBPF program includes this. */
#ifndef RUNTIME_PYTHON_LAYOUT_H
#define RUNTIME_PYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

/* All that is ever read of a code object, besides its numbers. */
enum code_text {
    CODE_NAME,
    CODE_FILE,
    CODE_LINES,
    CODE_TEXT_COUNT,
};

/* Offsets in bytes. 0 stands for a member that the version lacks, where that is said. */
struct python_layout {
    uint8_t minor; /* 0 if there is no interpreter. */
    bool is_free_threaded;
    uint16_t thread_key; /* Of autoTSSkey in _PyRuntime. */
    struct {
        uint8_t id;
        uint8_t frame; /* In 3.11 and 3.12, its _PyCFrame. */
    } thread;
    struct {
        uint8_t frame, previous;
    } cframe;
    struct {
        uint8_t previous, code, instruction;
        uint8_t owner;      /* Or 0. */
        uint8_t copy_index; /* Of the thread's own bytecode; or 0. */
        uint8_t size;       /* As far as it is read. */
    } frame;
    struct {
        uint8_t first_line;
        uint8_t texts[CODE_TEXT_COUNT];
        uint8_t version, first_traceable, copies; /* Each may be 0. */
        uint8_t size;                             /* From 3.11, the bytecode follows. */
    } code;
    struct {
        uint8_t type, length;
        uint8_t state; /* Of a string. A bytes object has its data there. */
        uint8_t width_bit;
        uint8_t ascii_data, wide_data;
    } object;
};

struct python_interpreter {
    uint64_t runtime;   /* The address of _PyRuntime, */
    uint64_t code_type; /* and of PyCode_Type. */
    struct python_layout layout;
};

/* NULL for a version that is not in the table. */
const struct python_layout *python_layout_of(unsigned minor, bool is_free_threaded);

#endif
