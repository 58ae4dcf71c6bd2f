/* A suite's lists. */
#ifndef KPICK_SUITE_SUITE_H
#define KPICK_SUITE_SUITE_H

#include <stdatomic.h>

#include <kpick/suite.h>

typedef struct {
    kpick_case desc; /* its shape is the one below */
    size_t op_index;
    int64_t shape[];
} suite_case;

struct kpick_suite {
    kpick_suite_op *ops;
    size_t op_count;
    suite_case **cases;
    size_t case_count;
    size_t case_capacity;
    atomic_bool cancelled;
};

#endif
