#include "analysis/diff/cut_names.h"

void cut_names_init(struct cut_names *names, const struct store *store)
{
    *names = (struct cut_names){.store = store};
    table_init(&names->beginnings, sizeof(struct prefix_matches));
}

void cut_names_deinit(struct cut_names *names)
{
    table_deinit(&names->beginnings);
    id_set_deinit(&names->lengths);
    id_set_deinit(&names->whole_names);
}

/* Shortens a cut name to what the kernel kept. The cut may lie in a folder's name. */
static bool drop_from_cut(struct slice *name)
{
    const char *in_folder = slice_find(*name, ".../");
    if (in_folder)
        *name = slice_between(name->data, in_folder);
    return in_folder || slice_drop_suffix(name, "...");
}

void cut_names_add_cut(struct cut_names *names, string_id name)
{
    struct slice text = store_string(names->store, name);
    if (!drop_from_cut(&text))
        return;
    table_intern(&names->beginnings, text);
    id_set_add(&names->lengths, (uint32_t)text.size);
    names->longest = text.size > names->longest ? text.size : names->longest;
}

/* A name that was cut inside that of the working folder has no beginning, and fits all in there. */
static struct prefix_matches *matches_of_prefix(const struct cut_names *names, struct slice text,
                                                size_t length)
{
    bool is_inside = !slice_starts(text, "/") && !slice_starts(text, "[");
    if (!id_set_has(&names->lengths, (uint32_t)length) || (length == 0 && !is_inside))
        return NULL;
    return table_get(&names->beginnings, slice_first(text, length));
}

void cut_names_add_whole(struct cut_names *names, string_id name, bool is_wanted)
{
    struct slice text = store_string(names->store, name);
    if (drop_from_cut(&text) || !id_set_add(&names->whole_names, name))
        return;
    for (size_t length = 0; length < text.size && length <= names->longest; length++) {
        struct prefix_matches *prefix_matches = matches_of_prefix(names, text, length);
        if (!prefix_matches)
            continue;
        prefix_matches->count++;
        prefix_matches->any = name;
        prefix_matches->has_wanted |= is_wanted;
        prefix_matches->has_unwanted |= !is_wanted;
    }
}

string_id completed_name(const struct cut_names *names, string_id name)
{
    struct slice text = store_string(names->store, name);
    const struct prefix_matches *prefix_matches =
        drop_from_cut(&text) ? table_get(&names->beginnings, text) : NULL;
    return prefix_matches && prefix_matches->count == 1 ? prefix_matches->any : name;
}

bool shares_prefix_with_wanted(const struct cut_names *names, string_id name, bool *is_mixed)
{
    struct slice text = store_string(names->store, name);
    bool is_cut = drop_from_cut(&text);
    size_t end = text.size + is_cut;
    for (size_t length = is_cut ? text.size : 0; length < end && length <= names->longest;
         length++) {
        const struct prefix_matches *prefix_matches = matches_of_prefix(names, text, length);
        if (prefix_matches && prefix_matches->has_wanted) {
            *is_mixed |= prefix_matches->has_unwanted;
            return true;
        }
    }
    return false;
}
