/* What checking a case costs, from its metadata alone. */
#ifndef KPICK_CLI_CHECK_ESTIMATE_H
#define KPICK_CLI_CHECK_ESTIMATE_H

#include <stdint.h>

/* For FLOPs, bytes and times: sums of them then fit, and each is exact as a double. */
#define MAX_AMOUNT (INT64_C(1) << 42)

static inline int64_t bounded_amount(double amount)
{
    return amount >= (double)MAX_AMOUNT ? MAX_AMOUNT : amount > 0 ? (int64_t)amount : 0;
}

/* Fitted to the bundled matrix on the CPU. In integers, which every machine rounds alike. */
static inline int64_t estimate_check_ns(int64_t flops, int64_t bytes)
{
    enum { PS_PER_FLOP = 200, PS_PER_BYTE = 600, NS_PER_CASE = 3000 };
    int64_t estimate = NS_PER_CASE + (flops * PS_PER_FLOP + bytes * PS_PER_BYTE) / 1000;
    return estimate < MAX_AMOUNT ? estimate : MAX_AMOUNT;
}

#endif
