#include "analysis/diff/common_ground.h"

#include "analysis/diff/like_inputs.h"
#include "stack/frame_layer.h"

enum contents {
    HAS_CALLS,
    HAS_SAMPLES,
    HAS_FOLDED,
};

static enum contents contents_of(const struct summary *summary)
{
    if (summary_is_folded(summary))
        return HAS_FOLDED;
    if (summary->selection->event_count)
        return HAS_SAMPLES;
    for (size_t i = 0; i < syscall_count; i++)
        if (family_table[syscalls[i].family].since == 1 && summary->is_entry_declared[i])
            return HAS_CALLS;
    return summary->fallback_event ? HAS_SAMPLES : HAS_CALLS;
}

static void add_to_list(struct buffer *list, size_t syscall)
{
    buffer_printf(list, "%s%s", list->size ? ", " : "", syscalls[syscall].name);
}

void list_doubtful(struct buffer *out, const struct common_ground *ground)
{
    for (size_t i = 0; i < syscall_count; i++)
        if (ground->syscalls[i].is_doubtful)
            add_to_list(out, i);
}

/* Empties `list`. */
static void note_list(struct notes *notes, struct buffer *list, const char *before,
                      const char *after)
{
    if (list->size)
        notes_add(notes, NOTE_WARNING, "%s%s%s", before, buffer_string(list), after);
    buffer_deinit(list);
}

/* A side without such calls has nothing to contradict. */
static bool gives(const struct diff_job *job, enum side_name side, size_t syscall,
                  enum weight weight)
{
    const struct coverage *coverage = &job->sides[side].summary->coverage[syscall];
    return !coverage->calls || coverage->given & 1U << weight;
}

static bool both_give(const struct diff_job *job, size_t syscall, enum weight weight)
{
    return gives(job, BASE, syscall, weight) && gives(job, NEW, syscall, weight);
}

/* A base of format version 1 is gated on what it always was, unless more is asked for. */
static bool is_left_to_newer(const struct diff_job *job, const struct syscall *syscall)
{
    return job->selection->is_default &&
           (job->sides[BASE].summary->has_first_version ||
            job->sides[NEW].summary->has_first_version) &&
           syscall_since(syscall) > 1;
}

/* Page faults depend on the cache, as the weight `disk` does. */
static bool is_asked_for(const struct diff_job *job, size_t syscall)
{
    return job->selection->syscalls[syscall].is_chosen &&
           (syscalls[syscall].family != FAMILY_FAULT || !job->selection->is_default ||
            job->limits.weights & 1U << WEIGHT_DISK);
}

static void settle_presence(struct syscall_ground *ground, const struct diff_job *job,
                            size_t syscall, bool is_one_sum)
{
    bool is_seen = false;
    bool is_absent = false;
    bool is_unsure = false;
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        const struct summary *summary = job->sides[side].summary;
        bool has_it = summary->coverage[syscall].calls || summary->is_entry_declared[syscall];
        is_seen |= summary->coverage[syscall].calls > 0;
        is_absent |=
            !has_it && (summary->has_declarations || syscalls[syscall].channel != VIA_SYSCALL);
        /* The others only doubt the faults on data, and never know those on programs. */
        is_absent |= syscalls[syscall].family == FAMILY_FAULT && !summary->health->bpf_recordings &&
                     !summary->coverage[syscall].calls;
        is_unsure |=
            !has_it && !summary->has_declarations && job->selection->is_default && !is_one_sum;
    }
    /* Text often has opens only to name its files, and never has what is no syscall. */
    if (syscall_since(&syscalls[syscall]) > 1)
        is_absent |= is_unsure || is_left_to_newer(job, &syscalls[syscall]);
    ground->is_compared = !is_absent && !is_unsure;
    ground->is_doubtful = !is_absent && is_unsure && is_seen;
}

/* Of syscalls, for notes. */
struct size_lists {
    struct buffer requested;
    struct buffer sizeless;
    struct buffer one_sided;
};

static bool only_one_gives(const struct diff_job *job, size_t syscall, enum weight weight)
{
    return !both_give(job, syscall, weight) && (job->sides[BASE].summary->coverage[syscall].given |
                                                job->sides[NEW].summary->coverage[syscall].given) &
                                                   1U << weight;
}

static void settle_sizes(struct syscall_ground *each, const struct diff_job *job, size_t i,
                         struct size_lists *lists)
{
    unsigned weights = job->limits.weights;
    bool has_exits = each->knows_retries = both_give(job, i, WEIGHT_ERRORS);
    each->knows_requested = both_give(job, i, WEIGHT_REQUESTED);
    bool wants_requested =
        job->selection->syscalls[i].needs_entry && !(weights & 1U << WEIGHT_BYTES);
    each->bytes = has_exits && !wants_requested ? WEIGHT_BYTES
                  : each->knows_requested       ? WEIGHT_REQUESTED
                                                : NO_WEIGHT;
    if (syscall_returns_messages(&syscalls[i]) && !both_give(job, i, WEIGHT_BYTES))
        each->bytes = NO_WEIGHT;
    if (!each->is_compared)
        return;

    bool gates_bytes = !weights || weights & 1U << WEIGHT_BYTES;
    if (syscalls[i].returns_bytes && gates_bytes && !has_exits && !wants_requested)
        add_to_list(each->bytes == WEIGHT_REQUESTED ? &lists->requested : &lists->sizeless, i);
    else if ((gates_bytes && only_one_gives(job, i, WEIGHT_BYTES)) ||
             ((weights & 1U << WEIGHT_REQUESTED || wants_requested) &&
              only_one_gives(job, i, WEIGHT_REQUESTED)))
        add_to_list(&lists->one_sided, i);
}

static bool settle_syscalls(struct common_ground *ground, const struct diff_job *job,
                            struct notes *notes, struct error *error)
{
    struct buffer unshared = {0};
    struct buffer newer = {0};
    struct size_lists lists = {0};
    bool has_any = false;
    for (size_t i = 0; i < syscall_count; i++) {
        struct syscall_ground *each = &ground->syscalls[i];
        if (!is_asked_for(job, i))
            continue;
        settle_presence(each, job, i, ground->is_one_sum);
        has_any |= each->is_compared;
        bool is_seen = job->sides[BASE].summary->coverage[i].calls ||
                       job->sides[NEW].summary->coverage[i].calls;
        if (is_seen && !each->is_compared && !each->is_doubtful)
            add_to_list(syscall_since(&syscalls[i]) > 1 ? &newer : &unshared, i);
        ground->lacks_requests |= syscall_is_request(&syscalls[i]) && !each->is_compared &&
                                  job->sides[NEW].summary->coverage[i].calls;

        settle_sizes(each, job, i, &lists);
    }
    note_list(notes, &unshared, "left out, since only one side recorded them: ", "");
    if (newer.size)
        notes_add(notes, ground->lacks_requests ? NOTE_WARNING : NOTE_REMARK,
                  "left out, since one side did not record them, or is of format version 1: %s",
                  buffer_string(&newer));
    buffer_deinit(&newer);
    note_list(notes, &lists.requested, "comparing bytes requested, not moved, for ",
              ", since exits were not recorded on both sides");
    note_list(notes, &lists.one_sided, "the bytes of ",
              " are left out, since only one side has them");
    note_list(notes, &lists.sizeless, "the bytes of ",
              " are left out, since exits were not recorded on both sides");
    return has_any || fail(error, "%s and %s have no selected syscall in common",
                           job->sides[BASE].name, job->sides[NEW].name);
}

static const char *remedy_for(const struct health *health, enum weight weight)
{
    if (weight == WEIGHT_DISK)
        return health->baseline_inputs ? "export it with --keep disk" : "record with --backend bpf";
    return weight == WEIGHT_TIME && health->baseline_inputs ? "export it with --keep times"
                                                            : "record both its entry and its exit";
}

static bool check_weights(const struct common_ground *ground, const struct diff_job *job,
                          struct error *error)
{
    static const enum weight optional[] = {WEIGHT_REQUESTED, WEIGHT_TIME, WEIGHT_ERRORS,
                                           WEIGHT_DISK};
    for (size_t i = 0; i < syscall_count; i++) {
        if (job->limits.weights & 1U << WEIGHT_BYTES && ground->syscalls[i].is_compared &&
            syscalls[i].returns_bytes && ground->syscalls[i].bytes == NO_WEIGHT)
            return fail(
                error,
                "the bytes of %s cannot be compared; record its entry and its exit on both sides",
                syscalls[i].name);
        for (size_t at = 0; at < COUNT_OF(optional) && ground->syscalls[i].is_compared; at++) {
            enum weight weight = optional[at];
            bool is_implied =
                weight == WEIGHT_DISK && !job->limits.weights && syscalls[i].family == FAMILY_FAULT;
            if (!(job->limits.weights & 1U << weight || is_implied) || both_give(job, i, weight) ||
                (weight == WEIGHT_REQUESTED && syscalls[i].size_arg < 0))
                continue;
            const struct side *side = &job->sides[gives(job, BASE, i, weight) ? NEW : BASE];
            return fail(error, "%s cannot give the weight '%s' for %s; %s", side->name,
                        weight_table[weight].name, syscalls[i].name,
                        remedy_for(side->summary->health, weight));
        }
    }
    return true;
}

/* What no operation explains is mostly a mapping that was filled beforehand. */
static uint64_t faulted_bytes(const struct summary *summary)
{
    const struct health *health = summary->health;
    uint64_t bytes = health->narrowed_recordings ? 0 : unexplained_disk(&health->disk);
    for (uint32_t i = 0; i < profile_row_count(&summary->profile); i++) {
        struct profile_row row = profile_row(&summary->profile, i);
        if (row.is_call && syscalls[row.syscall].family == FAMILY_FAULT)
            bytes = saturating_add(bytes, row.weights[WEIGHT_DISK]);
    }
    return bytes;
}

/* Reads that have become page faults are no improvement. */
static void weigh_ungated_faults(struct common_ground *ground, const struct diff_job *job,
                                 struct notes *notes)
{
    enum {
        NOTABLE_BYTES = 1 << 20
    };
    if (!job->selection->is_default || job->limits.weights & 1U << WEIGHT_DISK)
        return;
    ground->ungated_bytes = saturating_subtract(faulted_bytes(job->sides[NEW].summary),
                                                faulted_bytes(job->sides[BASE].summary));
    if (ground->ungated_bytes >= NOTABLE_BYTES)
        notes_add(notes, NOTE_REMARK,
                  "page faults and read-ahead took %s more of the disk; that depends on the cache, "
                  "so only --weight disk gates it",
                  human_bytes(ground->ungated_bytes).text);
    else
        ground->ungated_bytes = 0;
}

/* Folded stacks beside calls: only the user knows what they are of. */
static bool weigh_as_selected(struct common_ground *ground, const struct diff_job *job,
                              struct error *error)
{
    unsigned weights = job->limits.weights;
    for (size_t i = 0; i < syscall_count && !job->limits.weights; i++)
        if (job->selection->syscalls[i].is_chosen &&
            (syscalls[i].returns_bytes || !family_table[syscalls[i].family].moves_bytes))
            weights |= 1U << (job->selection->syscalls[i].weight == WEIGHT_REQUESTED
                                  ? WEIGHT_BYTES
                                  : job->selection->syscalls[i].weight);
    ground->only_weight = preferred_weight(weights);
    return (!job->selection->is_default && weights == 1U << ground->only_weight) ||
           fail(error, "folded stacks do not say what they count; to compare them with calls, give "
                       "the selector and the "
                       "weight that made them, as in: diff writes --weight bytes BASE NEW");
}

static bool settle_samples(struct common_ground *ground, const struct diff_job *job,
                           const enum contents contents[SIDE_COUNT], struct error *error)
{
    const struct summary *base = job->sides[BASE].summary;
    const struct summary *new = job->sides[NEW].summary;
    unsigned weights = job->limits.weights;
    ground->only_weight = weights ? preferred_weight(weights) : WEIGHT_PERIOD;
    if (weights & (weights - 1))
        return fail(error, "these inputs have one weight, so give --weight once");
    if ((contents[BASE] == HAS_SAMPLES || contents[NEW] == HAS_SAMPLES) &&
        weights & ~(1U << WEIGHT_CALLS))
        return fail(error, "only I/O syscalls have the weight '%s'",
                    weight_table[ground->only_weight].name);
    if (contents[BASE] != HAS_SAMPLES || contents[NEW] != HAS_SAMPLES || !base->fallback_event ||
        !new->fallback_event)
        return true;
    struct slice first = store_string(base->store, base->fallback_event->name);
    struct slice second = store_string(new->store, new->fallback_event->name);
    return slice_equals(first, second) ||
           fail(error, "%s has %s, and %s has %s", job->sides[BASE].name, first.data,
                job->sides[NEW].name, second.data);
}

/* What a baseline has left out must be left out of the other side too. */
static bool check_left_out(const struct common_ground *ground, const struct diff_job *job,
                           struct error *error)
{
    bool knows_retries = !ground->is_one_sum;
    for (size_t i = 0; i < syscall_count; i++)
        knows_retries &= !ground->syscalls[i].is_compared || ground->syscalls[i].knows_retries;
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        const struct health *health = job->sides[side].summary->health;
        if ((health->retries_left_out && !knows_retries) ||
            (health->wake_ups_left_out && (ground->is_one_sum || !ground->knows_files)))
            return fail(error,
                        "%s leaves out retries or wake-ups, which %s cannot tell from other calls; "
                        "export it with --keep retries",
                        job->sides[side].name, job->sides[other_side(side)].name);
    }
    return true;
}

static bool counts_entries(const struct selection *selection)
{
    for (size_t i = 0; i < selection->event_count; i++)
        if (syscall_is_operation(syscall_event_of(slice_of(selection->events[i])).syscall))
            return true;
    return false;
}

static void settle_scripts(struct common_ground *ground, const struct diff_job *job,
                           struct notes *notes)
{
    bool has_names[SIDE_COUNT] = {0};
    bool has_gaps[SIDE_COUNT] = {0};
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        const struct store *store = job->sides[side].summary->store;
        for (frame_id id = 0; id < store->frames.count; id++) {
            has_names[side] |= (store_frame(store, id)->flags & FRAME_SCRIPT) != 0;
            has_gaps[side] |= hides_script(store, store_frame(store, id));
        }
    }
    enum side_name lacking = has_names[BASE] ? NEW : BASE;
    ground->hides_scripts = has_names[BASE] != has_names[NEW] && has_gaps[lacking];
    if (ground->hides_scripts)
        notes_add(notes, NOTE_REMARK,
                  "%s has no frames of Python or Java, so sites are compared by native frames "
                  "alone; record it again with --backend bpf or ptrace to see your functions",
                  job->sides[lacking].name);
}

bool find_common_ground(struct common_ground *ground, const struct diff_job *job,
                        struct notes *notes, struct error *error)
{
    const struct summary *base = job->sides[BASE].summary;
    const struct summary *new = job->sides[NEW].summary;
    const enum contents contents[] = {contents_of(base), contents_of(new)};
    *ground = (struct common_ground){
        .is_one_sum = contents[BASE] != HAS_CALLS || contents[NEW] != HAS_CALLS,
        .knows_files = base->health->naming.has_closes && new->health->naming.has_closes,
        .has_first_sites = (base->has_first_version || new->has_first_version) && !job->naming.app,
        .asks_for_files = job->filter->glob_uses & 1U << GLOB_FILE ||
                          scope_has_option(&base->scope, FILE_CLAUSE) ||
                          scope_has_option(&new->scope, FILE_CLAUSE),
    };
    if (!check_like_inputs(job, notes, error))
        return false;
    settle_scripts(ground, job, notes);
    if (contents[BASE] != HAS_CALLS && contents[NEW] != HAS_CALLS)
        return settle_samples(ground, job, contents, error) &&
               (!counts_entries(job->selection) || check_left_out(ground, job, error));
    if (contents[BASE] == HAS_SAMPLES || contents[NEW] == HAS_SAMPLES)
        return fail(error, "%s has no I/O calls, but samples of another event",
                    job->sides[contents[BASE] == HAS_SAMPLES ? BASE : NEW].name);
    weigh_ungated_faults(ground, job, notes);
    return (!ground->is_one_sum || weigh_as_selected(ground, job, error)) &&
           settle_syscalls(ground, job, notes, error) && check_weights(ground, job, error) &&
           check_left_out(ground, job, error);
}
