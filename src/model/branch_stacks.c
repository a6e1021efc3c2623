#include "model/branch_stacks.h"

enum {
    MEMORY_LIMIT = 32 << 20
};

_Static_assert(sizeof(struct branch) == 32, "branches are table keys, so must have no padding");

void branch_stacks_init(struct branch_stacks *stacks)
{
    table_init(&stacks->remembered, 0);
    stacks->forgotten_count = 0;
}

void branch_stacks_deinit(struct branch_stacks *stacks)
{
    table_deinit(&stacks->remembered);
}

struct branch_stack branch_stacks_add(struct branch_stacks *stacks, struct slice branches)
{
    if (branches.size == 0)
        return (struct branch_stack){0};
    struct table *remembered = &stacks->remembered;
    if (table_footprint(remembered) > MEMORY_LIMIT) {
        stacks->forgotten_count += remembered->count;
        table_clear(remembered);
    }
    uint32_t known = remembered->count;
    uint32_t id = table_intern(remembered, branches);
    return (struct branch_stack){stacks->forgotten_count + id + 1, (const void *)branches.data,
                                 id == known ? branches.size / sizeof(struct branch) : 0};
}
