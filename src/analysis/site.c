#include "analysis/site.h"

#include <stdlib.h>

#include "stack/denoise.h"
#include "stack/frame_layer.h"

struct frame_role {
    struct site site;
    enum frame_layer layer;
    bool is_in_kernel;
    bool is_installed; /* In a shared library of the system. */
    bool is_known;
};

void sites_init(struct sites *sites, struct store *store, struct naming naming)
{
    *sites = (struct sites){.store = store};
    frame_namer_init(
        &sites->namer, store,
        (struct naming){.keep_mangled = naming.keep_mangled, .hide_inlined = naming.hide_inlined});
    table_init(&sites->all, 0);
    table_init(&sites->replaced, sizeof(frame_id));
}

void sites_deinit(struct sites *sites)
{
    frame_namer_deinit(&sites->namer);
    table_deinit(&sites->all);
    table_deinit(&sites->replaced);
    free(sites->roles);
}

void sites_replace_frame(struct sites *sites, frame_id id, frame_id shown)
{
    *(frame_id *)table_at(&sites->replaced, KEY_OF(id)) = shown;
}

static struct frame_role find_role(struct sites *sites, frame_id id)
{
    struct store *store = sites->store;
    const struct frame *frame = store_frame(store, id);
    struct frame_role role = {.is_in_kernel = frame->flags & FRAME_KERNEL, .is_known = true};
    struct buffer name = {0};
    /* Of Java methods that were inlined into one frame, the innermost of the application's. */
    for (struct slice parts = frame_name(&sites->namer, id); parts.size;) {
        struct slice part = slice_split(&parts, ";");
        slice_drop_suffix(&part, "_[i]");
        enum frame_layer layer = layer_of_frame(store, frame, part);
        if (layer >= role.layer) {
            role.layer = layer;
            /* One function is one site, in whichever tier of a JIT it ran. */
            denoise_frame(&name, part, NOISE_OF_RUNS);
            role.site.function = frame->symbol == EMPTY_STRING
                                     ? EMPTY_STRING
                                     : store_add_string(store, buffer_slice(&name));
        }
    }
    buffer_deinit(&name);
    struct slice binary = store_string(store, frame->binary);
    role.is_installed = (slice_starts(binary, "/usr/") || slice_starts(binary, "/lib")) &&
                        slice_find(slice_basename(binary), ".so");
    role.site.source = frame->source;
    if (!(frame->flags & FRAME_JIT))
        role.site.binary =
            store_add_string(store, slice_basename(store_string(store, frame->binary)));
    return role;
}

static const struct frame_role *role_of(struct sites *sites, frame_id id)
{
    RESERVE_ZEROED(sites->roles, sites->role_count, (size_t)sites->store->frames.count);
    if (!sites->roles[id].is_known) {
        const frame_id *shown = table_get(&sites->replaced, KEY_OF(id));
        sites->roles[id] = find_role(sites, shown ? *shown : id);
    }
    return &sites->roles[id];
}

static bool is_in_loader(const struct sites *sites, const struct frame_role *role)
{
    return slice_starts(store_string(sites->store, role->site.binary), "ld-");
}

enum call_maker maker_of_call(struct sites *sites, stack_id stack)
{
    struct stack frames = shown_frames(&sites->namer, stack);
    for (size_t i = 0; i < frames.depth; i++) {
        const struct frame_role *role = role_of(sites, frames.frames[i]);
        if (is_in_loader(sites, role) && role->layer == LAYER_SYSTEM)
            return MADE_BY_LOADER;
        if (role->layer != LAYER_SYSTEM)
            return role->layer == LAYER_RUNTIME ? MADE_BY_RUNTIME : MADE_BY_APPLICATION;
    }
    return MADE_BY_APPLICATION;
}

static struct site find_site(struct sites *sites, struct stack stack)
{
    const struct frame_role *nameless = NULL; /* The innermost in the application. */
    const struct frame_role *callee = NULL;   /* The nearest named frame inside that. */
    const struct frame_role *runtime = NULL;
    const struct frame_role *leaf = NULL;
    for (size_t i = 0; i < stack.depth; i++) {
        const struct frame_role *role = role_of(sites, stack.frames[i]);
        bool has_name = role->site.function != EMPTY_STRING;
        if (role->layer == LAYER_APPLICATION && has_name)
            return role->site;
        if (role->layer == LAYER_APPLICATION && !nameless)
            nameless = role;
        if (!has_name || role->is_in_kernel)
            continue;
        callee = nameless ? callee : role;
        runtime = !runtime && role->layer == LAYER_RUNTIME ? role : runtime;
        leaf = leaf ? leaf : role;
    }

    if (nameless)
        return (struct site){callee ? callee->site.function : EMPTY_STRING, EMPTY_STRING,
                             nameless->site.binary, callee != NULL};
    /* There is no application in this stack, so its own lines would be of no use. */
    const struct frame_role *best = runtime       ? runtime
                                    : leaf        ? leaf
                                    : stack.depth ? role_of(sites, stack.frames[0])
                                                  : NULL;
    if (!best)
        return (struct site){0};
    return (struct site){.function = is_in_loader(sites, best) ? EMPTY_STRING : best->site.function,
                         .binary = best->site.binary};
}

uint32_t site_of_stack(struct sites *sites, stack_id stack)
{
    struct site site = find_site(sites, shown_frames(&sites->namer, stack));
    return table_intern(&sites->all, KEY_OF(site));
}

uint32_t own_site_of_stack(struct sites *sites, stack_id stack)
{
    struct stack frames = shown_frames(&sites->namer, stack);
    for (size_t i = 0; i < frames.depth; i++) {
        const struct frame_role *role = role_of(sites, frames.frames[i]);
        if (role->layer == LAYER_APPLICATION && !role->is_installed &&
            role->site.function != EMPTY_STRING)
            return table_intern(&sites->all, KEY_OF(role->site));
    }
    return site_of_stack(sites, stack);
}

void add_site_label(struct buffer *out, const struct sites *sites, uint32_t number)
{
    const struct site *site = site_numbered(sites, number);
    const struct store *store = sites->store;
    buffer_add(out, store_string(store, site->function));
    const char *joint = site->is_callee ? ", called from " : site->function ? " " : "";
    struct slice binary = store_string(store, site->binary);
    const char *version = slice_find(binary, ".so.");
    if (version)
        binary = slice_between(binary.data, version + strlen(".so"));
    if (site->source)
        buffer_printf(out, "%s(%s)", joint, store_string(store, site->source).data);
    else if (site->binary)
        buffer_printf(out, slice_starts(binary, "[") ? "%s%.*s" : "%s[%.*s]", joint,
                      (int)binary.size, binary.data);
    else if (!site->function)
        buffer_add(out, SLICE("[unknown]"));
}
