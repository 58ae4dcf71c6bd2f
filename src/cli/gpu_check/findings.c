#include "cli/gpu_check/findings.h"

#include <stdarg.h>

#include "cli/base/output.h"

finding *finding_add(finding_list *list, check_result result, const char *subject,
                     const char *format, ...)
{
    if (list->count == MAX_FINDINGS) {
        finding *last = &list->items[MAX_FINDINGS - 1];
        *last = (finding){RESULT_FAILED, "the rest", .message = "more findings than can be kept"};
        return last;
    }
    finding *item = &list->items[list->count];
    *item = (finding){.result = result};
    snprintf(item->subject, sizeof item->subject, "%s", subject);
    va_list values;
    va_start(values, format);
    vsnprintf(item->message, sizeof item->message, format, values);
    va_end(values);
    list->count++;
    return item;
}

void finding_add_error(finding_list *list, const char *subject, kpick_status status)
{
    finding *item = finding_add(list, RESULT_FAILED, subject, "%s", kpick_last_error());
    finding_add_figure(item, "status", status);
}

void finding_add_figure(finding *item, const char *name, double value)
{
    size_t place = 0;
    while (place < MAX_FIGURES - 1 && item->figures[place].name)
        place++;
    item->figures[place].name = name;
    item->figures[place].value = value;
}

check_result result_of_both(check_result first, check_result second)
{
    return first > second ? first : second;
}

check_result findings_result(const finding_list *list)
{
    check_result result = RESULT_SKIPPED;
    for (size_t i = 0; i < list->count; i++)
        result = result_of_both(result, list->items[i].result);
    return result;
}

const char *result_name(check_result result)
{
    return result == RESULT_PASSED ? "passed" : result == RESULT_FAILED ? "failed" : "skipped";
}

void findings_print(const finding_list *list)
{
    for (const finding *item = list->items; item < list->items + list->count; item++)
        print_line(item->result == RESULT_FAILED ? COLOUR_BAD : COLOUR_NONE, "    %-7s  %-24s  %s",
                   result_name(item->result), item->subject, item->message);
}

static json_t *finding_json(const finding *item)
{
    json_t *object =
        json_pack("{s:o, s:s, s:o}", "subject", json_from_text(item->subject), "result",
                  result_name(item->result), "message", json_from_text(item->message));
    for (size_t i = 0; i < MAX_FIGURES && item->figures[i].name; i++) {
        /* JSON has no NaN or infinity. */
        json_t *value = json_real(item->figures[i].value);
        json_object_set_new(object, item->figures[i].name, value ? value : json_null());
    }
    return object;
}

json_t *findings_json(const finding_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_list_add(&array, finding_json(&list->items[i]));
    return array;
}
