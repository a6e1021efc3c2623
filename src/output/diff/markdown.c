#include "output/diff/diff.h"
#include "output/diff/wording.h"
#include "util/utf8.h"

/*
 * As code, where no mark, mention or link means anything. Its fence is longer than any inside it.
 */
static void write_name(struct slice name, FILE *file)
{
    struct buffer harmless = {0};
    add_harmless(&harmless, name);
    size_t fence = 1;
    for (size_t i = 0, run = 0; i < harmless.size; i++) {
        run = harmless.data[i] == '`' ? run + 1 : 0;
        fence = run >= fence ? run + 1 : fence;
    }
    for (size_t i = 0; i < fence; i++)
        fputc('`', file);
    fprintf(file, fence > 1 ? " %s " : "%s", buffer_string(&harmless));
    for (size_t i = 0; i < fence; i++)
        fputc('`', file);
    buffer_deinit(&harmless);
}

static void write_gates(const struct gates *gates, FILE *file)
{
    fputs("\n| Total | Before | After | Difference | Gate |\n|---|--:|--:|--:|---|\n", file);
    for (const struct gate *gate = gates->all; gate < gates->all + gates->count; gate++) {
        const char *emphasis = gate->outcome >= OUTCOME_INCONCLUSIVE ? "**" : "";
        struct gate_cells cells = cells_of_gate(gate);
        fprintf(file, "| %s | %s | %s | %s | %s%s%s |\n", cells.name.text, cells.before.text,
                cells.after.text, cells.difference.text, emphasis, outcome_names[gate->outcome],
                emphasis);
    }
}

static void write_change(const struct comparison *comparison, const struct change *change,
                         enum change_kind kind, FILE *file)
{
    fputs("- ", file);
    if (kind == CHANGE_MOVED) {
        write_name(buffer_slice(&change->origin_label), file);
        fputs(" to ", file);
    }
    write_name(buffer_slice(&change->label), file);
    struct buffer amounts = {0};
    add_change_amounts(&amounts, comparison, change, kind);
    fprintf(file, ": %s\n", buffer_string(&amounts));
    buffer_deinit(&amounts);
    if (kind == CHANGE_MOVED)
        return;

    if (change->file != EMPTY_STRING) {
        fputs("  - mostly on ", file);
        write_name(store_string(&comparison->pairs.store, change->file), file);
        fputc('\n', file);
    }
    if (change->path.size == 0)
        return;
    fputs("  - ", file);
    if (change->fork.size) {
        fputs("parts from unchanged stacks after ", file);
        write_name(change->fork, file);
        fputs(": ", file);
    }
    write_name(buffer_slice(&change->path), file);
    fputc('\n', file);
}

void write_diff_markdown(const struct diff_output *output)
{
    const struct comparison *comparison = output->comparison;
    FILE *file = output->out->file;
    fprintf(file, "### %.*s\n", (int)output->notes->headline.size, output->notes->headline.data);
    if (output->notes->selection.size) {
        fputc('\n', file);
        write_name(buffer_slice(&output->notes->selection), file);
        fputc('\n', file);
    }
    write_gates(&comparison->gates, file);
    for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++) {
        const struct changes *changes = shown_changes(comparison, kind);
        if (changes->count == 0)
            continue;
        fprintf(file, "\n**%s**", change_headings[kind]);
        if (changes->count < changes->total)
            fprintf(file, " (%zu of %zu)", changes->count, changes->total);
        fputs("\n\n", file);
        for (size_t i = 0; i < changes->count; i++)
            write_change(comparison, &changes->all[i], kind, file);
    }

    struct buffer apart = {0};
    add_set_apart(&apart, comparison);
    if (apart.size)
        fprintf(file, "\n%s\n", buffer_string(&apart));
    buffer_deinit(&apart);
    /* A note may have a name anywhere in it. */
    for (size_t i = 0; i < output->notes->count; i++) {
        fputs(output->notes->all[i].kind == NOTE_WARNING ? "\nWarning: " : "\nNote: ", file);
        write_name(slice_of(output->notes->all[i].text), file);
        fputc('\n', file);
    }
}
