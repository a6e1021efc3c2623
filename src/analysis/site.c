#include "analysis/site.h"

#include <stdlib.h>

#include "stack/denoise.h"
#include "stack/frame_layer.h"

struct frame_role {
    struct site site;
    enum frame_layer layer;
    bool is_in_kernel;
    bool is_script;
    bool is_known;
};

void sites_init(struct sites *sites, struct store *store, struct naming naming,
                const bool *has_first_version)
{
    *sites =
        (struct sites){.store = store, .app = naming.app, .has_first_version = has_first_version};
    frame_namer_init(
        &sites->namer, store,
        (struct naming){.keep_mangled = naming.keep_mangled, .hide_inlined = naming.hide_inlined});
    table_init_fixed(&sites->all, sizeof(struct site), 0);
    table_init(&sites->replaced, sizeof(frame_id));
    namesakes_init(&sites->scripts);
}

void sites_deinit(struct sites *sites)
{
    frame_namer_deinit(&sites->namer);
    table_deinit(&sites->all);
    table_deinit(&sites->replaced);
    namesakes_deinit(&sites->scripts);
    free(sites->roles);
    homes_deinit(&sites->by_function);
    homes_deinit(&sites->of_stacks);
    buffer_deinit(&sites->name);
}

void sites_replace_frame(struct sites *sites, frame_id id, frame_id shown)
{
    *(frame_id *)table_at(&sites->replaced, KEY_OF(id)) = shown;
}

/* One function is one site, in whichever tier of a JIT it ran. */
static string_id function_of(struct sites *sites, string_id symbol, struct slice shown)
{
    denoise_frame(&sites->name, shown, NOISE_OF_RUNS);
    struct slice name = buffer_slice(&sites->name);
    return symbol == EMPTY_STRING || slice_equals(name, store_string(sites->store, symbol))
               ? symbol
               : store_add_string(sites->store, name);
}

static string_id without_folder(struct sites *sites, string_id path)
{
    if (path != sites->last_path) {
        sites->last_path = path;
        sites->last_binary =
            store_add_string(sites->store, slice_basename(store_string(sites->store, path)));
    }
    return sites->last_binary;
}

static struct frame_role find_role(struct sites *sites, frame_id id)
{
    struct store *store = sites->store;
    const struct frame *frame = store_frame(store, id);
    struct frame_role role = {.is_in_kernel = frame->flags & FRAME_KERNEL,
                              .is_script = frame->flags & FRAME_SCRIPT,
                              .is_known = true};
    /* Of Java methods that were inlined into one frame, the innermost of the application's. */
    for (struct slice parts = passing_frame_name(&sites->namer, id); parts.size;) {
        struct slice part = slice_split(&parts, ";");
        slice_drop_suffix(&part, "_[i]");
        enum frame_layer layer = layer_of_frame(store, frame, part, sites->app);
        if (layer >= role.layer) {
            role.layer = layer;
            role.site.function = function_of(sites, frame->symbol, part);
        }
    }
    role.site.source = frame->source;
    struct slice path = store_string(store, frame->binary);
    if (!(frame->flags & FRAME_JIT))
        role.site.binary = without_folder(sites, frame->binary);
    if (frame->flags & FRAME_SCRIPT && role.layer == LAYER_APPLICATION) {
        role.site.script = frame->binary;
        namesakes_add(&sites->scripts, slice_basename(path), path);
    }
    return role;
}

static void learn_role(struct sites *sites, frame_id id)
{
    RESERVE_ZEROED(sites->roles, sites->role_count, (size_t)sites->store->frames.count);
    const frame_id *shown = sites->replaced.count ? table_get(&sites->replaced, KEY_OF(id)) : NULL;
    sites->roles[id] = find_role(sites, shown ? *shown : id);
}

static inline const struct frame_role *role_of(struct sites *sites, frame_id id)
{
    if (id >= sites->role_count || !sites->roles[id].is_known)
        learn_role(sites, id);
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

static bool is_as_first_version(const struct sites *sites)
{
    return *sites->has_first_version && !sites->app;
}

/* "[libssl.so]" */
static void add_binary(struct buffer *out, struct slice binary)
{
    const char *version = slice_find(binary, ".so.");
    if (version)
        binary = slice_between(binary.data, version + strlen(".so"));
    buffer_printf(out, slice_starts(binary, "[") ? "%.*s" : "[%.*s]", (int)binary.size,
                  binary.data);
}

static string_id name_of_role(const struct sites *sites, const struct frame_role *role)
{
    if (role->site.function != EMPTY_STRING)
        return role->site.function;
    struct buffer name = {0};
    add_binary(&name, store_string(sites->store, role->site.binary));
    string_id id = store_add_string(sites->store, buffer_slice(&name));
    buffer_deinit(&name);
    return id;
}

static bool find_own_site(struct sites *sites, struct stack stack, struct site *site)
{
    const struct frame_role *library = NULL; /* The innermost with a name, or else without. */
    for (size_t i = 0; i < stack.depth; i++) {
        const struct frame_role *role = role_of(sites, stack.frames[i]);
        bool has_name = role->site.function != EMPTY_STRING;
        if (role->layer == LAYER_APPLICATION && has_name) {
            *site = role->site;
            site->through = library ? name_of_role(sites, library) : EMPTY_STRING;
            return true;
        }
        if (role->layer == LAYER_LIBRARY &&
            (!library || (has_name && library->site.function == EMPTY_STRING)))
            library = role;
    }
    return false;
}

/* Its threads start in a function of its own, which a stripped libuv does not name. */
static bool is_on_thread_pool(struct sites *sites, struct stack stack)
{
    for (size_t i = stack_is_truncated(stack) ? 0 : stack.depth; i--;) {
        const struct frame_role *role = role_of(sites, stack.frames[i]);
        if (role->layer != LAYER_SYSTEM)
            return role->layer == LAYER_RUNTIME &&
                   (slice_is(store_string(sites->store, role->site.function), "worker") ||
                    slice_starts(store_string(sites->store, role->site.binary), "libuv.so"));
    }
    return false;
}

/*
 * A standard library says more in its own language than in its native end. Go's works for the
 * program on goroutines of its own, which are known by the function that they run.
 */
static const struct frame_role *find_runtime_site(struct sites *sites, struct stack stack)
{
    const struct frame_role *innermost = NULL;
    const struct frame_role *outermost = NULL;
    bool is_goroutine = false;
    for (size_t i = 0; i < stack.depth; i++) {
        const struct frame_role *role = role_of(sites, stack.frames[i]);
        struct slice name = store_string(sites->store, role->site.function);
        if (role->layer != LAYER_RUNTIME || !name.size)
            continue;
        if (role->is_script)
            return role;
        innermost = innermost ? innermost : role;
        is_goroutine = slice_starts(name, "runtime.goexit");
        if (slice_starts(name, "net/") && !slice_find(name, ".func") &&
            !slice_find(name, ".gowrap"))
            outermost = role;
    }
    return is_goroutine && outermost && !is_as_first_version(sites) ? outermost : innermost;
}

/* Where the user's own code has no name in the stack, a library counts as the application. */
static struct site find_other_site(struct sites *sites, struct stack stack)
{
    const struct frame_role *nameless = NULL; /* The innermost in the application. */
    const struct frame_role *callee = NULL;   /* The nearest named frame inside that. */
    const struct frame_role *leaf = NULL;
    for (size_t i = 0; i < stack.depth; i++) {
        const struct frame_role *role = role_of(sites, stack.frames[i]);
        bool has_name = role->site.function != EMPTY_STRING;
        if (role->layer >= LAYER_LIBRARY && has_name)
            return role->site;
        if (role->layer >= LAYER_LIBRARY && !nameless)
            nameless = role;
        if (!has_name || role->is_in_kernel)
            continue;
        callee = nameless ? callee : role;
        leaf = leaf ? leaf : role;
    }

    if (nameless)
        return (struct site){callee ? callee->site.function : EMPTY_STRING, EMPTY_STRING,
                             nameless->site.binary, .is_callee = callee != NULL};
    /* There is no application in this stack, so its own lines would be of no use. */
    const struct frame_role *runtime = find_runtime_site(sites, stack);
    const struct frame_role *best = runtime       ? runtime
                                    : leaf        ? leaf
                                    : stack.depth ? role_of(sites, stack.frames[0])
                                                  : NULL;
    if (!best)
        return (struct site){0};
    return (struct site){.function = is_in_loader(sites, best) ? EMPTY_STRING : best->site.function,
                         .binary = best->site.binary,
                         .is_pooled =
                             !is_as_first_version(sites) && is_on_thread_pool(sites, stack)};
}

static struct site find_site(struct sites *sites, stack_id stack)
{
    struct stack frames = shown_frames(&sites->namer, stack);
    struct site site;
    return !is_as_first_version(sites) && find_own_site(sites, frames, &site)
               ? site
               : find_other_site(sites, frames);
}

static uint32_t *home_of(struct sites *sites, struct site site)
{
    return home_at(&sites->by_function, 2 * site.function + (site.through != EMPTY_STRING));
}

static uint32_t number_of(struct sites *sites, struct site site)
{
    return table_intern_at_home(&sites->all, KEY_OF(site), home_of(sites, site));
}

uint32_t find_site_number(struct sites *sites, struct site site)
{
    uint32_t home = *home_of(sites, site);
    return home && slice_equals(table_key(&sites->all, home - 1), KEY_OF(site))
               ? home - 1
               : table_find(&sites->all, KEY_OF(site));
}

uint32_t site_of_stack(struct sites *sites, stack_id stack)
{
    uint32_t *known = home_at(&sites->of_stacks, stack);
    if (!*known)
        *known = number_of(sites, find_site(sites, stack)) + 1;
    return *known - 1;
}

uint32_t own_site_of_stack(struct sites *sites, stack_id stack)
{
    struct site site = find_site(sites, stack);
    site.through = EMPTY_STRING;
    return number_of(sites, site);
}

string_id source_of_function(struct sites *sites, stack_id stack, struct slice function,
                             const char *script)
{
    struct stack frames = shown_frames(&sites->namer, stack);
    struct buffer name = {0};
    const struct frame_role *found = NULL;
    for (size_t i = 0; i < frames.depth && !found; i++) {
        const struct frame_role *role = role_of(sites, frames.frames[i]);
        denoise_frame(&name, store_string(sites->store, role->site.function), NOISE_OF_BUILDS);
        struct slice path =
            store_string(sites->store, store_frame(sites->store, frames.frames[i])->binary);
        if (role->layer >= LAYER_LIBRARY && name.size &&
            slice_equals(buffer_slice(&name), function) && slice_ends(path, script))
            found = role;
    }
    buffer_deinit(&name);
    return found ? found->site.source : EMPTY_STRING;
}

/* "models.py:4", or "orders/models.py:4" if there is another of that name. */
static void add_source(struct buffer *out, const struct sites *sites, const struct site *site)
{
    struct slice path = store_string(sites->store, site->script);
    struct slice name = slice_basename(path);
    unsigned parts = telling_parts(&sites->scripts, name);
    buffer_add_char(out, '(');
    if (parts)
        buffer_add(out, slice_between(last_parts(path, parts).data, name.data));
    buffer_add(out, site->source ? store_string(sites->store, site->source) : name);
    buffer_add_char(out, ')');
}

void add_site_label(struct buffer *out, const struct sites *sites, uint32_t number)
{
    const struct site *site = site_numbered(sites, number);
    const struct store *store = sites->store;
    buffer_add(out, site->is_pooled ? SLICE("thread pool: ") : SLICE(""));
    buffer_add(out, store_string(store, site->function));
    if (site->source || site->script || site->binary)
        buffer_add(out, slice_of(site->is_callee ? ", called from " : site->function ? " " : ""));
    if (site->source || site->script)
        add_source(out, sites, site);
    else if (site->binary)
        add_binary(out, store_string(store, site->binary));
    else if (!site->function)
        buffer_add(out, SLICE("[unknown]"));
    if (site->through)
        buffer_printf(out, THROUGH "%s", store_string(store, site->through).data);
}
