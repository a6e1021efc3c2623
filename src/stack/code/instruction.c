#include "stack/code/instruction.h"

#include <pthread.h>

#include "stack/code/capstone.h"
#include "util/library.h"

#define TEXT_OF(number) #number
#define LIBRARY_OF_VERSION(major) "libcapstone.so." TEXT_OF(major)
#define CAPSTONE(name) LIBRARY_FUNCTION(LIBRARY_OF_VERSION(CS_API_MAJOR), name)

enum {
    LONGEST_RUN = 64 << 10
};

/* Capstone 4 builds shared tables as it goes, so all threads take turns with one decoder. */
static struct {
    pthread_mutex_t lock;
    pthread_once_t once;
    csh handle;
    cs_insn *decoded; /* NULL if the library is missing. */
    __typeof__(&cs_disasm_iter) decode;
    __typeof__(&cs_regs_access) list_registers;
} capstone = {.lock = PTHREAD_MUTEX_INITIALIZER, .once = PTHREAD_ONCE_INIT};

static void load_capstone(void)
{
    if (!CAPSTONE(cs_open) ||
        CAPSTONE(cs_open)(host_instruction_set.arch, host_instruction_set.mode, &capstone.handle) !=
            CS_ERR_OK)
        return;
    CAPSTONE(cs_option)(capstone.handle, CS_OPT_DETAIL, CS_OPT_ON);
    capstone.decode = CAPSTONE(cs_disasm_iter);
    capstone.list_registers = CAPSTONE(cs_regs_access);
    capstone.decoded = CAPSTONE(cs_malloc)(capstone.handle);
}

bool can_decode_instructions(void)
{
    pthread_once(&capstone.once, load_capstone);
    return capstone.decoded;
}

static bool forget_written_registers(struct instruction *instruction)
{
    cs_regs read, written;
    uint8_t read_count, written_count;
    if (capstone.list_registers(capstone.handle, capstone.decoded, read, &read_count, written,
                                &written_count) != CS_ERR_OK)
        return false;
    for (size_t i = 0; i < written_count; i++)
        add_effect(instruction,
                   (struct register_effect){SETS_UNKNOWN,
                                            .subject = host_instruction_set.tracked(written[i])});
    return true;
}

bool decode_instruction(const struct elf_file *file, uint64_t address, struct instruction *decoded)
{
    struct slice code = elf_file_code_at(file, address);
    if (file->machine != host_instruction_set.elf_machine || !code.size ||
        !can_decode_instructions())
        return false;
    const uint8_t *bytes = (const uint8_t *)code.data;
    pthread_mutex_lock(&capstone.lock);
    bool ok = capstone.decode(capstone.handle, &bytes, &code.size, &address, capstone.decoded);
    *decoded = (struct instruction){.size = (uint8_t)capstone.decoded->size};
    ok = ok &&
         (host_instruction_set.describe(capstone.decoded, decoded) ||
          (host_instruction_set.describe_in_context &&
           host_instruction_set.describe_in_context(file, capstone.decoded->address, decoded)) ||
          forget_written_registers(decoded));
    pthread_mutex_unlock(&capstone.lock);
    return ok;
}

bool follows_call(const struct elf_file *file, uint64_t address, struct instruction *call)
{
    for (uint8_t size = host_instruction_set.shortest_call;
         size <= host_instruction_set.longest_call; size++)
        if (decode_instruction(file, address - size, call) && call->flow == FLOW_CALL &&
            call->size == size)
            return true;
    return false;
}

bool runs_on_to(const struct elf_file *file, uint64_t start, uint64_t address)
{
    uint64_t furthest_branch = start;
    struct instruction next;
    for (uint64_t at = start;
         address - start < LONGEST_RUN && decode_instruction(file, at, &next);) {
        at += next.size;
        if (address < at)
            return true;
        if (next.flow == FLOW_BRANCH && next.target > furthest_branch)
            furthest_branch = next.target;
        bool is_end = next.flow == FLOW_JUMP || next.flow == FLOW_RETURN || next.flow == FLOW_STOP;
        if (is_end && furthest_branch < at)
            return false;
    }
    return false;
}
