#include "analysis/diff/pairs.h"

#include <stdlib.h>

#include "analysis/diff/cut_names.h"
#include "analysis/digest.h"
#include "analysis/file_glob.h"
#include "util/number.h"

struct pairer {
    struct pairs *pairs;
    const struct diff_job *job;
    const struct common_ground *ground;
    struct digester digesters[SIDE_COUNT];
    string_id renamed_comms[SIDE_COUNT];
    struct cut_names cut_names;
    struct table layers;
    struct homes first_pairs; /* By outline. */
    uint32_t row;             /* The number of the one that is being added. */
    struct namesakes namesakes[SIDE_COUNT];
};

void add_both(struct both *sums, const struct both *more)
{
    for (size_t side = 0; side < SIDE_COUNT; side++)
        add_weights(sums->of[side], more->of[side]);
}

/* If each side has one thread name that the other lacks, the program was built under two names. */
static void find_renamed_comm(struct pairer *pairer)
{
    struct table sides;
    table_init(&sides, sizeof(unsigned));
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        const struct profile *profile = &pairer->job->sides[side].summary->profile;
        for (uint32_t i = 0; i < profile_row_count(profile); i++) {
            string_id comm =
                digest_comm(&pairer->digesters[side], profile_row_key(profile, i).comm);
            *(unsigned *)table_at(&sides, KEY_OF(comm)) |= 1U << side;
        }
    }
    size_t counts[SIDE_COUNT] = {0};
    string_id own[SIDE_COUNT] = {0};
    for (uint32_t id = 0; id < sides.count; id++) {
        for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
            if (*(unsigned *)table_value(&sides, id) == 1U << side) {
                counts[side]++;
                memcpy(&own[side], table_key(&sides, id).data, sizeof *own);
            }
        }
    }
    if (counts[BASE] == 1 && counts[NEW] == 1)
        memcpy(pairer->renamed_comms, own, sizeof own);
    table_deinit(&sides);
}

static void gather_name(struct pairer *pairer, enum side_name side, const struct syscall *kind,
                        string_id own_file, bool is_whole)
{
    string_id file = digest_file(&pairer->digesters[side], own_file);
    if (is_whole)
        cut_names_add_whole(&pairer->cut_names, file,
                            filter_match_file(pairer->job->filter, kind, file).passes);
    else
        cut_names_add_cut(&pairer->cut_names, file);
}

static void gather_names(struct pairer *pairer, bool are_whole)
{
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        const struct profile *profile = &pairer->job->sides[side].summary->profile;
        for (uint32_t i = 0; i < profile_row_count(profile); i++) {
            struct profile_row row = profile_row(profile, i);
            if (!row.is_call || !pairer->ground->syscalls[row.syscall].is_compared)
                continue;
            gather_name(pairer, side, &syscalls[row.syscall], row.key.file, are_whole);
            gather_name(pairer, side, &syscalls[row.syscall], row.key.source_file, are_whole);
        }
    }
}

/*
 * A cut name is taken for the whole one that fits it, and names that cannot be told apart on one
 * side pass together on both, or the sums would differ. Both are guesses, and so stay in doubt.
 */
static struct match match_file(struct pairer *pairer, const struct syscall *kind, string_id file,
                               string_id whole)
{
    struct filter *filter = pairer->job->filter;
    if (!filter->glob_uses)
        return (struct match){true, 0};
    struct match seen = filter_match_file(filter, kind, file);
    bool passes =
        filter_match_file(filter, kind, whole).passes ||
        shares_prefix_with_wanted(&pairer->cut_names, whole, &pairer->pairs->has_ambiguous_names);
    return passes == seen.passes ? seen : (struct match){passes, BLIND_TO_FILE};
}

static struct match match_subject(struct pairer *pairer, struct digester *digester,
                                  const struct profile_row *row, string_id file, string_id whole)
{
    const struct syscall *kind = row->is_call ? &syscalls[row->syscall] : NULL;
    struct match match = match_file(pairer, kind, file, whole);
    if (kind && kind->old_path_arg != NO_ARG) {
        string_id old = digest_file(digester, row->key.source_file);
        match = match_either(
            match, match_file(pairer, kind, old, completed_name(&pairer->cut_names, old)));
    }
    return match_both(match, filter_match_peer(pairer->job->filter, kind, file,
                                               digest_peer(digester, row->key.peer)));
}

void weigh_row(const struct common_ground *ground, const struct profile_row *row,
               uint64_t weights[WEIGHT_COUNT])
{
    memcpy(weights, row->weights, sizeof row->weights);
    if (row->is_call)
        weights[WEIGHT_BYTES] = ground->syscalls[row->syscall].bytes == NO_WEIGHT
                                    ? 0
                                    : row->weights[ground->syscalls[row->syscall].bytes];
    else if (!row->weights[WEIGHT_CALLS])
        weights[ground->only_weight] = row->weights[WEIGHT_PERIOD];
    if (row->is_call && !ground->syscalls[row->syscall].knows_requested)
        weights[WEIGHT_REQUESTED] = 0;
}

static enum apart apart_of(const struct pairer *pairer, const struct profile_row *row,
                           struct slice file)
{
    const struct common_ground *ground = pairer->ground;
    /* Folded stacks have them, with no way to tell. */
    if (!row->is_call || ground->is_one_sum)
        return NOT_APART;
    if (row->key.trait == TRAIT_RETRY && ground->syscalls[row->syscall].knows_retries)
        return APART_RETRIES;
    enum apart apart = ground->knows_files ? apart_by_file(file) : NOT_APART;
    return apart == APART_PSEUDO_FILES && ground->asks_for_files ? NOT_APART : apart;
}

/* Returns whether the filters let it through. */
static bool add_row(struct pairer *pairer, enum side_name side, const struct profile_row *row,
                    enum family family, string_id own_file, bool is_second_half)
{
    struct pairs *pairs = pairer->pairs;
    struct filter *filter = pairer->job->filter;
    struct digester *digester = &pairer->digesters[side];
    string_id seen_file = digest_file(digester, own_file);
    string_id file = completed_name(&pairer->cut_names, seen_file);
    struct origin origin = {.comm = digest_comm(digester, row->key.comm)};
    if (filter->pattern_uses)
        origin.stack = digest_stack(digester, row->key.stack);
    if (side == BASE && origin.comm == pairer->renamed_comms[BASE] &&
        !(filter->pattern_uses & 1U << PATTERN_COMM))
        origin.comm = pairer->renamed_comms[NEW];
    struct match match = match_both(filter_match_origin(filter, &origin),
                                    match_subject(pairer, digester, row, seen_file, file));

    struct both sums = {0};
    weigh_row(pairer->ground, row, sums.of[side]);
    struct slice name = store_string(&pairs->store, file);
    enum apart apart = apart_of(pairer, row, name);
    if (apart == NOT_APART)
        unsure_add(&pairs->unsure[side], match, family, sums.of[side]);
    if (!match.passes)
        return false;
    if (apart != NOT_APART) {
        if (apart != APART_RETRIES)
            add_both(&pairs->apart_by_file[family], &sums);
        if (apart != APART_RETRIES || !is_second_half)
            pairs->apart[apart][side] =
                saturating_add(pairs->apart[apart][side], row->weights[WEIGHT_CALLS]);
        return true;
    }
    if (is_unnamed_file(name))
        add_both(&pairs->unnamed[family], &sums);

    struct pair_key key = {origin.comm, digest_outline(digester, row->key.stack), family,
                           is_second_half};
    struct pair *pair = packed_array_at(
        &pairs->all.records,
        packed_table_intern_at_home(&pairs->all, &key, home_at(&pairer->first_pairs, key.outline)));
    add_both(&pair->sums, &sums);
    add_both(&pairs->totals[family], &sums);
    *(struct pair_row *)packed_array_at(&pairs->rows, ++pairs->row_count) =
        (struct pair_row){pairer->row, file, pair->last_rows[side]};
    pair->last_rows[side] = pairs->row_count;
    pairs->has_any[side] = true;
    uint64_t calls = row->weights[WEIGHT_CALLS] ? row->weights[WEIGHT_CALLS] : 1;
    if (calls > pair->most_calls[side]) {
        pair->most_calls[side] = calls;
        pair->stacks[side] = row->key.stack;
        pair->files[side] = file;
    }
    for (size_t weight = 0; weight < WEIGHT_COUNT; weight++) {
        uint64_t each = sums.of[side][weight] / calls + (sums.of[side][weight] % calls != 0);
        pairs->largest[weight] = each > pairs->largest[weight] ? each : pairs->largest[weight];
    }
    return true;
}

/* Returns whether the filters let it through, or either end of a copy. */
static bool add_calls(struct pairer *pairer, enum side_name side, const struct profile_row *row)
{
    enum family own = syscalls[row->syscall].family;
    unsigned chosen = pairer->job->selection->syscalls[row->syscall].chosen_as;
    bool is_one_sum = pairer->ground->is_one_sum;
    if (own != FAMILY_COPY)
        return add_row(pairer, side, row, is_one_sum ? FAMILY_NONE : own, row->key.file, false);
    bool is_written =
        chosen != 1U << FAMILY_READ &&
        add_row(pairer, side, row, is_one_sum ? FAMILY_NONE : FAMILY_WRITE, row->key.file, false);
    bool is_read = (chosen == 1U << FAMILY_READ || (chosen != 1U << FAMILY_WRITE && !is_one_sum)) &&
                   add_row(pairer, side, row, is_one_sum ? FAMILY_NONE : FAMILY_READ,
                           row->key.source_file, is_written);
    return is_written || is_read;
}

/* What --time and --fd rejected as the input was read counts only for the share. */
static void add_profile(struct pairer *pairer, enum side_name side, const struct profile *profile,
                        bool is_rejected)
{
    const struct common_ground *ground = pairer->ground;
    for (uint32_t i = 0; i < profile_row_count(profile); i++) {
        struct profile_row row = profile_row(profile, i);
        if (!(row.is_call ? ground->syscalls[row.syscall].is_compared : ground->is_one_sum))
            continue;
        pairer->row = i;
        bool is_kept = !is_rejected && (row.is_call ? add_calls(pairer, side, &row)
                                                    : add_row(pairer, side, &row, FAMILY_NONE,
                                                              EMPTY_STRING, false));
        uint64_t weights[WEIGHT_COUNT];
        weigh_row(ground, &row, weights);
        share_add(&pairer->pairs->shares[side], &row, weights, ground->only_weight, is_kept);
    }
}

/* Names inside the working folder are relative by now, but a pattern may be absolute. */
static void start_filter(const struct diff_job *job, const struct store *store)
{
    struct filter *filter = job->filter;
    filter_start(filter, store, (struct naming){0});
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        const struct summary *summary = job->sides[side].summary;
        filter->folders[side] = store_string(summary->store, summary->folder).data;
    }
    filter->folders[SIDE_COUNT] = job->folder;
}

/* A baseline has no files for --app to match, and in version 1 no mark for libraries. */
static bool knows_layers(const struct diff_job *job, enum side_name side)
{
    const struct summary *summary = job->sides[side].summary;
    return !summary->health->baseline_inputs || !(job->naming.app || summary->has_first_version);
}

/* So that one function is one frame, whatever each side knows of it. */
static void align_frames(struct pairer *pairer)
{
    const struct diff_job *job = pairer->job;
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        pairer->digesters[side].goes_by_names = job->sides[BASE].summary->health->folded_inputs ||
                                                job->sides[NEW].summary->health->folded_inputs;
        pairer->digesters[side].hides_scripts = pairer->ground->hides_scripts;
        namesakes_init(&pairer->namesakes[side]);
        digest_namesakes(&pairer->digesters[side], &pairer->namesakes[side]);
        pairer->digesters[BASE].namesakes[side] = &pairer->namesakes[side];
        pairer->digesters[NEW].namesakes[side] = &pairer->namesakes[side];
    }
    table_init(&pairer->layers, sizeof(unsigned));
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        if (knows_layers(job, side) && !knows_layers(job, other_side(side))) {
            digest_layers(&pairer->digesters[side], &pairer->layers);
            pairer->digesters[other_side(side)].layers = &pairer->layers;
        }
    }
}

void pairs_init(struct pairs *pairs, const struct diff_job *job, const struct common_ground *ground)
{
    *pairs = (struct pairs){0};
    store_init(&pairs->store);
    PACKED_TABLE_INIT(&pairs->all, struct pair);
    packed_array_init(&pairs->rows, sizeof(struct pair_row));
    start_filter(job, &pairs->store);
    struct pairer pairer = {.pairs = pairs, .job = job, .ground = ground};
    for (enum side_name side = BASE; side < SIDE_COUNT; side++)
        digester_init(&pairer.digesters[side], job->sides[side].summary, &pairs->store, job->naming,
                      NOISE_OF_BUILDS);
    align_frames(&pairer);
    find_renamed_comm(&pairer);
    cut_names_init(&pairer.cut_names, &pairs->store);
    gather_names(&pairer, false);
    if (pairer.cut_names.beginnings.count)
        gather_names(&pairer, true);

    struct buffer matches[SIDE_COUNT];
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        const struct summary *summary = job->sides[side].summary;
        unsure_init(&pairs->unsure[side]);
        /* Each side must show for itself what the patterns match. */
        filter_start(job->filter, &pairs->store, (struct naming){0});
        job->filter->comm_is_frame = summary->health->folded_inputs;
        add_profile(&pairer, side, &summary->profile, false);
        add_profile(&pairer, side, &summary->rejected, true);
        pairs->shares[side].is_unknown = scope_has_filter(&summary->scope);
        pairs->matched_uses[side] = job->filter->matched_uses;
        matches[side] = filter_take_frame_matches(job->filter);
        digester_deinit(&pairer.digesters[side]);
    }
    for (enum side_name side = BASE; side < SIDE_COUNT; side++)
        pairs->lost_uses[side] = uses_of_lost_matches(buffer_slice(&matches[side]),
                                                      buffer_slice(&matches[other_side(side)]));
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        buffer_deinit(&matches[side]);
        namesakes_deinit(&pairer.namesakes[side]);
    }
    cut_names_deinit(&pairer.cut_names);
    table_deinit(&pairer.layers);
    homes_deinit(&pairer.first_pairs);
}

void pairs_deinit(struct pairs *pairs)
{
    for (size_t side = 0; side < SIDE_COUNT; side++)
        unsure_deinit(&pairs->unsure[side]);
    packed_table_deinit(&pairs->all);
    packed_array_deinit(&pairs->rows);
    store_deinit(&pairs->store);
}
