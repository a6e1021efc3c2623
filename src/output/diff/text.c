#include "output/diff/diff.h"
#include "output/diff/wording.h"
#include "output/report/report_text.h"

enum {
    NAME_WIDTH = 15,
    AMOUNT_WIDTH = 13,
    DIFFERENCE_WIDTH = 24,
    INDENT = 3,
};

static enum style style_of(enum outcome outcome)
{
    static const enum style styles[] = {[OUTCOME_IMPROVED] = STYLE_GOOD,
                                        [OUTCOME_PASS] = STYLE_PLAIN,
                                        [OUTCOME_INCONCLUSIVE] = STYLE_NOTABLE,
                                        [OUTCOME_REGRESSION] = STYLE_BAD};
    return styles[outcome];
}

static void add_table_row(struct screen *screen, enum style style, const char *const cells[5])
{
    static const size_t widths[] = {NAME_WIDTH, AMOUNT_WIDTH, AMOUNT_WIDTH, DIFFERENCE_WIDTH};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        screen_add_cell(screen, style, cells[i], widths[i]);
    screen_add(screen, style, cells[4]);
    screen_end_line(screen);
}

static void add_gates(struct screen *screen, const struct gates *gates)
{
    screen_end_line(screen);
    add_table_row(screen, STYLE_BOLD,
                  (const char *[]){"Total", "Before", "After", "Difference", "Gate"});
    for (const struct gate *gate = gates->all; gate < gates->all + gates->count; gate++) {
        struct gate_cells cells = cells_of_gate(gate);
        add_table_row(screen, style_of(gate->outcome),
                      (const char *[]){cells.name.text, cells.before.text, cells.after.text,
                                       cells.difference.text, outcome_names[gate->outcome]});
    }
}

static void add_indented(struct screen *screen, enum style style, const struct buffer *text)
{
    if (text->size) {
        screen_add(screen, STYLE_PLAIN, "   ");
        screen_add_wrapped(screen, style, buffer_slice(text), INDENT);
    }
}

static void add_change(struct screen *screen, const struct comparison *comparison,
                       enum change_kind kind, size_t index)
{
    const struct change *change = &shown_changes(comparison, kind)->all[index];
    struct change_lines lines = lines_of_change(comparison, change, kind);
    struct buffer text = {0};
    buffer_printf(&text, "%zu. ", index + 1);
    screen_add(screen, STYLE_PLAIN, buffer_string(&text));
    screen_add_wrapped(screen, STYLE_BOLD, buffer_slice(&lines.site), INDENT);
    add_indented(screen, STYLE_PLAIN, &lines.amounts);
    add_indented(screen, STYLE_FAINT, &lines.file);
    add_indented(screen, STYLE_FAINT, &lines.path);
    change_lines_deinit(&lines);
    buffer_deinit(&text);
}

void write_diff_text(const struct diff_output *output)
{
    const struct comparison *comparison = output->comparison;
    struct screen screen = {.has_colour = wants_colour(output->out->file), .shows_all = true};
    screen_add_notes(&screen, output->notes, SIZE_MAX);
    add_gates(&screen, &comparison->gates);

    struct buffer text = {0};
    for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++) {
        const struct changes *changes = shown_changes(comparison, kind);
        if (changes->count == 0)
            continue;
        screen_end_line(&screen);
        screen_add(&screen, STYLE_BOLD, change_headings[kind]);
        if (changes->count < changes->total)
            buffer_printf(&text, " (%zu of %s)", changes->count, human_count(changes->total).text);
        screen_add_wrapped(&screen, STYLE_FAINT, buffer_slice(&text), 0);
        text.size = 0;
        for (size_t i = 0; i < changes->count; i++)
            add_change(&screen, comparison, kind, i);
    }
    add_set_apart(&text, comparison);
    if (text.size) {
        screen_end_line(&screen);
        screen_add_wrapped(&screen, STYLE_FAINT, buffer_slice(&text), INDENT);
    }
    buffer_deinit(&text);
    screen_show(&screen, output->out->file);
}
