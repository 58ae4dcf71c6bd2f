#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "support/text.h"

static _Thread_local char last_message[1536];
static _Thread_local int last_impl_code;
static _Thread_local impl_failure announced;

void error_record(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(last_message, sizeof last_message, format, values);
    va_end(values);
    text_make_printable(last_message);
    last_impl_code = 0;
}

void error_set_impl_code(int code)
{
    last_impl_code = code;
}

kpick_fault error_peek_fault(int code)
{
    return announced.code == code ? announced.fault : KPICK_FAULT_IMPL;
}

impl_failure error_take_impl_failure(int code)
{
    impl_failure failure = {.fault = KPICK_FAULT_IMPL, .code = code};
    if (announced.code == code)
        failure = announced;
    announced.code = 0;
    return failure;
}

int kpick_fail(kpick_fault fault, int code, const char *reason)
{
    bool known = fault == KPICK_FAULT_ARGUMENTS || fault == KPICK_FAULT_TRANSIENT;
    announced.fault = known ? fault : KPICK_FAULT_IMPL;
    announced.spares_last = fault == KPICK_FAULT_EITHER;
    announced.code = code == 0 || code == KPICK_DECLINE ? -1 : code;
    snprintf(announced.reason, sizeof announced.reason, "%s", reason ? reason : "");
    return announced.code;
}

kpick_status kpick_set_error(kpick_status status, const char *message)
{
    if (message != last_message) {
        char copy[sizeof last_message];
        snprintf(copy, sizeof copy, "%s", message ? message : kpick_status_name(status));
        error_record("%s", copy);
    }
    return status;
}

const char *kpick_last_error(void)
{
    return last_message;
}

int kpick_last_impl_code(void)
{
    return last_impl_code;
}
