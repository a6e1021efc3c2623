/* CPython: tells its version, and reads the frames of a thread that stands still. */
#include <stdlib.h>

#include "runtime/python/chain.h"
#include "runtime/python/splice.h"
#include "runtime/runtime.h"

struct python_process {
    struct python_chain chain; /* First, so that view_python_memory can find the rest. */
    struct memory *memory;
    struct python_codes *codes;
    uint64_t number;
    struct buffer texts[CODE_TEXT_COUNT];
    struct buffer entries;
    _Alignas(8) char object[OBJECT_ROOM];
};

CHAIN_FUNCTION const char *view_python_memory(struct python_chain *chain, uint64_t address,
                                              uint32_t size)
{
    struct python_process *process = (struct python_process *)chain;
    return address && memory_read(process->memory, address, process->object, size) ? process->object
                                                                                   : NULL;
}

/* As PY_VERSION_HEX. Before 3.11 there is no such number, but each version exports more. */
static uint32_t version_of(const struct elf_file *file)
{
    uint32_t version = elf_file_find(file, "Py_NewRef")       ? 0x030a00f0
                       : elf_file_find(file, "PyCMethod_New") ? 0x030900f0
                                                              : 0;
    uint64_t address = elf_file_find(file, "Py_Version");
    if (address)
        elf_file_read(file, address, &version, sizeof version);
    return version;
}

static void *create(const struct loaded_runtime *loaded)
{
    const struct elf_file *file = loaded->binary->file;
    uint32_t version = version_of(file);
    unsigned minor = version >> 16 & 0xff;
    bool is_final = (version & 0xf0) == 0xf0;
    const struct python_layout *layout =
        python_layout_of(minor, elf_file_find(file, "_Py_DecRefShared") != 0);
    uint64_t runtime = elf_file_find(file, "_PyRuntime");
    if (host_arch.link != NO_REGISTER) {
        health_add_unknown_runtime(loaded->health, "Python on %s", host_arch.names[0]);
        return NULL;
    }
    if (!layout || !runtime || !is_final || version >> 24 != 3) {
        if (version)
            health_add_unknown_runtime(loaded->health, "Python %u.%u%s", version >> 24, minor,
                                       is_final ? "" : " before its release");
        else
            health_add_unknown_runtime(loaded->health, "Python before 3.9");
        return NULL;
    }
    struct python_process *process = must_calloc(1, sizeof *process);
    process->chain.python = (struct python_interpreter){
        loaded->bias + runtime, loaded->bias + elf_file_find(file, "PyCode_Type"), *layout};
    process->codes = loaded->codes;
    id_set_add(&loaded->codes->interpreters, loaded->binary->number);
    process->number = ++loaded->codes->process_count;
    return process;
}

static void destroy(void *state)
{
    struct python_process *process = state;
    for (size_t text = 0; text < CODE_TEXT_COUNT; text++)
        buffer_deinit(&process->texts[text]);
    buffer_deinit(&process->entries);
    free(process);
}

static void plan_python(void *state, struct memory *memory, struct runtime_plan *plan)
{
    (void)memory;
    plan->python = ((const struct python_process *)state)->chain.python;
}

/* Returns a hash of its contents, or 0 if it cannot be read. */
static uint64_t read_text(struct python_process *process, enum code_text text)
{
    const struct python_layout *layout = &process->chain.python.layout;
    uint64_t address = process->chain.code.texts[text];
    struct buffer *object = &process->texts[text];
    object->size = 0;
    if (!memory_read(process->memory, address, buffer_room(object, OBJECT_ROOM),
                     size_of_text_header(layout, text)))
        return 0;
    struct text_extent extent = extent_of_text(layout, object->data, text);
    if (!extent.end ||
        !memory_read(process->memory, address, buffer_room(object, extent.end), extent.end))
        return 0;
    object->size = extent.end;
    return add_to_key(hash_bytes(slice_after(buffer_slice(object), extent.start)), extent.width) |
           1;
}

/* Of the code that the chain has just found. 0 if that cannot be read. */
static uint64_t define_code(struct python_process *process)
{
    const struct python_chain *chain = &process->chain;
    uint64_t key = key_by_version(chain, add_to_key(0, process->number));
    if (key && python_codes_have(process->codes, key))
        return key;
    uint64_t by_texts = add_to_key(chain->python.layout.minor, (uint64_t)chain->code.first_line);
    for (enum code_text text = 0; text < CODE_TEXT_COUNT; text++) {
        uint64_t hash = read_text(process, text);
        if (!hash)
            return 0;
        by_texts = add_to_key(by_texts, hash);
    }
    key = key ? key : by_texts | 1;
    for (enum code_text text = 0; text < CODE_TEXT_COUNT && !python_codes_have(process->codes, key);
         text++)
        python_codes_define(process->codes, &chain->python.layout, key, chain->code.first_line,
                            text, buffer_slice(&process->texts[text]));
    return key;
}

static void splice(void *state, struct walk *walk)
{
    struct python_process *process = state;
    struct python_chain *chain = &process->chain;
    process->memory = walk->memory;
    chain->stack_pointer = walk->dump->stack_start;
    if (!chain_start(chain, walk->dump->thread_pointer))
        return;
    process->entries.size = 0;
    for (size_t i = 0; i < MAX_PYTHON_ENTRIES; i++) {
        enum chain_step step = chain_step(chain);
        if (step == CHAIN_HAS_FRAME)
            chain->entry.code = define_code(process);
        if (step == CHAIN_ENDS || (step == CHAIN_HAS_FRAME && !chain->entry.code))
            break;
        if (step != CHAIN_SKIPS)
            buffer_add(&process->entries, KEY_OF(chain->entry));
    }
    splice_python_frames(process->codes, &walk->stack,
                         (const void *)buffer_slice(&process->entries).data,
                         process->entries.size / sizeof chain->entry);
}

const struct runtime python_runtime = {.symbol = "PyEval_EvalFrameEx",
                                       .create = create,
                                       .destroy = destroy,
                                       .plan = plan_python,
                                       .splice = splice};
