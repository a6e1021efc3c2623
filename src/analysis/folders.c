#include "analysis/folders.h"

#include "process/path.h"

enum {
    MANY_SUBFOLDERS = 8
};

struct folder_node {
    uint32_t parent; /* Or TABLE_MISSING. It is added before its subfolders are. */
    uint32_t group;
    uint32_t subfolders;
    uint64_t calls;   /* Here and below. */
    uint64_t largest; /* Of its subfolders. */
};

static struct folder_node *node_numbered(const struct folders *folders, uint32_t id)
{
    return table_value(&folders->nodes, id);
}

/* The root is nobody's parent: it would take in everything. */
static uint32_t add_folder(struct folders *folders, struct slice name)
{
    uint32_t id = table_find(&folders->nodes, name);
    if (id != TABLE_MISSING)
        return id;
    bool is_inside = !slice_starts(name, "/") && !slice_starts(name, "[");
    for (size_t size = 0; size <= name.size; size++) {
        if (size ? size < name.size && name.data[size] != '/' : !is_inside)
            continue;
        uint32_t known = folders->nodes.count;
        uint32_t parent = id;
        id = table_intern(&folders->nodes, size ? slice_first(name, size) : SLICE("."));
        if (id == known)
            node_numbered(folders, id)->parent = parent;
    }
    return id;
}

static bool is_spread(const struct folder_node *node)
{
    return node->subfolders >= MANY_SUBFOLDERS && node->largest <= node->calls / 2;
}

void folders_init(struct folders *folders, const struct profile *profile, const struct store *store)
{
    table_init(&folders->nodes, sizeof(struct folder_node));
    for (uint32_t i = 0; i < profile_row_count(profile); i++) {
        struct profile_row row = profile_row(profile, i);
        struct slice name = folder_of_file(store_string(store, row.key.file));
        if (!name.size)
            continue;
        struct folder_node *node = node_numbered(folders, add_folder(folders, name));
        node->calls = saturating_add(node->calls, row.weights[WEIGHT_CALLS]);
    }
    for (uint32_t id = folders->nodes.count; id--;) {
        const struct folder_node *node = node_numbered(folders, id);
        if (node->parent == TABLE_MISSING)
            continue;
        struct folder_node *parent = node_numbered(folders, node->parent);
        parent->subfolders++;
        parent->calls = saturating_add(parent->calls, node->calls);
        parent->largest = node->calls > parent->largest ? node->calls : parent->largest;
    }
    for (uint32_t id = 0; id < folders->nodes.count; id++) {
        struct folder_node *node = node_numbered(folders, id);
        uint32_t above =
            node->parent == TABLE_MISSING ? id : node_numbered(folders, node->parent)->group;
        node->group = is_spread(node_numbered(folders, above)) ? above : id;
    }
}

void folders_deinit(struct folders *folders)
{
    table_deinit(&folders->nodes);
}

struct folder_group group_of_file(const struct folders *folders, struct slice file)
{
    struct slice name = folder_of_file(file);
    const struct folder_node *node = table_get(&folders->nodes, name);
    if (!node)
        return (struct folder_group){name, false};
    return (struct folder_group){table_key(&folders->nodes, node->group),
                                 is_spread(node_numbered(folders, node->group))};
}
