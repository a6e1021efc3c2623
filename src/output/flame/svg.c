#include "output/flame/drawing.h"

#include <stdlib.h>

#include "output/flame/boxes.h"
#include "util/hash.h"
#include "util/utf8.h"

/* In pixels. */
enum {
    WIDTH = 1200,
    MARGIN = 10,
    GRAPH_WIDTH = WIDTH - 2 * MARGIN,
    HEADING_HEIGHT = 50,
    LEVEL_HEIGHT = 17,
    LEGEND_STEP = 80,
    MOST_LEVELS = 1000,
    TITLE_COLUMNS = 80,
    LINE_COLUMNS = 160,
    LEAST_LABEL_COLUMNS = 4,
    ANGLE_OF_TRADES = 280, /* The hue of a frame whose callees grew and shrank alike. */
};
#define LEAST_WIDTH 0.5
#define CHARACTER_WIDTH 6.7

/* The light theme of page/palette.js. */
static const struct {
    const char *name;
    int angle;
} hues[HUE_COUNT] = {{NULL, 38},     {"reads", 208}, {"writes", 24},    {"copies", 165},
                     {"syncs", 258}, {"opens", 56},  {"metadata", 105}, {"faults", 345},
                     {NULL, 0},      {"grew", 4},    {"shrank", 208}};

/* Fitted to `columns`, by its start if `is_label`. */
static void write_text(struct slice text, size_t columns, bool is_label, FILE *file)
{
    struct buffer valid = {0};
    struct buffer harmless = {0};
    add_valid_utf8(&valid, text);
    add_harmless(&harmless, buffer_slice(&valid));
    valid.size = 0;
    (is_label ? add_clipped : add_fitted)(&valid, buffer_slice(&harmless), columns);
    for (size_t i = 0; i < valid.size; i++) {
        char c = valid.data[i];
        if (c == '<' || c == '>' || c == '&')
            fputs(c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;", file);
        else
            fputc(c, file);
    }
    buffer_deinit(&valid);
    buffer_deinit(&harmless);
}

static void write_amount(const struct flame *flame, uint64_t amount, FILE *file)
{
    bool has_unit = flame->weight == WEIGHT_BYTES || flame->weight == WEIGHT_TIME;
    struct slice label = slice_of(flame_weight_label(flame, flame->weight));
    if (amount == 1)
        slice_drop_suffix(&label, "s");
    fprintf(file, "%s%s", human_weight(flame->weight, amount).text, has_unit ? "" : " ");
    write_text(has_unit ? SLICE("") : label, SIZE_MAX, false, file);
}

static struct flame_name name_of(const struct flame *flame, const struct box *box)
{
    if (box->name == NAME_OF_ROOT || box->name == NAME_OF_NARROW_FRAMES)
        return (struct flame_name){
            box->name == NAME_OF_ROOT ? SLICE("all") : SLICE("[narrow frames]"), NAME_OF_GROUP};
    return flame_name(flame, box->name);
}

/* Its weight is that of the side with more of each stack, so it is neither side's. */
static void write_sides(const struct flame *flame, const struct box *box, FILE *file)
{
    write_amount(flame, box->weight - box->grown, file);
    fputs(" before, ", file);
    write_amount(flame, box->weight - box->shrunk, file);
    fputs(" after", file);
}

/* As differenceColour in page/palette.js. */
static void write_difference_fill(const struct box *box, FILE *file)
{
    double changed = (double)box->grown + (double)box->shrunk;
    double net = (double)box->grown - (double)box->shrunk;
    int angle = net * 5 >= changed    ? hues[HUE_OF_GROWTH].angle
                : -net * 5 >= changed ? hues[HUE_OF_SHRINKAGE].angle
                                      : ANGLE_OF_TRADES;
    double strength = box->weight ? changed / (double)box->weight : 0;
    fprintf(file, "hsl(%d,%.0f%%,%.0f%%)", angle, strength > 0.2 ? 85 : 425 * strength,
            87 - 17 * strength);
}

/* For a frame that only one side of a diff has. */
static const char *mark_of_presence(const struct box *box)
{
    return box->grown == box->weight ? "[new] " : box->shrunk == box->weight ? "[gone] " : "";
}

static void write_fill(const struct box *box, struct flame_name name, FILE *file)
{
    int shade = (int)(hash_bytes(name.text) % 7) - 3;
    bool is_pale = name.kind == NAME_OF_LIBRARY || name.kind == NAME_OF_KERNEL;
    if (box->is_mixed || name.kind == NAME_OF_GROUP)
        fprintf(file, "hsl(220,10%%,%d%%)", (is_pale ? 87 : 79) + shade);
    else
        fprintf(file, "hsl(%d,%d%%,%d%%)", hues[box->hue].angle + 2 * shade, is_pale ? 62 : 78,
                (is_pale ? 86 : 74) + shade);
}

static void write_box(const struct flame *flame, const struct box *box, uint64_t total, int y,
                      FILE *file)
{
    double scale = total ? GRAPH_WIDTH / (double)total : 0;
    double x = MARGIN + box->start * scale;
    double width = total ? (double)box->weight * scale : GRAPH_WIDTH;
    if (width < LEAST_WIDTH)
        return;
    struct flame_name name = name_of(flame, box);
    fputs("<g><title>", file);
    write_text(name.text, SIZE_MAX, false, file);
    fputs(name.kind == NAME_OF_KERNEL ? " [kernel] ("
          : name.kind == NAME_OF_JIT  ? " [JIT] ("
                                      : " (",
          file);
    if (flame->is_difference) {
        write_sides(flame, box, file);
    } else {
        write_amount(flame, box->weight, file);
        fputs(", ", file);
        write_text(slice_of(human_share(box->weight, total).text), SIZE_MAX, false, file);
    }

    double drawn = width > 2 ? width - 0.6 : width;
    fprintf(file,
            ")</title><rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" rx=\"2\" fill=\"", x,
            y, drawn, LEVEL_HEIGHT - 1);
    if (flame->is_difference)
        write_difference_fill(box, file);
    else
        write_fill(box, name, file);
    fputs("\"/>", file);
    if (name.kind == NAME_OF_KERNEL || name.kind == NAME_OF_JIT)
        fprintf(file, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"2\" fill=\"%s\"/>", x,
                y + LEVEL_HEIGHT - 3, drawn, name.kind == NAME_OF_JIT ? "#1a9641" : "#b3261e");
    double columns = (width - 6) / CHARACTER_WIDTH;
    if (columns >= LEAST_LABEL_COLUMNS) {
        fprintf(file, "<text x=\"%.1f\" y=\"%d\">", x + 3, y + LEVEL_HEIGHT - 5);
        struct buffer label = {0};
        buffer_add(&label, slice_of(box->weight ? mark_of_presence(box) : ""));
        buffer_add(&label, name.text);
        write_text(buffer_slice(&label), (size_t)columns, !slice_starts(name.text, "/"), file);
        buffer_deinit(&label);
        fputs("</text>", file);
    }
    fputs("</g>\n", file);
}

static void write_heading(const struct flame *flame, const struct boxes *boxes, FILE *file)
{
    fprintf(file, "<text x=\"%d\" y=\"22\" font-size=\"15\" font-weight=\"bold\">", MARGIN);
    write_text(flame->title, TITLE_COLUMNS, false, file);
    fprintf(file, "%s%s: ", flame->subject ? ", " : "", flame->subject ? flame->subject : "");
    if (flame->is_difference)
        write_sides(flame, &boxes->all[0], file);
    else
        write_amount(flame, boxes->all[0].weight, file);
    fputs("</text>\n", file);

    int x = WIDTH - MARGIN;
    for (enum hue hue = HUE_COUNT - 1; hue > HUE_OF_OTHERS; hue--) {
        if (!boxes->has_hue[hue] || !hues[hue].name)
            continue;
        x -= LEGEND_STEP;
        fprintf(file,
                "<rect x=\"%d\" y=\"12\" width=\"11\" height=\"11\" rx=\"2\" "
                "fill=\"hsl(%d,78%%,74%%)\"/>"
                "<text x=\"%d\" y=\"22\">%s</text>\n",
                x, hues[hue].angle, x + 16, hues[hue].name);
    }
}

static void write_line(struct slice text, const char *colour, int line, FILE *file)
{
    fprintf(file, "<text x=\"%d\" y=\"%d\" fill=\"%s\"><title>", MARGIN, 40 + line * LEVEL_HEIGHT,
            colour);
    write_text(text, SIZE_MAX, false, file);
    fputs("</title>", file);
    write_text(text, LINE_COLUMNS, true, file);
    fputs("</text>\n", file);
}

/* The headline, and under it the selection and the notes. */
static void write_notes(const struct notes *notes, FILE *file)
{
    int line = 0;
    write_line(buffer_slice(&notes->headline),
               notes->verdict == VERDICT_INCOMPLETE ? "#b3261e" : "#5b6470", line++, file);
    if (notes->selection.size)
        write_line(buffer_slice(&notes->selection), "#14181f", line++, file);
    for (size_t i = 0; i < notes->count; i++)
        write_line(slice_of(notes->all[i].text), "#5b6470", line++, file);
}

void write_flame_svg(const struct flame *flame, FILE *file)
{
    struct boxes boxes = lay_out_boxes(flame, LEAST_WIDTH / GRAPH_WIDTH, MOST_LEVELS);
    int levels = (int)boxes.all[boxes.count - 1].level + 1;
    int lines = (int)flame->notes->count + (flame->notes->selection.size > 0);
    int height = HEADING_HEIGHT + (lines + levels) * LEVEL_HEIGHT + MARGIN;
    fprintf(file,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d "
            "%d\" "
            "font-family=\"ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace\" "
            "font-size=\"11\" fill=\"#14181f\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            WIDTH, height, WIDTH, height);
    write_heading(flame, &boxes, file);
    write_notes(flame->notes, file);
    for (size_t i = 0; i < boxes.count; i++)
        write_box(flame, &boxes.all[i], boxes.all[0].weight,
                  height - MARGIN - ((int)boxes.all[i].level + 1) * LEVEL_HEIGHT, file);
    fputs("</svg>\n", file);
    free(boxes.all);
}
