#include "output/report/report_text.h"

#include "output/report/report_table.h"
#include "output/report/shortening.h"
#include "util/number.h"
#include "util/utf8.h"

enum {
    SCREEN_HEIGHT = 45,
    LISTED_ERRORS = 4,
    INDENT = 3,
};

#define AT " at "

static void add_rest(struct screen *screen, size_t count, size_t shown, const char *noun)
{
    if (count <= shown)
        return;
    struct buffer line = {0};
    buffer_printf(&line, "and %zu more %s%s; see report --top %zu", count - shown, noun,
                  count - shown == 1 ? "" : "s", count);
    screen_add_wrapped(screen, STYLE_FAINT, buffer_slice(&line), 0);
    buffer_deinit(&line);
}

void screen_add_notes(struct screen *screen, const struct notes *notes, size_t top)
{
    static const enum style styles[] = {[VERDICT_UNKNOWN] = STYLE_NOTABLE,
                                        [VERDICT_COMPLETE] = STYLE_GOOD,
                                        [VERDICT_INCOMPLETE] = STYLE_BAD};
    screen_add_wrapped(screen, styles[notes->verdict], buffer_slice(&notes->headline), INDENT);
    if (notes->selection.size)
        screen_add_wrapped(screen, STYLE_BOLD, buffer_slice(&notes->selection), INDENT);
    for (size_t i = 0; i < notes->count && i < top; i++) {
        const struct note *note = &notes->all[i];
        screen_add(screen, note->kind == NOTE_WARNING ? STYLE_NOTABLE : STYLE_FAINT,
                   note->kind == NOTE_WARNING ? "Warning: " : "Note: ");
        screen_add_wrapped(screen, STYLE_PLAIN, slice_of(note->text), INDENT);
    }
    add_rest(screen, notes->count, top, "note");
}

static void add_scope(struct screen *screen, const struct report *report)
{
    struct slice command = store_string(report->summary->store, report->summary->command);
    if (command.size) {
        screen_add(screen, STYLE_FAINT, "Command: ");
        screen_add_leaving(screen, STYLE_PLAIN, command, 0);
        screen_end_line(screen);
    }

    struct buffer line = {0};
    add_share_text(&line, &report->share);
    if (line.size) {
        screen_add(screen, STYLE_FAINT, "Selected: ");
        screen_add_wrapped(screen, STYLE_BOLD, buffer_slice(&line), INDENT);
    }
    buffer_deinit(&line);
}

static void add_labelled(struct screen *screen, const char *label, struct buffer *line)
{
    if (line->size) {
        screen_add(screen, STYLE_FAINT, label);
        screen_add_wrapped(screen, STYLE_PLAIN, buffer_slice(line), INDENT);
    }
    buffer_deinit(line);
}

/* Of the whole recording, whatever is selected. */
static void add_disk(struct screen *screen, const struct report *report)
{
    const struct disk_proof *disk = &report->summary->health->disk;
    struct buffer line = {0};
    if (disk->charged) {
        buffer_printf(
            &line, "the kernel charged %s; operations explain %s", human_bytes(disk->charged).text,
            disk->explained == disk->charged ? "all of it" : human_bytes(disk->explained).text);
        if (disk->at_exec)
            buffer_printf(&line, ", exec %s", human_bytes(disk->at_exec).text);
        if (unexplained_disk(disk))
            buffer_printf(&line, ", and %s %s",
                          report->summary->health->narrowed_recordings ? "what --only left out"
                                                                       : "nothing",
                          human_bytes(unexplained_disk(disk)).text);
    } else if (has_disk_proof(report->summary)) {
        buffer_printf(&line, "the kernel charged nothing");
    }
    add_labelled(screen, "Disk: ", &line);
}

static void add_errors(struct screen *screen, const struct report *report, size_t top)
{
    size_t count = list_length(report, LIST_OF_ERRORS);
    struct buffer line = {0};
    for (size_t i = 0; i < count && i < top; i++) {
        struct tally error = tally_ranked(report, LIST_OF_ERRORS, i);
        buffer_printf(&line, "%s%s %s", i ? ", " : "",
                      human_count(error.weights[WEIGHT_ERRORS]).text,
                      name_of_tally(report, LIST_OF_ERRORS, &error).data);
    }
    if (count > top)
        buffer_printf(&line, " and %s", human_amount(count - top, "other kind").text);
    add_labelled(screen, "Errors: ", &line);
}

static bool is_worth_a_table(const struct report *report, enum list list)
{
    size_t count = list_length(report, list);
    if (list == LIST_OF_FOLDERS)
        return count && list_length(report, LIST_OF_FILES) > LONGEST_LIST;
    if (list == LIST_OF_PROCESSES)
        return count > 1;
    return list != LIST_OF_ERRORS && (list != LIST_OF_EVENTS || !report->is_folded);
}

static size_t share_of_screen(enum list list, size_t top)
{
    if (list == LIST_OF_SITES || list == LIST_OF_FUNCTIONS || list == LIST_OF_SYSCALLS)
        return top;
    if (list == LIST_OF_PEERS || list == LIST_OF_PROCESSES)
        return top / 4 + 2;
    return list == LIST_OF_FOLDERS ? top / 2 + 1 : top - top / 4;
}

static void add_finding(struct screen *screen, const struct report *report, size_t index,
                        const struct buffer *site)
{
    const struct finding *finding = &report->findings.all[index];
    struct buffer text = {0};
    buffer_printf(&text, "%zu. ", index + 1);
    add_finding_title(&text, finding);
    screen_add(screen, STYLE_NOTABLE, buffer_string(&text));
    if (text_width(buffer_slice(site)) > screen_room(screen, strlen(AT))) {
        screen_end_line(screen);
        screen_add_blanks(screen, INDENT - 1);
    }
    screen_add(screen, STYLE_PLAIN, AT);
    screen_add_shortened(screen, STYLE_BOLD, site);
    screen_end_line(screen);
    buffer_deinit(&text);

    /* If the line is too long, it is the file's name that gives way. */
    struct slice files = buffer_slice(&finding->evidence);
    screen_add(screen, STYLE_PLAIN, "   ");
    screen_add_leaving(screen, STYLE_PLAIN, slice_split(&files, ": "), 0);
    screen_add(screen, STYLE_PLAIN, files.size ? ": " : "");
    screen_add_leaving(screen, STYLE_PLAIN, files, 0);
    screen_end_line(screen);
    screen_add(screen, STYLE_GOOD, "   Fix: ");
    screen_add_wrapped(screen, STYLE_PLAIN, slice_of(finding->rule->fix), INDENT);
}

static void add_findings(struct screen *screen, const struct report *report, size_t top)
{
    size_t count = report->findings.count;
    screen_end_line(screen);
    screen_add(screen, STYLE_BOLD, count ? "Findings" : "No findings");
    screen_end_line(screen);
    size_t shown = count < top ? count : top;
    struct buffer *sites = must_calloc(shown + 1, sizeof *sites);
    for (size_t i = 0; i < shown; i++)
        add_site_label(&sites[i], report->sites, report->findings.all[i].site);
    shorten_apart(sites, shown, screen_room(screen, INDENT - 1 + strlen(AT)));
    for (size_t i = 0; i < shown; i++)
        add_finding(screen, report, i, &sites[i]);
    free_names(sites, shown);
    add_rest(screen, count, top, "finding");
}

/* When space is short, findings and notes get less of it, since each takes several lines. */
static void add_all(struct screen *screen, const struct report *report, const struct notes *notes,
                    size_t top, bool is_fitted)
{
    screen_add_notes(screen, notes, is_fitted ? top / 2 + 2 : top);
    add_scope(screen, report);
    add_disk(screen, report);
    add_errors(screen, report, is_fitted ? LISTED_ERRORS : top);
    for (enum list list = 0; list < LIST_COUNT; list++) {
        if (is_worth_a_table(report, list))
            add_report_table(screen, report, list, is_fitted ? share_of_screen(list, top) : top);
        if (list == LIST_OF_PROCESSES && top > is_fitted)
            add_slowest_table(screen, report, is_fitted ? (top + 1) / 3 : top);
    }
    /* Findings need the order of the calls, which a baseline does not have. */
    if ((list_length(report, LIST_OF_SYSCALLS) && !report->summary->health->baseline_inputs) ||
        report->findings.count)
        add_findings(screen, report, is_fitted ? top / 2 + 1 : top);
}

void write_report_text(const struct report *report, const struct notes *notes, size_t top,
                       FILE *file)
{
    for (size_t tried = top ? top : LONGEST_LIST;; tried--) {
        struct screen screen = {.has_colour = wants_colour(file), .shows_all = top != 0};
        add_all(&screen, report, notes, tried, top == 0);
        if (top || tried == 1 || screen.lines <= SCREEN_HEIGHT) {
            screen_show(&screen, file);
            return;
        }
        screen_deinit(&screen);
    }
}

void write_short_report(const struct report *report, FILE *file)
{
    struct screen screen = {.has_colour = wants_colour(file)};
    add_report_table(&screen, report, LIST_OF_SITES, SHORT_LIST);
    if (report->findings.count)
        add_findings(&screen, report, SHORT_LIST);
    screen_show(&screen, file);
}
