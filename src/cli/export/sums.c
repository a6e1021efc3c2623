#include "cli/export/targets.h"

#include "analysis/baseline_sums.h"
#include "analysis/health_notes.h"
#include "cli/load.h"
#include "output/protobuf/nflxprofile.h"
#include "output/protobuf/pprof.h"

static bool put_baseline(struct result *result)
{
    struct baseline baseline;
    baseline_init(&baseline, result->options->kept);
    fill_baseline(&baseline, &result->loaded->summary, result->options->layout.naming);
    baseline_write(&baseline, result->out.file);
    baseline_deinit(&baseline);
    return true;
}

static bool put_pprof(struct result *result)
{
    struct buffer verdict = {0};
    add_health_line(&verdict, &result->loaded->summary);
    pack_pprof(&result->loaded->summary, result->options->layout.naming, buffer_slice(&verdict),
               &result->to_gzip);
    buffer_deinit(&verdict);
    return true;
}

static bool put_nflxprofile(struct result *result)
{
    const struct health *health = &result->loaded->health;
    if (health->baseline_inputs || health->folded_inputs)
        return fail(&result->error, "FlameScope needs events, and %s only sums",
                    health->folded_inputs ? "folded stacks have" : "a baseline has");
    struct buffer verdict = {0};
    add_health_line(&verdict, &result->loaded->summary);
    struct nflxprofile_job job = {&result->loaded->summary, result->options->layout.naming,
                                  result->options->export.sample_every, buffer_slice(&verdict),
                                  &result->notes};
    bool ok = write_nflxprofile(&job, &result->out, &result->error);
    buffer_deinit(&verdict);
    return ok;
}

enum exit_status export_baseline(struct options *options)
{
    options->profile_parts = DIGEST_PARTS | (options->kept & BASELINE_PIDS ? 1U << PART_PID : 0);
    return load_and_write(options, put_baseline);
}

enum exit_status export_pprof(struct options *options)
{
    options->profile_parts = PPROF_PARTS;
    return load_and_write(options, put_pprof);
}

enum exit_status export_nflxprofile(struct options *options)
{
    options->profile_parts = NFLXPROFILE_PARTS;
    options->needs_series = true;
    return load_and_write(options, put_nflxprofile);
}
