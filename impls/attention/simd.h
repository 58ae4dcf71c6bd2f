/* attention for the instruction set whose header came first: an online softmax over tiles of keys,
 * by one method for blocks of queries and another for the few that are left. */
#ifndef KPICK_IMPLS_ATTENTION_SIMD_H
#define KPICK_IMPLS_ATTENTION_SIMD_H

#include "attention/decode.h"
#include "attention/prefill.h"
#include "common/scratch.h"

#define WORTH_A_VEC (VEC_LANES / 2) /* queries that repay the idle lanes beside them */
#define SCRATCH_BYTES ((sizeof(prefill_memory) + 63) / 64 * 64)

static void prefill(const attention_problem *problem, prefill_memory *memory)
{
    for (size_t i = 0; i < problem->heads; i++) {
        attention_problem head = attention_heads(problem, i, 1);
        for (size_t top = 0; top < head.queries; top += BLOCK_QUERIES) {
            attention_problem block =
                attention_queries(&head, top, smaller(head.queries - top, BLOCK_QUERIES));
            prefill_block(&block, memory);
        }
    }
}

static void attend(const attention_problem *problem, void *pool)
{
    size_t odd = problem->queries % VEC_LANES;
    size_t in_blocks = problem->queries - (odd < WORTH_A_VEC ? odd : 0);
    scratch borrowed = {0};
    if (in_blocks && problem->head_size <= PREFILL_MAX_HEAD_SIZE)
        borrowed = scratch_borrow(pool, SCRATCH_BYTES);
    if (!borrowed.memory) {
        decode(problem);
        return;
    }
    /* The first queries are the ones left over, since under the mask they see the fewest keys. */
    size_t left = problem->queries - in_blocks;
    if (left) {
        attention_problem few = attention_queries(problem, 0, left);
        decode(&few);
    }
    attention_problem many = attention_queries(problem, left, in_blocks);
    prefill(&many, borrowed.memory);
    scratch_return(pool, borrowed);
}

static int run(void *args, const kpick_launch *launch)
{
    return attention_run(args, launch, attend);
}

#define ATTENTION_SIMD_IMPL                                                                        \
    {                                                                                              \
        .name = VEC_NAME, .version = "3", .isa = VEC_ISA, .run = run,                              \
        .scratch_bytes = SCRATCH_BYTES, .general = true                                            \
    }

#endif
