/* The call tree of an nflxprofile: the root, then thread names, then frames. */
#ifndef OUTPUT_PROTOBUF_NFLX_TREE_H
#define OUTPUT_PROTOBUF_NFLX_TREE_H

#include "nflx.pb-c.h"
#include "output/frame_parts.h"

enum {
    IDLE_NODE = 0 /* No sample is at the root. */
};

struct nflx_tree {
    struct parts_cache cache;
    struct table nodes; /* A parent, a name and a kind -> Nflx__Node. Ids are the format's. */
    struct arena memory;
    struct buffer text;
};

void nflx_tree_init(struct nflx_tree *tree, struct store *store, struct naming naming);
void nflx_tree_deinit(struct nflx_tree *tree);

/* The leaf of a stack, or IDLE_NODE for a processor that had nothing to do. */
uint32_t nflx_tree_add(struct nflx_tree *tree, string_id comm, stack_id id);

/* Valid until the next nflx_tree_add. */
static inline Nflx__Node *nflx_tree_node(const struct nflx_tree *tree, uint32_t id)
{
    return table_value(&tree->nodes, id);
}

/* Gives the profile the nodes, which stay the tree's. Call it once, last. */
void nflx_tree_finish(struct nflx_tree *tree, Nflx__Profile *profile);

#endif
