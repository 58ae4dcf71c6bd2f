#include "cli/stress/wrong_pick.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "cli/base/output.h"

static json_t *impl_json(const kpick_decision *decision, size_t index)
{
    const kpick_impl_evidence *impl = kpick_decision_impl(decision, index);
    return json_pack("{s:s, s:s, s:s?, s:f}", "name", impl->name, "state",
                     kpick_impl_state_name(impl->state), "reason", impl->reason, "estimate_ns",
                     impl->estimate_ns);
}

static json_t *sample_json(const kpick_decision *decision, size_t index)
{
    static const char *const qualities[] = {
        [KPICK_SAMPLE_UNCHECKED] = "unchecked",
        [KPICK_SAMPLE_CLEAN] = "clean",
        [KPICK_SAMPLE_STALLED] = "stalled",
        [KPICK_SAMPLE_IMPOSSIBLE] = "impossible",
    };
    const kpick_sample *sample = kpick_decision_sample(decision, index);
    /* An impossible time may be NaN, which JSON lacks: it becomes null. */
    return json_pack("{s:s, s:o?, s:o?, s:s, s:b}", "impl", sample->impl, "elapsed_ns",
                     json_real(sample->elapsed_ns), "stalled_ns", json_real(sample->stalled_ns),
                     "quality", qualities[sample->quality], "warmup", sample->warmup);
}

static json_t *list_json(const kpick_decision *decision, size_t count,
                         json_t *(*item)(const kpick_decision *decision, size_t index))
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_list_add(&list, item(decision, i));
    return list;
}

static json_t *pick_json(const wrong_pick *pick)
{
    const kpick_decision *decision = pick->decision;
    json_t *run = json_pack("{s:I, s:I, s:b}", "number", (json_int_t)pick->draw->number, "work",
                            (json_int_t)pick->draw->work, "slow_first", pick->draw->slow == 0);
    return json_pack("{s:i, s:s, s:s, s:o, s:o, s:o, s:s, s:s, s:s?, s:o, s:o}", "kpick_wrong_pick",
                     1, "version", kpick_version(), "arch", pick->arch, "device",
                     json_from_text(pick->device), "settings", stress_settings_json(pick->settings),
                     "run", run, "winner", decision->winner, "verdict",
                     kpick_verdict_name(decision->verdict), "clock", decision->clock, "impls",
                     list_json(decision, decision->impl_count, impl_json), "samples",
                     list_json(decision, decision->sample_count, sample_json));
}

static FILE *create_file(const wrong_pick *pick, char path[PATH_MAX])
{
    for (unsigned copy = 1;; copy++) {
        if (snprintf(path, PATH_MAX, "%s/kpick-wrong-%s-run%" PRIu64 "-%u.json",
                     pick->settings->save_folder, pick->arch, pick->draw->number,
                     copy) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return NULL;
        }
        FILE *file = fopen(path, "wxe");
        if (file || errno != EEXIST)
            return file;
    }
}

void wrong_pick_save(const wrong_pick *pick, saved_pick *saved)
{
    saved->run = pick->draw->number;
    FILE *file = create_file(pick, saved->path);
    saved->error = file && write_json(file, pick_json(pick)) ? 0 : errno;
    if (file && fclose(file) != 0 && !saved->error)
        saved->error = errno;
    if (file && saved->error)
        unlink(saved->path);
}
