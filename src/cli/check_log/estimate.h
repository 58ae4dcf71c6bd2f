/* What checking a case costs, from its metadata alone. */
#ifndef KPICK_CLI_CHECK_LOG_ESTIMATE_H
#define KPICK_CLI_CHECK_LOG_ESTIMATE_H

#include <stdint.h>
#include <string.h>

/* For FLOPs, bytes and times: sums of them then fit, and each is exact as a double. */
#define MAX_AMOUNT (INT64_C(1) << 42)

static inline int64_t bounded_amount(double amount)
{
    return amount >= (double)MAX_AMOUNT ? MAX_AMOUNT : amount > 0 ? (int64_t)amount : 0;
}

/* A FLOP costs more to check where the reference is scalar, or each one makes an output. */
static inline int64_t picoseconds_per_flop(const char *op)
{
    static const struct {
        const char *op;
        int64_t picoseconds;
    } known[] = {{"sgemm", 100},    {"sgemm_nt", 165}, {"attention", 500},
                 {"rmsnorm", 2800}, {"saxpy", 1150},   {"block", 40}};
    for (size_t i = 0; op && i < sizeof known / sizeof *known; i++)
        if (strcmp(op, known[i].op) == 0)
            return known[i].picoseconds;
    return 200;
}

/* Fitted to the bundled matrix on the CPU. In integers, which every machine rounds alike. */
static inline int64_t estimate_check_ns(const char *op, int64_t flops, int64_t bytes)
{
    enum { PS_PER_BYTE = 640, NS_PER_CASE = 6000 };
    int64_t estimate =
        NS_PER_CASE + (flops * picoseconds_per_flop(op) + bytes * PS_PER_BYTE) / 1000;
    return estimate < MAX_AMOUNT ? estimate : MAX_AMOUNT;
}

#endif
