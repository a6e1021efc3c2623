#include "analysis/selection_notes.h"

#include <inttypes.h>

#include "analysis/health_notes.h"
#include "stack/frame_layer.h"
#include "util/number.h"

enum {
    MAX_LISTED_EVENTS = 12
};

static void add_tracepoint(struct buffer *list, const char *phase, const struct syscall *syscall)
{
    buffer_printf(list, "%ssyscalls:sys_%s_%s", list->size ? "," : "", phase,
                  syscall_tracepoint_name(syscall));
}

/* Appends why some calls of one syscall have no weight, and what to do about it. */
static void explain_unweighed(const struct summary *summary, size_t index, struct buffer *out)
{
    const struct syscall *syscall = &syscalls[index];
    const struct coverage *coverage = &summary->coverage[index];
    enum weight weight = summary->selection->syscalls[index].weight;
    struct buffer events = {0};

    if (weight != WEIGHT_REQUESTED && coverage->exits_absent)
        add_tracepoint(&events, "exit", syscall);
    if ((weight == WEIGHT_REQUESTED || weight == WEIGHT_TIME) && coverage->entries_absent)
        add_tracepoint(&events, "enter", syscall);

    if (weight == WEIGHT_DISK)
        buffer_printf(out, "%s",
                      summary->health->baseline_inputs ? "export the baseline with --keep disk"
                                                       : "record with --backend bpf");
    else if ((weight == WEIGHT_BYTES || weight == WEIGHT_REQUESTED) && !syscall->returns_bytes)
        buffer_printf(
            out, "%s gives no count of bytes; use --weight calls or time%s", syscall->name,
            syscall_returns_messages(syscall) ? ", or record --backend bpf or ptrace" : "");
    else if (weight == WEIGHT_REQUESTED && syscall->size_arg == HIDDEN_ARG)
        buffer_printf(out,
                      "the entry of %s has no size; record syscalls:sys_exit_%s too, and use "
                      "--weight bytes, or record --backend bpf or ptrace",
                      syscall->name, syscall_tracepoint_name(syscall));
    else if (events.size)
        buffer_printf(out, "record -e %s too", buffer_string(&events));
    else if (weight == WEIGHT_TIME && summary->health->baseline_inputs)
        buffer_printf(out, "%s has no times; export the baseline with --keep times", syscall->name);
    else if (weight == WEIGHT_TIME)
        buffer_printf(out, "%s has no times; add +time to perf script's -F", syscall->name);
    else
        buffer_printf(
            out,
            "%s has no values; record it outside any :S group, and for text, add +trace to "
            "-F and use a perf built with libtraceevent",
            syscall->name);
    buffer_deinit(&events);
}

static uint64_t unweighed_calls(const struct coverage *coverage)
{
    uint64_t explained = coverage->weighed + coverage->estimated + coverage->unpaired;
    return saturating_subtract(coverage->calls, explained);
}

static bool check_syscall_weights(const struct summary *summary, struct error *error)
{
    struct buffer causes = {0};
    enum weight weight = WEIGHT_CALLS;
    bool has_any = false;
    for (size_t i = 0; i < syscall_count; i++) {
        const struct coverage *coverage = &summary->coverage[i];
        has_any |= coverage->weighed || coverage->estimated;
        /* The cause is the same for every syscall. */
        if (unweighed_calls(coverage) && weight != WEIGHT_DISK) {
            weight = summary->selection->syscalls[i].weight;
            buffer_printf(&causes, "%s", causes.size ? "; " : "");
            explain_unweighed(summary, i, &causes);
        }
    }
    bool ok = has_any || causes.size == 0 ||
              fail(error, "this input cannot give the weight '%s': %s", weight_table[weight].name,
                   buffer_string(&causes));
    buffer_deinit(&causes);
    return ok;
}

bool check_times(const struct summary *summary, struct error *error)
{
    if (!summary->filter->interval.is_set || summary->has_times || !summary->health->events)
        return true;
    return fail(error, "--time: this input has no times%s",
                summary->health->text_inputs ? "; add +time to perf script's -F" : "");
}

bool check_mixture(const struct summary *summary, struct error *error)
{
    bool has_folded = false;
    bool has_events = false;
    for (size_t i = 0; i < summary->event_type_count; i++) {
        const struct event_type *type = summary->events[i].type;
        has_folded |= type && type->is_folded;
        has_events |= type && !type->is_folded;
    }
    return !has_folded || !has_events ||
           fail(error, "folded stacks cannot be added to events; fold the other inputs first");
}

bool check_weights(const struct summary *summary, struct error *error)
{
    enum weight weight = summary->selection->event_weight;
    if (summary->selected_samples && !(summary_is_folded(summary)) && weight != WEIGHT_CALLS &&
        weight != WEIGHT_PERIOD)
        return fail(error,
                    "only I/O syscalls have the weight '%s'; record events such as "
                    "syscalls:sys_enter_read and syscalls:sys_exit_read, or use --weight calls",
                    weight_table[weight].name);
    return check_syscall_weights(summary, error);
}

static const char *event_name(const struct summary *summary, const struct event_type *type)
{
    return type->name ? store_string(summary->store, type->name).data
                      : "an unnamed event [add +event to perf script's -F]";
}

static bool wants_only_faults(const struct selection *selection)
{
    for (size_t i = 0; i < syscall_count; i++)
        if (selection->syscalls[i].is_chosen != (syscalls[i].family == FAMILY_FAULT))
            return false;
    return true;
}

void note_empty_selection(struct notes *notes, const struct summary *summary)
{
    if (wants_only_faults(summary->selection) && !summary->health->bpf_recordings) {
        notes_add(notes, NOTE_REMARK,
                  "nothing is selected: only record --backend bpf sees page faults");
        return;
    }
    if (summary->filtered_out) {
        notes_add(notes, NOTE_REMARK,
                  "nothing is selected: the filters rejected all %" PRIu64 " samples",
                  summary->filtered_out);
        return;
    }

    struct buffer list = {0};
    size_t listed = 0;
    for (size_t i = 0; i < summary->event_type_count; i++) {
        const struct event_count *event = &summary->events[i];
        if (event->count && listed++ < MAX_LISTED_EVENTS)
            buffer_printf(&list, "%s%s (%" PRIu64 ")", list.size ? ", " : "",
                          event_name(summary, event->type), event->count);
    }
    if (listed > MAX_LISTED_EVENTS)
        buffer_printf(&list, " and %zu more events", listed - MAX_LISTED_EVENTS);
    notes_add(notes, NOTE_REMARK, "nothing is selected; the input has %s",
              listed ? buffer_string(&list) : "no samples");
    buffer_deinit(&list);
}

static void note_weights(struct notes *notes, const struct summary *summary)
{
    struct buffer text = {0};
    for (size_t i = 0; i < syscall_count; i++)
        if (summary->coverage[i].estimated)
            add_tracepoint(&text, "exit", &syscalls[i]);
    if (text.size)
        notes_add(notes, NOTE_REMARK,
                  "counting bytes requested, not moved, where exits were not recorded; "
                  "record -e %s too",
                  buffer_string(&text));

    for (size_t i = 0; i < syscall_count; i++) {
        uint64_t calls = unweighed_calls(&summary->coverage[i]);
        if (calls == 0)
            continue;
        text.size = 0;
        explain_unweighed(summary, i, &text);
        notes_add(notes, NOTE_WARNING, "%" PRIu64 " calls of %s are left out: %s", calls,
                  syscalls[i].name, buffer_string(&text));
    }
    buffer_deinit(&text);
}

static void note_file_names(struct notes *notes, const struct health *health)
{
    const struct naming_gaps *gaps = &health->naming;
    if (!health_has_opens(health))
        notes_add(notes, NOTE_REMARK,
                  "files have no names, since no open was recorded with its exit; record "
                  "syscalls:sys_enter_openat, sys_exit_openat and sys_enter_close too (see "
                  "docs/perf.md)");
    else if (gaps->opens_without_name)
        notes_add(notes, NOTE_REMARK,
                  "%" PRIu64
                  " opens give no file name; kernels before 6.19 record none, and raw_syscalls "
                  "events have none",
                  gaps->opens_without_name);
    else if (gaps->misses_closes)
        notes_add(
            notes, NOTE_REMARK,
            "files have no names, since descriptors are reused and no close was recorded; record "
            "syscalls:sys_enter_close too");
    else if (!gaps->has_closes)
        notes_add(notes, NOTE_REMARK,
                  "no close was recorded, so the reuse of a descriptor could not be seen; record "
                  "syscalls:sys_enter_close too");
    if (gaps->needs_pids)
        notes_add(notes, NOTE_REMARK,
                  "some files have no names, since the text does not say which threads "
                  "share descriptors; use "
                  "perf script --show-task-events, or -F+pid,+ip,+sym,+dso");
}

static void note_missing_paths(struct notes *notes, const struct summary *summary)
{
    const struct profile *profile = &summary->profile;
    const struct health *health = summary->health;
    if (!profile_keeps(profile, PART_FILE) || health->bpf_recordings || health->ptrace_recordings)
        return;
    uint64_t calls = 0;
    for (uint32_t i = 0; i < profile_row_count(profile); i++) {
        struct profile_row row = profile_row(profile, i);
        if (row.is_call && syscalls[row.syscall].family == FAMILY_METADATA &&
            row.key.file == EMPTY_STRING)
            calls = saturating_add(calls, row.weights[WEIGHT_CALLS]);
    }
    if (calls)
        notes_add(notes, NOTE_REMARK,
                  "perf has no path for %s; record with --backend bpf or ptrace",
                  human_amount(calls, "metadata call").text);
}

/* Without these, a name can be stale and nothing in the events shows it. */
static void note_unrecorded_changes(struct notes *notes, const struct summary *summary)
{
    struct buffer names = {0};
    for (size_t i = 0; i < syscall_count; i++) {
        const struct syscall *syscall = &syscalls[i];
        bool can_mislead = syscall->effect == EFFECT_CLOSE || syscall->effect == EFFECT_CHDIR ||
                           (syscall->effect == EFFECT_DUP && syscall->target_arg != NO_ARG);
        if (can_mislead && syscall->numbers[host_syscall_abi()] >= 0 &&
            !summary->is_entry_declared[i])
            buffer_printf(&names, "%s%s", names.size ? ", " : "", syscall->name);
    }
    const struct naming_gaps *gaps = &summary->health->naming;
    if (names.size && summary->has_declarations && !summary->health->baseline_inputs &&
        gaps->opens > gaps->opens_without_exit + gaps->opens_without_name)
        notes_add(notes, NOTE_REMARK,
                  "file names hold only if the program did not call %s, which were not "
                  "recorded (see docs/perf.md)",
                  buffer_string(&names));
    buffer_deinit(&names);
}

static bool shows_time(const struct summary *summary)
{
    return summary_given_weights(summary) & 1U << WEIGHT_TIME &&
           (summary->selection->shows_all_weights ||
            summary->selection->event_weight == WEIGHT_TIME);
}

static bool has_source_lines(const struct store *store)
{
    for (frame_id id = 0; id < store->frames.count; id++)
        if (store_frame(store, id)->source != EMPTY_STRING)
            return true;
    return false;
}

static bool has_application(const struct store *store, struct naming naming)
{
    struct frame_namer namer;
    frame_namer_init(&namer, store, (struct naming){.keep_mangled = naming.keep_mangled});
    bool has_any = false;
    for (frame_id id = 0; id < store->frames.count && !has_any; id++)
        for (struct slice parts = frame_name(&namer, id); parts.size;)
            has_any |= layer_of_frame(store, store_frame(store, id), slice_split(&parts, ";"),
                                      naming.app) == LAYER_APPLICATION;
    frame_namer_deinit(&namer);
    return has_any;
}

void add_selection_notes(struct notes *notes, const struct summary *summary, struct naming naming)
{
    if (summary->fallback_event && !summary->fallback_event->is_folded)
        notes_add(notes, NOTE_REMARK, "the input has no I/O syscall; counting its first event, %s",
                  event_name(summary, summary->fallback_event));
    /* A report shows files where it can, so it speaks of them only if there are calls. */
    if (summary_needs_files(summary) && (summary->has_io || !summary->symptoms)) {
        note_file_names(notes, summary->health);
        note_missing_paths(notes, summary);
        note_unrecorded_changes(notes, summary);
    }
    if (summary->health->selected == 0) {
        note_empty_selection(notes, summary);
        return;
    }

    note_weights(notes, summary);
    if (shows_time(summary))
        note_inflated_times(notes, summary->health);
    if (summary->health->retries_left_out || summary->health->wake_ups_left_out)
        notes_add(notes, NOTE_REMARK,
                  "the baseline leaves out retries and wake-ups; export it with --keep retries to "
                  "have them");
    if (summary->lacks_pids && profile_keeps(&summary->profile, PART_PID))
        notes_add(notes, NOTE_REMARK,
                  "the text has no process ids, so they read '?'; use perf script "
                  "-F+pid,+ip,+sym,+dso");
    if (naming.app && !has_application(summary->store, naming))
        notes_add(notes, NOTE_WARNING, "--app matches no function, source file or binary");
    if (naming.show_lines && !has_source_lines(summary->store))
        notes_add(notes, NOTE_REMARK,
                  "--lines: no source line is known; build with -g, and for text use "
                  "perf script -F+srcline,+ip,+sym,+dso");
}
