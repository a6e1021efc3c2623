#include "record/bpf/learned_stacks.h"

#include <bpf/bpf.h>

void learned_stacks_init(struct learned_stacks *learned, int fd)
{
    *learned = (struct learned_stacks){.fd = fd};
    table_init(&learned->runs, sizeof(struct learned_run));
}

void learned_stacks_deinit(struct learned_stacks *learned)
{
    table_deinit(&learned->runs);
}

static void forget_all(struct learned_stacks *learned)
{
    for (uint32_t id = 0; id < learned->runs.count; id++)
        bpf_map_delete_elem(learned->fd, table_key(&learned->runs, id).data);
    table_clear(&learned->runs);
}

/* Goes as far as the kernel would, and takes those witnesses off. False if nothing can be added. */
static bool find_missing_run(const struct learned_stacks *learned, struct learned_key *key,
                             const struct witness **next, const struct witness *end)
{
    for (const struct learned_run *run; (run = table_get(&learned->runs, KEY_OF(*key)));) {
        *key = (struct learned_key){0, run->id, 0};
        bool is_same = true;
        for (uint32_t i = 0; i < run->count && is_same; i++, ++*next) {
            if (*next == end || (*next)->address != run->words[i].address)
                return false;
            is_same = (*next)->value == run->words[i].value;
            if (!is_same)
                *key = (struct learned_key){0, place_in_run(run->id, i), (*next)->value};
        }
        if (is_same && run->is_last)
            return false;
    }
    return true;
}

uint32_t teach_stack(struct learned_stacks *learned, struct learned_key leaf,
                     const struct witness *witnesses, size_t count)
{
    const uint32_t most_runs = MAX_LEARNED_WORDS / WORDS_IN_RUN;
    if (count > MAX_LEARNED_WORDS || learned->last_id + most_runs > LAST_LEARNED_ID)
        return 0;
    if (learned->runs.count + most_runs > MAX_LEARNED_RUNS)
        forget_all(learned);
    const struct witness *end = witnesses + count;
    struct learned_key key = leaf;
    if (!find_missing_run(learned, &key, &witnesses, end))
        return 0;
    do {
        struct learned_run run = {.id = ++learned->last_id};
        for (; witnesses < end && run.count < WORDS_IN_RUN; witnesses++)
            run.words[run.count++] = (struct learned_word){witnesses->address, witnesses->value};
        run.is_last = witnesses == end;
        if (bpf_map_update_elem(learned->fd, &key, &run, BPF_ANY) != 0)
            return 0;
        *(struct learned_run *)table_at(&learned->runs, KEY_OF(key)) = run;
        key = (struct learned_key){0, run.id, 0};
    } while (witnesses < end);
    return learned->last_id;
}
