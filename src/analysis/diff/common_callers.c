#include "analysis/diff/common_callers.h"

#include "analysis/diff/score.h"
#include "analysis/file_glob.h"

enum {
    NO_PARENT = UINT32_MAX - 1
};

/* Factors are alike within this, and a callee with all but this of a change accounts for it alone.
 */
#define TOLERANCE 0.1

/* Of the changes in a function and below it. */
struct changed_caller {
    double score;
    double own_score;                 /* Of those that are put down to itself. */
    double most_score;                /* Of itself, or of one callee. */
    double least_factor, most_factor; /* Of calls; 0 for a new stack. */
    string_id file;                   /* Empty if there are several. */
    unsigned families;
    bool has_steady_calls; /* Of those families, on that file. */
    bool is_old;
};

void common_callers_init(struct common_callers *callers, const struct comparison *comparison,
                         enum side_name to)
{
    *callers = (struct common_callers){.comparison = comparison, .to = to};
    table_init(&callers->tree, sizeof(struct changed_caller));
}

void common_callers_deinit(struct common_callers *callers)
{
    table_deinit(&callers->tree);
}

static double larger(double a, double b)
{
    return a > b ? a : b;
}

void common_callers_add_changed(struct common_callers *callers, uint32_t id, struct stack functions)
{
    const struct pairs *pairs = &callers->comparison->pairs;
    struct pair pair = pair_at(pairs, id);
    double score = score_of_pair(callers->comparison, id, callers->to);
    double before = (double)pair.sums.of[other_side(callers->to)][WEIGHT_CALLS];
    double factor = before > 0 ? (double)pair.sums.of[callers->to][WEIGHT_CALLS] / before : 0;
    uint32_t key[] = {NO_PARENT, 0};
    for (size_t i = functions.depth; i--;) {
        key[1] = functions.frames[i];
        uint32_t node = table_intern(&callers->tree, KEY_OF(key));
        struct changed_caller *caller = table_value(&callers->tree, node);
        bool is_first = !caller->families;
        caller->file = is_first || caller->file == pair.files[callers->to] ? pair.files[callers->to]
                                                                           : EMPTY_STRING;
        caller->least_factor =
            is_first || factor < caller->least_factor ? factor : caller->least_factor;
        caller->most_factor = larger(caller->most_factor, factor);
        caller->families |= 1U << pair_key_at(pairs, id).family;
        caller->is_old |= pair.most_calls[other_side(callers->to)] != 0;
        caller->score += score;
        caller->own_score += i ? 0 : score;
        caller->most_score = larger(caller->most_score, caller->own_score);
        if (key[0] != NO_PARENT) {
            struct changed_caller *parent = table_value(&callers->tree, key[0]);
            parent->most_score = larger(parent->most_score, caller->score);
        }
        key[0] = node;
    }
}

/* Goes one function inwards. NULL if nothing has changed there. */
static struct changed_caller *descend(const struct common_callers *callers, uint32_t *node,
                                      frame_id function)
{
    const uint32_t key[] = {*node, function};
    *node = table_find(&callers->tree, KEY_OF(key));
    return *node == TABLE_MISSING ? NULL : table_value(&callers->tree, *node);
}

void common_callers_add_other(struct common_callers *callers, uint32_t id, struct stack functions)
{
    const struct pairs *pairs = &callers->comparison->pairs;
    struct pair pair = pair_at(pairs, id);
    if (!pair.most_calls[other_side(callers->to)])
        return;
    uint32_t node = NO_PARENT;
    for (struct changed_caller *caller;
         functions.depth &&
         (caller = descend(callers, &node, functions.frames[--functions.depth]));) {
        caller->is_old = true;
        caller->has_steady_calls |= pair.files[callers->to] == caller->file &&
                                    caller->families & 1U << pair_key_at(pairs, id).family;
    }
}

static bool is_one_cause(const struct store *store, const struct changed_caller *caller)
{
    bool has_one_factor = caller->least_factor > 1 + TOLERANCE &&
                          caller->most_factor <= caller->least_factor * (1 + TOLERANCE);
    bool has_one_file =
        !is_unnamed_file(store_string(store, caller->file)) && !caller->has_steady_calls;
    return caller->most_score < caller->score * (1 - TOLERANCE) &&
           (has_one_factor || has_one_file || !caller->is_old);
}

static bool is_main(const struct store *store, frame_id function)
{
    struct slice name = store_string(store, store_frame(store, function)->symbol);
    return slice_is(name, "main") || slice_ends(name, ".main") || slice_ends(name, "::main");
}

frame_id common_caller_of(const struct common_callers *callers, struct stack functions)
{
    const struct store *store = &callers->comparison->pairs.store;
    uint32_t node = NO_PARENT;
    const struct changed_caller *caller;
    for (size_t i = functions.depth;
         i-- && (caller = descend(callers, &node, functions.frames[i]));)
        if (i + 1 < functions.depth && !is_main(store, functions.frames[i]) &&
            is_one_cause(store, caller))
            return functions.frames[i];
    return functions.depth ? functions.frames[0] : 0;
}
