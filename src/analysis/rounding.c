#include "analysis/rounding.h"

uint64_t period_with_carry(struct summary *summary, const struct sample *sample, unsigned parts)
{
    struct profile_key key = profile_key_of(&(struct profile){.parts = parts}, sample->type->name,
                                            &sample->origin, NO_DESCRIPTOR);
    return round_with_carry(sample->period, sample->residue,
                            table_at(&summary->residues, KEY_OF(key)));
}

void settle_rounding(struct summary *summary)
{
    if (summary->residues.count == 0)
        return;
    double down = 0;
    double up = 0;
    for (uint32_t id = 0; id < summary->residues.count; id++) {
        double residue = *(int32_t *)table_value(&summary->residues, id) / (double)RESIDUE_UNIT;
        *(residue > 0 ? &down : &up) += residue > 0 ? residue : -residue;
    }
    double total = 0;
    for (uint32_t i = 0; i < profile_row_count(&summary->profile); i++)
        total += (double)profile_row(&summary->profile, i).weights[WEIGHT_PERIOD];
    bool matters = 100 * (down + up) > total;
    summary->health->rounded_down = matters ? (uint64_t)(down + 0.5) : 0;
    summary->health->rounded_up = matters ? (uint64_t)(up + 0.5) : 0;
}
