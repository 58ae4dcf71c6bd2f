/* The calling thread's latest failure. Nothing here locks or allocates. */
#ifndef KPICK_SUPPORT_ERROR_H
#define KPICK_SUPPORT_ERROR_H

#include <kpick/kpick.h>

void error_record(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Records the message and gives the status. A macro, so that the analyzer sees which. */
#define error_set(status, ...) (error_record(__VA_ARGS__), (kpick_status)(status))
#define error_no_memory(task) error_set(KPICK_ERROR_NO_MEMORY, "out of memory while %s", task)
#define error_null(function, argument)                                                             \
    error_set(KPICK_ERROR_INVALID, "%s: %s is NULL", function, argument)

/* Adds an impl's code to the failure just recorded. */
void error_set_impl_code(int code);

typedef struct {
    kpick_fault fault;
    int code;
    char reason[160]; /* "" for none */
    bool spares_last; /* it was KPICK_FAULT_EITHER, and now says KPICK_FAULT_IMPL */
} impl_failure;

/* Whose fault the next of these would say that it was. */
kpick_fault error_peek_fault(int code);

/* What kpick_fail said about this code; a plain fault of the impl if it said nothing. */
impl_failure error_take_impl_failure(int code);

#endif
