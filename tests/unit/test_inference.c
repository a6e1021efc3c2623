/* Rules that are inferred from instructions, against the compiler's own CFI in this machine's libc.
 */
#include <dlfcn.h>
#include <gnu/libc-version.h>

#include "stack/code/instruction.h"
#include "stack/unwind/inference.h"
#include "stack/unwind/libdw_rule.h"
#include "support.h"

enum {
    EVERY_NTH_FUNCTION = 7,
    EVERY_NTH_INSTRUCTION = 23, /* And every call. */
};

struct score {
    size_t right, unknown, wrong;
};

/* Two rules that go by different registers cannot be compared without a stack. */
static bool differ(struct rule_value a, struct rule_value b)
{
    return a.base == b.base && a.is_stored == b.is_stored && a.offset != b.offset;
}

static void judge(struct score *score, struct unwind_rule inferred, const struct unwind_rule *truth)
{
    if (inferred.kind == RULE_NONE)
        score->unknown++;
    else if (inferred.kind != RULE_INFERRED || differ(inferred.sp, truth->sp) ||
             differ(inferred.ip, truth->ip) || differ(inferred.fp, truth->fp))
        score->wrong++;
    else
        score->right++;
}

static struct score score_on_libc(bool knows_starts)
{
    struct store store;
    struct health health = {0};
    struct binaries binaries;
    store_init(&store);
    binaries_init(&binaries, &store, &health,
                  (struct symbol_options){.skips_inlined = true, .is_urgent = true});
    Dl_info libc;
    assert_true(dladdr(gnu_get_libc_version(), &libc));
    struct binary *binary =
        binaries_get(&binaries, BINARY_FILE, slice_of(libc.dli_fname), &(struct file_identity){0});
    binaries_find_symbol(&binaries, binary, 0);

    struct score score = {0};
    size_t count = 0;
    for (size_t i = 0; i < binary->symbols.count; i += EVERY_NTH_FUNCTION) {
        const struct symbol *function = &binary->symbols.symbols[i];
        struct instruction next;
        bool is_padding = false;
        for (uint64_t at = function->start; !function->is_unsized && at < function->end &&
                                            decode_instruction(binary->file, at, &next);
             at += next.size) {
            /* Padding never runs, so its CFI may say anything. */
            bool is_call = next.flow == FLOW_CALL;
            bool is_chosen = is_call || (++count % EVERY_NTH_INSTRUCTION == 0 && !is_padding);
            is_padding = next.flow != FLOW_NEXT || (is_padding && !next.effect_count);
            struct unwind_rule truth;
            if (is_chosen && libdw_rule_at(&binaries, binary, EH_FRAME_TABLE, at, &truth) &&
                truth.kind == RULE_CALL)
                judge(&score,
                      infer_rule(binary->file, knows_starts ? function : NULL,
                                 is_call ? at + next.size : at, !is_call),
                      &truth);
        }
    }
    binaries_deinit(&binaries);
    store_deinit(&store);
    print_message("%zu right, %zu unknown, %zu wrong\n", score.right, score.unknown, score.wrong);
    return score;
}

static void with_symbols_nearly_all_are_found(void **state)
{
    (void)state;
    struct score score = score_on_libc(true);
    assert_true(score.right > 1000 && score.unknown < score.right / 20);
    assert_true(score.wrong <= score.right / 1000);
}

static void without_symbols_most_are_found(void **state)
{
    (void)state;
    struct score score = score_on_libc(false);
    assert_true(score.right > 1000 && score.unknown < score.right / 4);
    assert_true(score.wrong <= score.right / 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_symbols_nearly_all_are_found),
        cmocka_unit_test(without_symbols_most_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
