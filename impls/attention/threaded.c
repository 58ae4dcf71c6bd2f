/* Cuts attention by heads, and by queries too where there are many. */
#include "threaded/threaded.h"

#include "attention/attention.h"
#include "threaded/team.h"

#define QUERY_UNIT 64 /* whole blocks, for every instruction set */

typedef struct {
    const threaded_impl *impl;
    const attention_problem *problem;
    size_t groups, blocks; /* of heads, and of queries */
} grid;

static void attend_part(size_t index, const void *job)
{
    const grid *cut = job;
    const attention_problem *whole = cut->problem;
    /* Under the mask the last queries cost most, so they go first. */
    size_t group = index / cut->blocks, block = cut->blocks - 1 - index % cut->blocks;
    size_t head = part_start(whole->heads, 1, cut->groups, group);
    size_t top = part_start(whole->queries, QUERY_UNIT, cut->blocks, block);
    attention_problem part =
        attention_heads(whole, head, part_start(whole->heads, 1, cut->groups, group + 1) - head);
    part = attention_queries(&part, top,
                             part_start(whole->queries, QUERY_UNIT, cut->blocks, block + 1) - top);
    kpick_attention_args args = {
        .struct_size = sizeof args,
        .heads = (int64_t)part.heads,
        .queries = (int64_t)part.queries,
        .keys = (int64_t)part.keys,
        .head_size = (int64_t)part.head_size,
        .ldq = (int64_t)part.ldq,
        .ldk = (int64_t)part.ldk,
        .ldv = (int64_t)part.ldv,
        .ldo = (int64_t)part.ldo,
        .q = part.q,
        .k = part.k,
        .v = part.v,
        .o = part.o,
        .scale = part.scale,
        .causal = part.causal,
    };
    int64_t shape[] = {args.heads, args.queries, args.keys, args.head_size, args.causal};
    threaded_run_part(cut->impl, shape, &args);
}

static void attend(const attention_problem *problem, void *impl)
{
    grid cut = {impl, problem, problem->heads, parts_of(problem->queries, QUERY_UNIT)};
    /* A few queries do best with their heads side by side. */
    if (cut.blocks == 1 && cut.groups > cut.impl->threads)
        cut.groups = cut.impl->threads;
    team_run(cut.impl->threads, cut.groups * cut.blocks, attend_part, &cut);
}

int attention_threaded_run(void *args, const kpick_launch *launch)
{
    return attention_run(args, launch, attend);
}
