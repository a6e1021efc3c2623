#include "analysis/report.h"

#include "analysis/folders.h"
#include "model/errno_name.h"

struct report_builder {
    struct report *report;
    bool lists_files;
    struct homes homes[LIST_COUNT]; /* By subject, for the lists that can be long. */
    struct folders folders;
};

static uint32_t find_tally(struct report_builder *builder, enum list list, uint32_t subject,
                           enum family family)
{
    struct packed_table *all = &builder->report->lists[list].all;
    const uint32_t key[] = {subject, family};
    return list == LIST_OF_FILES || list == LIST_OF_SITES
               ? packed_table_intern_at_home(all, key, home_at(&builder->homes[list], subject))
               : packed_table_intern(all, key);
}

/* Valid until the next call for that list. */
static struct tally *tally_of(struct report_builder *builder, enum list list, uint32_t subject,
                              enum family family)
{
    return packed_array_at(&builder->report->lists[list].all.records,
                           find_tally(builder, list, subject, family));
}

/* `family` says whether its bytes count as read, as written or as both. */
static void add_row(struct report *report, struct tally *tally, const struct profile_row *row,
                    enum family family)
{
    add_weights(tally->weights, row->weights);
    if (!row->is_call)
        return;
    tally->waited = saturating_add(tally->waited, row->waited);
    uint64_t *calls = &tally->calls_of[syscalls[row->syscall].family];
    *calls = saturating_add(*calls, row->weights[WEIGHT_CALLS]);
    tally->given |= report->summary->coverage[row->syscall].given;
    tally->bytes_read = saturating_add(
        tally->bytes_read, family_counts_as(family, FAMILY_READ) ? row->weights[WEIGHT_BYTES] : 0);
    tally->bytes_written =
        saturating_add(tally->bytes_written,
                       family_counts_as(family, FAMILY_WRITE) ? row->weights[WEIGHT_BYTES] : 0);
}

static void add_to_file(struct report_builder *builder, const struct profile_row *row,
                        enum family family)
{
    if (row->key.file == EMPTY_STRING || !builder->lists_files)
        return;
    add_row(builder->report, tally_of(builder, LIST_OF_FILES, row->key.file, 0), row, family);
    struct store *store = builder->report->sites->store;
    struct folder_group group =
        group_of_file(&builder->folders, store_string(store, row->key.file));
    if (!group.name.size)
        return;
    struct tally *folder =
        tally_of(builder, LIST_OF_FOLDERS, store_add_string(store, group.name), 0);
    folder->has_subfolders = group.has_subfolders;
    add_row(builder->report, folder, row, family);
}

static void add_calls(struct report_builder *builder, const struct profile_row *row)
{
    struct report *report = builder->report;
    enum family family = syscalls[row->syscall].family;
    add_row(report, &report->calls, row, family);
    struct tally *syscall = tally_of(builder, LIST_OF_SYSCALLS, row->key.activity, family);
    add_row(report, syscall, row, family);
    const struct breakdowns *breakdowns = report->summary->breakdowns;
    if (breakdowns && breakdowns->timings.of[row->syscall].count)
        syscall->durations = &breakdowns->timings.of[row->syscall];
    if (row->key.stack != EMPTY_STACK)
        add_row(
            report,
            tally_of(builder, LIST_OF_SITES, site_of_stack(report->sites, row->key.stack), family),
            row, family);
    bool is_by_source = goes_by_source(report->summary->selection, &syscalls[row->syscall]);
    add_to_file(builder, row,
                family != FAMILY_COPY ? family
                : is_by_source        ? FAMILY_READ
                                      : FAMILY_WRITE);
}

static void add_to_sizes(struct report_builder *builder, enum list list, uint32_t subject,
                         const struct stack_sizes *sizes)
{
    uint32_t id = find_tally(builder, list, subject, syscalls[sizes->key.syscall].family);
    histogram_merge(packed_array_at(&builder->report->lists[list].sizes, id), &sizes->histogram);
}

static void add_sizes(struct report_builder *builder)
{
    struct report *report = builder->report;
    const struct packed_table *all = &report->summary->sizes->all;
    for (uint32_t id = 0; id < all->count; id++) {
        struct stack_sizes sizes;
        PACKED_GET(&all->records, id, sizes);
        add_to_sizes(
            builder, LIST_OF_SYSCALLS,
            store_add_string(report->sites->store, slice_of(syscalls[sizes.key.syscall].name)),
            &sizes);
        if (sizes.key.stack != EMPTY_STACK)
            add_to_sizes(builder, LIST_OF_SITES, site_of_stack(report->sites, sizes.key.stack),
                         &sizes);
    }
}

static void add_breakdown(struct report_builder *builder, enum list list,
                          const struct profile *profile)
{
    struct store *store = builder->report->sites->store;
    for (uint32_t i = 0; i < profile_row_count(profile); i++) {
        struct profile_row row = profile_row(profile, i);
        uint32_t subject = list == LIST_OF_PEERS ? row.key.peer
                           : list == LIST_OF_PROCESSES
                               ? (uint32_t)row.key.pid
                               : store_add_string(store, slice_of(errno_name(row.key.error).text));
        add_row(builder->report, tally_of(builder, list, subject, 0), &row,
                syscalls[row.syscall].family);
    }
}

/* Returns the last. */
static struct tally *add_to_functions(struct report_builder *builder, struct slice names,
                                      const struct profile_row *row, uint32_t row_number)
{
    struct report *report = builder->report;
    struct tally *tally = NULL;
    while (names.size) {
        string_id name = store_add_string(report->sites->store, slice_split(&names, ";"));
        tally = tally_of(builder, LIST_OF_FUNCTIONS, name, 0);
        uint64_t weight = row->weights[report->sample_weight];
        if (tally->last_row != row_number + 1)
            tally->with_callees = saturating_add(tally->with_callees, weight);
        tally->last_row = row_number + 1;
    }
    return tally;
}

static void add_samples(struct report_builder *builder, const struct profile_row *row,
                        uint32_t row_number)
{
    struct report *report = builder->report;
    struct store *store = report->sites->store;
    struct frame_namer *namer = &report->sites->namer;
    add_row(report, &report->samples, row, FAMILY_NONE);
    add_row(report, tally_of(builder, LIST_OF_EVENTS, row->key.activity, 0), row, FAMILY_NONE);

    /* The first part of a folded line may be a function like any other. */
    struct tally *leaf =
        report->is_folded
            ? add_to_functions(builder, store_string(store, row->key.comm), row, row_number)
            : NULL;
    struct stack stack = shown_frames(namer, row->key.stack);
    for (size_t i = stack.depth; i--;)
        leaf = add_to_functions(builder, frame_name(namer, stack.frames[i]), row, row_number);
    if (leaf)
        add_row(report, leaf, row, FAMILY_NONE);
    if (stack.depth == 0 || report->is_folded)
        return;

    const struct frame *frame = store_frame(store, stack.frames[0]);
    if (frame->binary != EMPTY_STRING)
        add_row(report, tally_of(builder, LIST_OF_BINARIES, frame->binary, 0), row, FAMILY_NONE);
    if (frame->source != EMPTY_STRING) {
        /* Files in different folders may share a name. */
        struct buffer line = {0};
        buffer_printf(&line, "%s in %s", store_string(store, frame->source).data,
                      frame_name(namer, stack.frames[0]).data);
        add_row(report,
                tally_of(builder, LIST_OF_LINES, store_add_string(store, buffer_slice(&line)), 0),
                row, FAMILY_NONE);
        buffer_deinit(&line);
    }
}

static double share(const struct tally *part, const struct tally *whole, enum weight weight)
{
    return whole->weights[weight] ? (double)part->weights[weight] / (double)whole->weights[weight]
                                  : 0;
}

static double share_of_work(const struct tally *part, const struct tally *whole)
{
    uint64_t work = saturating_subtract(whole->weights[WEIGHT_TIME], whole->waited);
    return work ? (double)saturating_subtract(part->weights[WEIGHT_TIME], part->waited) /
                      (double)work
                : 0;
}

/* A few blocks for a cold library would else rank with the bulk of the bytes. */
static double share_of_disk(const struct tally *part, const struct tally *whole)
{
    uint64_t bytes = whole->weights[WEIGHT_BYTES];
    return bytes > whole->weights[WEIGHT_DISK] ? (double)part->weights[WEIGHT_DISK] / (double)bytes
                                               : share(part, whole, WEIGHT_DISK);
}

static double rank_of(const struct report *report, enum list list, const struct tally *tally)
{
    if (list >= LIST_OF_EVENTS)
        return share(tally, &report->samples, report->sample_weight);
    if (list == LIST_OF_ERRORS)
        return share(tally, &report->calls, WEIGHT_ERRORS);
    if (report->order != NO_WEIGHT && report->calls.weights[report->order])
        return share(tally, &report->calls, report->order);
    const struct tally *whole = &report->calls;
    const double shares[] = {share(tally, whole, WEIGHT_BYTES), share(tally, whole, WEIGHT_CALLS),
                             share_of_work(tally, whole), share_of_disk(tally, whole)};
    double highest = 0;
    for (size_t i = 0; i < COUNT_OF(shares); i++)
        highest = shares[i] > highest ? shares[i] : highest;
    return highest;
}

static struct tally tally_numbered(const struct report *report, enum list list, uint32_t id)
{
    struct tally tally;
    PACKED_GET(&report->lists[list].all.records, id, tally);
    tally.rank = rank_of(report, list, &tally);
    return tally;
}

static void rank_list(struct report *report, enum list list, size_t top)
{
    struct tallies *tallies = &report->lists[list];
    bool has_names = list != LIST_OF_SITES && list != LIST_OF_PROCESSES;
    ranking_init(&tallies->ranking, has_names ? report->sites->store : NULL, top);
    for (uint32_t id = 0; id < tallies->all.count; id++) {
        struct tally tally = tally_numbered(report, list, id);
        ranking_add(&tallies->ranking,
                    (struct ranked){tally.rank, tally.with_callees, tally.subject, id});
    }
    ranking_finish(&tallies->ranking);
}

struct tally tally_ranked(const struct report *report, enum list list, size_t place)
{
    uint32_t id = report->lists[list].ranking.best[place].id;
    struct tally tally = tally_numbered(report, list, id);
    struct size_histogram sizes;
    PACKED_GET(&report->lists[list].sizes, id, sizes);
    tally.typical_size = histogram_typical(&sizes, tally.weights[WEIGHT_BYTES]);
    return tally;
}

void report_init(struct report *report, const struct summary *summary, struct sites *sites,
                 enum weight order, bool lists_files, size_t top)
{
    *report = (struct report){
        .summary = summary,
        .sites = sites,
        .order = order,
        .sample_weight = summary->selection->event_weight,
        .is_folded = summary_is_folded(summary),
        .is_filtered = filter_is_active(summary->filter),
    };
    struct report_builder builder = {.report = report, .lists_files = lists_files};
    for (size_t list = 0; list < LIST_COUNT; list++) {
        packed_table_init(&report->lists[list].all, offsetof(struct tally, given),
                          sizeof(struct tally));
        packed_array_init(&report->lists[list].sizes, sizeof(struct size_histogram));
    }
    folders_init(&builder.folders, &summary->profile, summary->store);

    for (uint32_t i = 0; i < profile_row_count(&summary->profile); i++) {
        struct profile_row row = profile_row(&summary->profile, i);
        if (!row.is_call)
            add_samples(&builder, &row, i);
        else if (row.weights[WEIGHT_CALLS] || !row.weights[WEIGHT_FAILED_OPENS])
            add_calls(&builder, &row);
    }
    for (uint32_t i = 0; i < profile_row_count(&summary->copy_sources); i++) {
        struct profile_row row = profile_row(&summary->copy_sources, i);
        add_to_file(&builder, &row, FAMILY_READ);
    }
    add_sizes(&builder);
    if (report->is_filtered)
        report->share = share_of_summary(summary);
    if (summary->breakdowns) {
        add_breakdown(&builder, LIST_OF_PEERS, &summary->breakdowns->by_peer);
        add_breakdown(&builder, LIST_OF_PROCESSES, &summary->breakdowns->by_process);
        add_breakdown(&builder, LIST_OF_ERRORS, &summary->breakdowns->by_error);
    }

    folders_deinit(&builder.folders);
    for (enum list list = 0; list < LIST_COUNT; list++)
        homes_deinit(&builder.homes[list]);
    for (enum list list = 0; list < LIST_COUNT; list++)
        rank_list(report, list, top);
    report->findings = findings_create(summary, sites);
}

void report_deinit(struct report *report)
{
    for (struct tallies *list = report->lists; list < report->lists + LIST_COUNT; list++) {
        packed_table_deinit(&list->all);
        packed_array_deinit(&list->sizes);
        ranking_deinit(&list->ranking);
    }
    findings_deinit(&report->findings);
}

struct slice name_of_tally(const struct report *report, enum list list, const struct tally *tally)
{
    const string_id *name =
        list == LIST_OF_PROCESSES
            ? table_get(&report->summary->breakdowns->names, KEY_OF(tally->subject))
            : &tally->subject;
    return store_string(report->sites->store, *name);
}
