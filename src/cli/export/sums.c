#include "cli/export/sums.h"

#include "analysis/baseline_sums.h"
#include "analysis/health_notes.h"
#include "cli/load.h"
#include "cli/message.h"
#include "output/protobuf/nflxprofile.h"
#include "output/protobuf/pprof.h"

struct sums_job {
    struct loaded *loaded;
    const struct options *options;
    struct buffer verdict;
    struct notes notes;
    struct destination out;
    struct error error;
};

static enum exit_status write_with(bool (*write)(struct sums_job *job), struct loaded *loaded,
                                   const struct options *options)
{
    struct sums_job job = {.loaded = loaded, .options = options};
    if (!destination_open(&job.out, options->output, &job.error))
        return print_failure(&job.error);
    add_health_line(&job.verdict, &loaded->health);
    bool ok = write(&job);
    if (!ok)
        destination_abandon(&job.out);
    ok = ok && destination_close(&job.out, &job.error);
    if (ok && !options->quiet) {
        print_all_notes(loaded, options);
        print_notes(&job.notes);
    }
    buffer_deinit(&job.verdict);
    notes_deinit(&job.notes);
    return ok ? status_of_reading(options, &loaded->health, loaded->health.selected)
              : print_failure(&job.error);
}

static bool put_baseline(struct sums_job *job)
{
    struct baseline baseline;
    baseline_init(&baseline, job->options->kept);
    fill_baseline(&baseline, &job->loaded->summary, job->options->layout.naming);
    baseline_write(&baseline, job->out.file);
    baseline_deinit(&baseline);
    return true;
}

static bool put_pprof(struct sums_job *job)
{
    write_pprof(&job->loaded->summary, job->options->layout.naming, buffer_slice(&job->verdict),
                &job->out);
    return true;
}

static bool put_nflxprofile(struct sums_job *job)
{
    const struct health *health = &job->loaded->health;
    if (health->baseline_inputs || health->folded_inputs)
        return fail(&job->error, "FlameScope needs events, and %s only sums",
                    health->folded_inputs ? "folded stacks have" : "a baseline has");
    struct nflxprofile_job profile = {&job->loaded->summary, job->options->layout.naming,
                                      job->options->export.sample_every,
                                      buffer_slice(&job->verdict), &job->notes};
    return write_nflxprofile(&profile, &job->out, &job->error);
}

static enum exit_status finish_baseline(struct loaded *loaded, const struct options *options)
{
    return write_with(put_baseline, loaded, options);
}

static enum exit_status finish_pprof(struct loaded *loaded, const struct options *options)
{
    return write_with(put_pprof, loaded, options);
}

static enum exit_status finish_nflxprofile(struct loaded *loaded, const struct options *options)
{
    return write_with(put_nflxprofile, loaded, options);
}

enum exit_status export_baseline(struct options *options)
{
    options->profile_parts = DIGEST_PARTS | (options->kept & BASELINE_PIDS ? 1U << PART_PID : 0);
    return load_and_write(options, finish_baseline);
}

enum exit_status export_pprof(struct options *options)
{
    options->profile_parts = PPROF_PARTS;
    return load_and_write(options, finish_pprof);
}

enum exit_status export_nflxprofile(struct options *options)
{
    options->profile_parts = NFLXPROFILE_PARTS;
    options->needs_series = true;
    return load_and_write(options, finish_nflxprofile);
}
