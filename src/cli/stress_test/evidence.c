#include "cli/stress_test/evidence.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "evidence/decision_json.h"
#include "evidence/document.h"
#include "support/error.h"
#include "support/json.h"

enum { MOST_LINES = 8 * (EVIDENCE_FIRST_RUNS + EVIDENCE_WRONG_PICKS) };

/* The stress op has no output to check. Its validity says so, and a warning would hide real ones.
 */
static json_t *without_unverified_warning(json_t *decision)
{
    json_t *warnings = json_object_get(decision, "warnings");
    for (size_t i = json_array_size(warnings); i-- > 0;) {
        const char *kind = json_string_value(json_object_get(json_array_get(warnings, i), "kind"));
        if (strcmp(kind, "unverified") == 0)
            json_array_remove(warnings, i);
    }
    return decision;
}

json_t *run_evidence_json(const stress_draw *draw, const kpick_decision *decision, bool wrong)
{
    char label[32];
    snprintf(label, sizeof label, "run %" PRIu64, draw->number);
    return object_with(json_pack("{ss sb s{sI sI sb}}", "label", label, "wrong_pick", wrong, "run",
                                 "number", (json_int_t)draw->number, "work", (json_int_t)draw->work,
                                 "slow_first", draw->slow == 0),
                       without_unverified_warning(decision_json(decision)));
}

json_t *stress_fields_json(const stress_settings *settings, json_t *archs)
{
    return json_pack("{s{so so}}", "stress", "settings", stress_settings_json(settings), "archs",
                     archs);
}

static kpick_status spool_failure(void)
{
    return error_set(KPICK_ERROR_LIMIT, "cannot keep the evidence: %s", strerror(errno));
}

kpick_status spool_open(FILE **spool)
{
    int file = memfd_create("kpick", MFD_CLOEXEC);
    *spool = file < 0 ? NULL : fdopen(file, "w+");
    if (!*spool && file >= 0)
        close(file);
    return *spool && fcntl(file, F_SETFL, O_APPEND) == 0 ? KPICK_OK : spool_failure();
}

/* `ulimit -f` holds for a file in memory too. The evidence would pass it, and no run is to blame.
 */
static bool is_full(FILE *spool)
{
    struct rlimit most;
    return getrlimit(RLIMIT_FSIZE, &most) == 0 &&
           (rlim_t)lseek(fileno(spool), 0, SEEK_END) >= most.rlim_cur;
}

/* One write for each line, so that workers' lines cannot mix. It starts with a key to sort by. */
kpick_status spool_add(FILE *spool, const char *arch, uint64_t run, json_t *evidence)
{
    char *text = evidence ? print_json_line(evidence) : NULL, *line = NULL;
    int length = text ? asprintf(&line, "%s %020" PRIu64 " %s", arch, run, text) : -1;
    kpick_status status = length < 0 ? error_no_memory("keeping the evidence") : KPICK_OK;
    if (length >= 0 && write(fileno(spool), line, (size_t)length) != length && !is_full(spool))
        status = spool_failure();
    if (length >= 0)
        free(line);
    free(text);
    json_decref(evidence);
    return status;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

kpick_status spool_save(const stress_settings *settings, json_t *archs)
{
    static char *lines[MOST_LINES];
    const char *path = settings->evidence_path;
    if (is_full(settings->spool)) {
        json_decref(archs);
        return error_set(KPICK_ERROR_LIMIT, "cannot write %.900s: %s", path, strerror(EFBIG));
    }
    size_t count = 0;
    rewind(settings->spool);
    for (size_t size = 0; count < MOST_LINES; size = 0) {
        char *line = NULL;
        ssize_t length = getline(&line, &size, settings->spool);
        /* A worker may have been killed in the middle of the last. */
        if (length <= 0 || line[length - 1] != '\n') {
            free(line);
            break;
        }
        lines[count++] = line;
    }
    qsort(lines, count, sizeof *lines, compare_lines);
    evidence_document document = document_start(fopen(path, "we"), path);
    for (size_t i = 0; i < count; i++) {
        document_add_line(&document, strchr(lines[i], '{'));
        free(lines[i]);
    }
    return document_finish(&document, stress_fields_json(settings, archs));
}
