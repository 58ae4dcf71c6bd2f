#include "cli/stress_test/wrong_pick.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "cli/stress_test/evidence.h"
#include "evidence/document.h"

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
    evidence_document document = document_start(file, saved->path);
    document_add(&document, run_evidence_json(pick->draw, pick->decision, true));
    document_finish(&document, stress_fields_json(pick->settings, json_array()));
    saved->error = document.error;
    if (file && saved->error)
        unlink(saved->path);
}
