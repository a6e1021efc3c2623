#include "record/choice.h"

extern const struct backend bpf_backend, perf_backend, ptrace_backend;
const struct backend *const backends[BACKEND_LIMIT] = {&bpf_backend, &perf_backend,
                                                       &ptrace_backend};

static bool try_backend(struct backend_choice *choice, const struct backend *backend,
                        const struct record_settings *settings, bool needs_names,
                        struct error *error)
{
    choice->backend = backend;
    if (backend->is_allowed && !backend->is_allowed(settings, &choice->loaded, error))
        return false;
    return !backend->names_files || backend->names_files(needs_names ? error : &choice->warning) ||
           !needs_names;
}

bool backend_choice_init(struct backend_choice *choice, const struct record_settings *settings,
                         bool is_attachment, struct error *error)
{
    *choice = (struct backend_choice){0};
    bool wants_syscall = wants_channel(settings, VIA_SYSCALL);
    if (!wants_syscall && settings->backend && !settings->backend->sees_all_channels)
        return fail(error, "%s sees none of what --only chose; use --backend %s",
                    settings->backend->name, backends[0]->name);
    if (settings->backend || !wants_syscall)
        return try_backend(choice, settings->backend ? settings->backend : backends[0], settings,
                           false, error);
    while (!try_backend(choice, backends[choice->refusal_count], settings, !is_attachment,
                        &choice->refusals[choice->refusal_count])) {
        backend_choice_deinit(choice);
        choice->refusal_count++;
    }
    return true;
}

void backend_choice_deinit(struct backend_choice *choice)
{
    if (choice->loaded)
        choice->backend->unload(choice->loaded);
    choice->loaded = NULL;
}

void explain_fallback(const struct backend_choice *choice, struct buffer *line)
{
    if (!choice->refusal_count)
        return;
    buffer_printf(line, "recording with %s, which is slower: ", choice->backend->name);
    for (size_t i = 0; i < choice->refusal_count; i++) {
        struct slice refusal = slice_of(choice->refusals[i].message);
        buffer_add(line, slice_split(&refusal, "; "));
        buffer_add(line, SLICE("; "));
    }
    buffer_printf(line, "--backend %s gives the remedy", backends[0]->name);
}
