#include "model/cut.h"

static const char *const names[CUT_CAUSE_COUNT] = {
    [NOT_CUT] = "",
    [CUT_BY_DUMP] = "cut_by_dump",
    [CUT_BY_LARGEST_DUMP] = "cut_by_largest_dump",
    [CUT_UNREADABLE] = "cut_unreadable",
    [CUT_NO_RULE] = "cut_no_rule",
    [CUT_ABSENT_BINARY] = "cut_absent_binary",
    [CUT_JIT] = "cut_jit",
    [CUT_BAD_CALLER] = "cut_bad_caller",
    [CUT_CGO] = "cut_cgo",
    [CUT_JAVA] = "cut_java",
    [CUT_CHAIN_LIMIT] = "cut_chain_limit",
    [CUT_DEPTH_LIMIT] = "cut_depth_limit",
    [CUT_NO_USER_PART] = "cut_no_user_part",
};

const char *cut_cause_name(enum cut_cause cause)
{
    return names[cause];
}

enum cut_cause cut_cause_named(struct slice name)
{
    for (enum cut_cause cause = 0; cause < CUT_CAUSE_COUNT; cause++)
        if (slice_is(name, names[cause]))
            return cause;
    return NOT_CUT;
}

static struct slice kept_name(struct slice binary)
{
    return slice_first(slice_basename(binary), sizeof(struct cut){0}.binary - 1);
}

bool cut_is_in(const struct cut *cut, struct slice binary)
{
    return !cut->binary[0] || slice_is(kept_name(binary), cut->binary);
}

void cuts_add(struct cuts *cuts, enum cut_cause cause, struct slice binary)
{
    for (size_t i = 0; i < cuts->count; i++)
        if (cuts->all[i].cause == cause && cut_is_in(&cuts->all[i], binary))
            return;
    struct slice name = cuts->count < MAX_NAMED_CUTS ? kept_name(binary) : SLICE("");
    struct cut *cut = &cuts->all[cuts->count++];
    *cut = (struct cut){.cause = cause};
    memcpy(cut->binary, name.data, name.size);
}
