#include "cli/record_summary.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "analysis/health_notes.h"
#include "cli/message.h"
#include "output/report/report_text.h"
#include "util/number.h"
#include "util/units.h"

struct family_total {
    uint64_t calls;
    uint64_t bytes;
};

static void sum_families(const struct summary *summary, struct family_total totals[FAMILY_COUNT])
{
    for (uint32_t i = 0; i < profile_row_count(&summary->profile); i++) {
        struct profile_row row = profile_row(&summary->profile, i);
        for (enum family family = 0; family < FAMILY_COUNT; family++) {
            if (!family_counts_as(syscalls[row.syscall].family, family))
                continue;
            totals[family].calls += row.weights[WEIGHT_CALLS];
            totals[family].bytes = saturating_add(totals[family].bytes, row.weights[WEIGHT_BYTES]);
        }
    }
}

static void add_if_any(struct buffer *line, uint64_t calls, const char *noun)
{
    if (calls)
        buffer_printf(line, "%s%s", line->size ? ", " : "", human_amount(calls, noun).text);
}

void print_record_summary(struct loaded *loaded, const struct options *options,
                          const struct record_outcome *outcome)
{
    const struct summary *totals = &loaded->summary;
    const struct health *health = totals->health;
    struct family_total families[FAMILY_COUNT] = {0};
    sum_families(totals, families);
    struct family_total reads = families[FAMILY_READ];
    struct family_total writes = families[FAMILY_WRITE];
    uint64_t syncs = families[FAMILY_SYNC].calls;
    print_message("recorded", "%s (%s), %s (%s), %s", human_amount(reads.calls, "read").text,
                  human_bytes(reads.bytes).text, human_amount(writes.calls, "write").text,
                  human_bytes(writes.bytes).text, human_amount(syncs, "sync").text);
    struct buffer others = {0};
    add_if_any(&others, families[FAMILY_OPEN].calls, "open");
    add_if_any(&others, families[FAMILY_METADATA].calls, "metadata call");
    add_if_any(&others, families[FAMILY_FAULT].calls, "page fault");
    if (others.size)
        print_message("also", "%s", buffer_string(&others));
    buffer_deinit(&others);

    struct stat status = {0};
    stat(options->output, &status);
    struct buffer proof = {0};
    if (health->ptrace_recordings)
        buffer_printf(&proof, "ptrace stopped the program for %s",
                      human_amount(health->events, "event").text);
    else
        buffer_printf(&proof, "%s of the %s events that the kernel counted arrived",
                      health->lost_events ? human_count(health->events).text : "all",
                      human_count(health->counted_events).text);
    print_message(summary_is_in_doubt(totals) ? "incomplete" : "complete", "%s; saved as %s (%s)",
                  buffer_string(&proof), options->output,
                  human_bytes((uint64_t)status.st_size).text);
    buffer_deinit(&proof);

    struct notes notes = {0};
    add_health_notes(&notes, totals);
    note_inflated_times(&notes, health);
    print_notes(&notes);
    notes_deinit(&notes);
    if (outcome->advice)
        print_message("note", "%s", outcome->advice);

    struct report report;
    report_init(&report, totals, &loaded->sites, NO_WEIGHT, false, SHORT_LIST);
    write_short_report(&report, stderr);
    report_deinit(&report);
}
