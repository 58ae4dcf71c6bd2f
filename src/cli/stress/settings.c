#include "cli/stress/settings.h"

#include "cli/base/output.h"

json_t *stress_settings_json(const stress_settings *settings)
{
    const work_range *work = &settings->work;
    json_t *range =
        json_pack("{s:I, s:I, s:s}", "least", (json_int_t)work->least, "most",
                  (json_int_t)work->most, "unit", work->in_iterations ? "iterations" : "ns");
    return json_pack("{s:I, s:I, s:f, s:o, s:I, s:o, s:b, s:o}", "workers",
                     (json_int_t)settings->workers, "runs", (json_int_t)settings->runs, "ratio",
                     settings->ratio, "work", range, "seed", (json_int_t)settings->seed, "load",
                     load_json(&settings->load), "evidence", !settings->no_evidence, "trace",
                     json_from_text(settings->trace_path));
}
