#include "analysis/summary.h"

#include <stdlib.h>

void summary_init(struct summary *summary, struct store *store, struct health *health,
                  const struct selection *selection, struct filter *filter, unsigned parts)
{
    *summary = (struct summary){store, health, selection, .filter = filter};
    profile_init(&summary->profile, parts);
    profile_init(&summary->rejected, 0);
    profile_init(&summary->copy_sources, 1U << PART_FILE);
    unsure_init(&summary->unsure);
    table_init(&summary->residues, sizeof(int32_t));
}

void summary_deinit(struct summary *summary)
{
    profile_deinit(&summary->profile);
    profile_deinit(&summary->rejected);
    profile_deinit(&summary->copy_sources);
    unsure_deinit(&summary->unsure);
    scope_deinit(&summary->scope);
    table_deinit(&summary->residues);
    id_set_deinit(&summary->declared_events);
    id_set_deinit(&summary->truncated);
    free(summary->events);
}

void summary_close(struct summary *summary)
{
    profile_close(&summary->profile);
    if (summary->symptoms)
        packed_table_close(&summary->symptoms->sums);
}

unsigned summary_given_weights(const struct summary *summary)
{
    if (summary_is_folded(summary))
        return 1U << summary->selection->event_weight;
    unsigned given = summary->selected_samples ? 1U << WEIGHT_CALLS | 1U << WEIGHT_PERIOD : 0;
    for (size_t i = 0; i < syscall_count; i++)
        given |= summary->coverage[i].given;
    return given;
}
