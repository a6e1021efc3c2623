/* Any bytes as the code of a function without unwind tables. The first says where a frame stands.
 */
#include "harness.h"
#include "stack/code/capstone.h"
#include "stack/unwind/inference.h"

enum {
    START = 0x1000
};

void fuzz(struct slice input)
{
    if (!input.size)
        return;
    uint64_t address = START + (uint8_t)input.data[0];
    struct slice code = slice_after(input, 1);
    struct elf_file file = {.segments = &(struct elf_segment){START, code.size, 0, code, true},
                            .segment_count = 1,
                            .machine = host_instruction_set.elf_machine};
    const struct symbol function = {.start = START, .end = START + code.size, .name = ""};
    for (int kind = 0; kind < 4; kind++) {
        struct unwind_rule rule = infer_rule(&file, kind / 2 ? &function : NULL, address, kind % 2);
        REQUIRE(rule.kind != RULE_INFERRED ||
                (rule.sp.base < BASE_CALLER_SP && rule.ip.base < BASE_COUNT &&
                 rule.fp.base < BASE_COUNT));
    }
    runs_on_to(&file, START, address);
    follows_call(&file, address, &(struct instruction){0});
}
