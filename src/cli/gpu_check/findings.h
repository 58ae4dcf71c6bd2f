/* What a check found: plain data, so that it can come back from a process that then crashed. */
#ifndef KPICK_CLI_GPU_CHECK_FINDINGS_H
#define KPICK_CLI_GPU_CHECK_FINDINGS_H

#include <jansson.h>

#include <kpick/kpick.h>

typedef enum { RESULT_SKIPPED, RESULT_PASSED, RESULT_FAILED } check_result;

enum { MAX_FINDINGS = 64, MAX_FIGURES = 6 };

typedef struct {
    check_result result;
    char subject[96];
    char message[1536];
    struct {
        const char *name; /* static; NULL ends the list */
        double value;
    } figures[MAX_FIGURES];
} finding;

/* Starts zeroed. */
typedef struct {
    size_t count;
    finding items[MAX_FINDINGS];
} finding_list;

/* One too many turns the last into a failure that says so. */
finding *finding_add(finding_list *list, check_result result, const char *subject,
                     const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Fails the subject with kpick_last_error. */
void finding_add_error(finding_list *list, const char *subject, kpick_status status);

void finding_add_figure(finding *item, const char *name, double value);

/* Failed if either is, else passed if either is. */
check_result result_of_both(check_result first, check_result second);
check_result findings_result(const finding_list *list);
const char *result_name(check_result result);

void findings_print(const finding_list *list);
json_t *findings_json(const finding_list *list);

#endif
