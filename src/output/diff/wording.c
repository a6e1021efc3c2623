#include "output/diff/wording.h"

#include <stdio.h>

const char *const change_headings[] = {
    [CHANGE_GREW] = "Grew", [CHANGE_SHRANK] = "Shrank", [CHANGE_MOVED] = "Moved"};

struct human gate_name(const struct gate *gate)
{
    struct human name;
    snprintf(name.text, sizeof name.text, "%s%s%s",
             gate->family ? family_table[gate->family].name : "", gate->family ? " " : "",
             weight_table[gate->weight].label);
    return name;
}

static struct human difference_of(enum weight weight, uint64_t base, uint64_t new)
{
    struct human text = {"0"};
    if (base == new)
        return text;
    uint64_t size = new > base ? new - base : base - new;
    char sign = new > base ? '+' : '-';
    char ratio[32] = "new";
    if (base && new / 10 >= base)
        snprintf(ratio, sizeof ratio, "%.0fx", (double)new / (double)base);
    else if (base)
        snprintf(ratio, sizeof ratio, "%c%.1f%%", sign, 100 * (double)size / (double)base);
    snprintf(text.text, sizeof text.text, "%c%.27s (%s)", sign, human_weight(weight, size).text,
             ratio);
    return text;
}

struct gate_cells cells_of_gate(const struct gate *gate)
{
    return (struct gate_cells){gate_name(gate), human_weight(gate->weight, gate->sums[BASE]),
                               human_weight(gate->weight, gate->sums[NEW]),
                               difference_of(gate->weight, gate->sums[BASE], gate->sums[NEW])};
}

struct change_lines lines_of_change(const struct comparison *comparison,
                                    const struct change *change, enum change_kind kind)
{
    struct change_lines lines = {0};
    if (kind == CHANGE_MOVED)
        buffer_printf(&lines.site, "%.*s to ", (int)change->origin_label.size,
                      change->origin_label.data);
    buffer_add(&lines.site, buffer_slice(&change->label));
    add_change_amounts(&lines.amounts, comparison, change, kind);
    if (change->file != EMPTY_STRING && kind != CHANGE_MOVED)
        buffer_printf(&lines.file, "mostly on %s",
                      store_string(&comparison->pairs.store, change->file).data);
    if (change->fork.size)
        buffer_printf(&lines.path, "parts from unchanged stacks after %s: ", change->fork.data);
    buffer_add(&lines.path, buffer_slice(&change->path));
    return lines;
}

void change_lines_deinit(struct change_lines *lines)
{
    buffer_deinit(&lines->site);
    buffer_deinit(&lines->amounts);
    buffer_deinit(&lines->file);
    buffer_deinit(&lines->path);
}

static void list_gates(struct buffer *out, const struct comparison *comparison,
                       enum outcome outcome)
{
    size_t listed = 0;
    for (const struct gate *gate = comparison->gates.all;
         gate < comparison->gates.all + comparison->gates.count; gate++)
        if (gate->outcome == outcome)
            buffer_printf(out, "%s%s", listed++ ? ", " : "", gate_name(gate).text);
}

/* Those that touch a gate which is left open, in its total or for some site. */
static void list_causes(struct buffer *out, const struct comparison *comparison)
{
    static const char *const side_words[] = {[BASE] = "before", [NEW] = "after"};
    const struct gates *gates = &comparison->gates;
    size_t listed = 0;
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        uint32_t causes = 0;
        for (const struct gate *gate = gates->all; gate < gates->all + gates->count; gate++)
            if (gate->outcome == OUTCOME_INCONCLUSIVE || comparison->job->limits.is_per_site)
                causes |= gate->causes[side];
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            if (causes & 1U << cause)
                buffer_printf(out, "%s%s (%s)", listed++ ? ", " : ": ", cause_table[cause].title,
                              side_words[side]);
    }
}

void add_verdict(struct notes *notes, const struct comparison *comparison)
{
    struct buffer *line = &notes->headline;
    struct buffer gates = {0};
    list_gates(&gates, comparison, comparison->verdict);
    double threshold = comparison->job->limits.threshold;
    if (comparison->verdict == OUTCOME_REGRESSION) {
        notes->verdict = VERDICT_INCOMPLETE;
        buffer_printf(line, "Regression: %s grew by more than %g%%",
                      gates.size ? buffer_string(&gates)
                                 : human_amount(comparison->failing_sites, "call site").text,
                      threshold);
    } else if (comparison->verdict == OUTCOME_INCONCLUSIVE) {
        notes->verdict = VERDICT_UNKNOWN;
        buffer_printf(line,
                      "Inconclusive: what is missing from the inputs could change the verdict");
        list_causes(line, comparison);
    } else {
        notes->verdict = VERDICT_COMPLETE;
        buffer_printf(line, "Pass: no %s grew by more than %g%% and its floor",
                      comparison->job->limits.is_per_site ? "total or call site" : "total",
                      threshold);
    }
    if (comparison->filters.size)
        buffer_add(line, SLICE("; only filtered I/O was compared"));
    buffer_deinit(&gates);
}

void add_change_amounts(struct buffer *out, const struct comparison *comparison,
                        const struct change *change, enum change_kind kind)
{
    size_t listed = 0;
    for (const struct gate *gate = comparison->gates.all;
         gate < comparison->gates.all + comparison->gates.count; gate++) {
        uint64_t base = sums_of_change(change, gate->family)->of[BASE][gate->weight];
        uint64_t new = sums_of_change(change, gate->family)->of[NEW][gate->weight];
        if (kind == CHANGE_MOVED ? gate->family != change->family : base == new)
            continue;
        buffer_printf(out, "%s%s %s", listed++ ? "; " : "", gate_name(gate).text,
                      human_weight(gate->weight, base).text);
        if (kind != CHANGE_MOVED)
            buffer_printf(out, " to %s, %s", human_weight(gate->weight, new).text,
                          difference_of(gate->weight, base, new).text);
    }
}

static struct human count_apart(const struct comparison *comparison, enum apart apart,
                                enum side_name side)
{
    return is_left_out(comparison->job->sides[side].summary->health, apart)
               ? (struct human){"(not kept)"}
               : human_count(comparison->pairs.apart[apart][side]);
}

void add_set_apart(struct buffer *out, const struct comparison *comparison)
{
    size_t listed = 0;
    for (enum apart apart = 0; apart < APART_COUNT; apart++)
        if (comparison->pairs.apart[apart][BASE] || comparison->pairs.apart[apart][NEW])
            buffer_printf(out, "%s%s %s to %s",
                          listed++ ? "; " : "Not gated, since they depend on timing: ",
                          apart_table[apart].words, count_apart(comparison, apart, BASE).text,
                          count_apart(comparison, apart, NEW).text);
}
