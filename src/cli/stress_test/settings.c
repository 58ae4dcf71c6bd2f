#include "cli/stress_test/settings.h"

#include <stdlib.h>

#include "cli/base/output.h"

stress_settings stress_default_settings(void)
{
    const char *folder = getenv("TMPDIR");
    return (stress_settings){
        .arch = "cpu",
        .workers = 4,
        .runs = 1000,
        .ratio = 10,
        .work = {.least = 50000, .most = 50000},
        .seed = 1,
        .timeout_ns = 30 * SECOND_NS,
        .save_folder = folder && *folder ? folder : "/tmp",
    };
}

const char *stress_clock_name(stress_clock clock)
{
    return clock == STRESS_CLOCK_EVENTS ? "events" : clock == STRESS_CLOCK_WALL ? "wall" : NULL;
}

json_t *stress_settings_json(const stress_settings *settings)
{
    const work_range *work = &settings->work;
    json_t *range =
        json_pack("{s:I, s:I, s:s}", "least", (json_int_t)work->least, "most",
                  (json_int_t)work->most, "unit", work->in_iterations ? "iterations" : "ns");
    return json_pack("{s:I, s:I, s:f, s:o, s:I, s:o, s:b, s:o, s:s?, s:b}", "workers",
                     (json_int_t)settings->workers, "runs", (json_int_t)settings->runs, "ratio",
                     settings->ratio, "work", range, "seed", (json_int_t)settings->seed, "load",
                     load_json(&settings->load), "evidence", !settings->no_evidence, "trace",
                     json_from_text(settings->trace_path), "clock",
                     stress_clock_name(settings->clock), "host_impl", settings->host_impl);
}
