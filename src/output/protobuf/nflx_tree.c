#include "output/protobuf/nflx_tree.h"

#include "stack/symbol_name.h"
#include "util/utf8.h"

enum library_type {
    LIBRARY_NONE,
    LIBRARY_USER,
    LIBRARY_KERNEL,
    LIBRARY_JIT,
    LIBRARY_INLINED,
};

static const char *const library_names[] = {"", "user", "kernel", "jit", "inlined"};

static uint32_t child_of(struct nflx_tree *tree, uint32_t parent, string_id name,
                         enum library_type type)
{
    const uint32_t key[] = {parent, name, type};
    uint32_t known = tree->nodes.count;
    uint32_t id = table_intern(&tree->nodes, KEY_OF(key));
    if (id < known)
        return id;

    tree->text.size = 0;
    add_valid_utf8(&tree->text, store_string(tree->cache.store, name));
    Nflx__Node *node = nflx_tree_node(tree, id);
    nflx__node__init(node);
    node->function_name = (char *)arena_copy(&tree->memory, buffer_slice(&tree->text)).data;
    node->libtype = (char *)library_names[type];
    node->has_parent = id != 0;
    node->parent = parent;
    if (node->has_parent)
        nflx_tree_node(tree, parent)->n_children++;
    return id;
}

void nflx_tree_init(struct nflx_tree *tree, struct store *store, struct naming naming)
{
    *tree = (struct nflx_tree){0};
    parts_cache_init(&tree->cache, store, naming);
    table_init(&tree->nodes, sizeof(Nflx__Node));
    child_of(tree, UINT32_MAX, store_add_string(store, SLICE("root")), LIBRARY_NONE);
}

void nflx_tree_deinit(struct nflx_tree *tree)
{
    parts_cache_deinit(&tree->cache);
    table_deinit(&tree->nodes);
    arena_deinit(&tree->memory);
    buffer_deinit(&tree->text);
}

static bool is_idle(const struct store *store, string_id comm, struct stack_levels stack)
{
    static const char *const marks[] = {"idle", "safe_halt", "xen_hypercall_sched_op",
                                        "xen_hypercall_vcpu_op"};
    struct slice name = store_string(store, comm);
    if (!slice_is(slice_split(&name, "/"), "swapper"))
        return false;
    for (size_t i = 0; i < stack.count; i++)
        for (size_t mark = 0; mark < COUNT_OF(marks); mark++)
            if (slice_find(store_string(store, stack.levels[i].function), marks[mark]))
                return true;
    return false;
}

uint32_t nflx_tree_add(struct nflx_tree *tree, string_id comm, stack_id id)
{
    struct store *store = tree->cache.store;
    struct stack_levels stack = levels_of_stack(&tree->cache, id);
    if (is_idle(store, comm, stack))
        return IDLE_NODE;

    tree->text.size = 0;
    add_folded_comm(&tree->text, store_string(store, comm));
    uint32_t node =
        child_of(tree, 0, store_add_string(store, buffer_slice(&tree->text)), LIBRARY_NONE);
    for (const struct stack_level *level = stack.levels; level < stack.levels + stack.count;
         level++) {
        struct slice name = store_string(store, level->function);
        bool is_marked = slice_drop_suffix(&name, "_[i]");
        enum library_type type = is_marked || level->flags & FRAME_INLINED ? LIBRARY_INLINED
                                 : level->flags & FRAME_KERNEL             ? LIBRARY_KERNEL
                                 : level->flags & FRAME_JIT                ? LIBRARY_JIT
                                                                           : LIBRARY_USER;
        node =
            child_of(tree, node, is_marked ? store_add_string(store, name) : level->function, type);
    }
    return node;
}

void nflx_tree_finish(struct nflx_tree *tree, Nflx__Profile *profile)
{
    uint32_t count = tree->nodes.count;
    Nflx__NodeEntry *entries = arena_alloc(&tree->memory, count * sizeof *entries);
    profile->nodes = arena_alloc(&tree->memory, count * sizeof(Nflx__NodeEntry *));
    profile->n_nodes = count;
    /* A parent comes before its children. */
    for (uint32_t id = 0; id < count; id++) {
        Nflx__Node *node = nflx_tree_node(tree, id);
        node->children = arena_alloc(&tree->memory, node->n_children * sizeof *node->children);
        node->n_children = 0;
        if (node->has_parent) {
            Nflx__Node *parent = nflx_tree_node(tree, node->parent);
            parent->children[parent->n_children++] = id;
        }
        nflx__node_entry__init(&entries[id]);
        entries[id].key = id;
        entries[id].value = node;
        profile->nodes[id] = &entries[id];
    }
}
