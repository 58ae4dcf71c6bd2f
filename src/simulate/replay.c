#include "simulate/replay.h"

#include <string.h>

#include "support/random.h"

typedef struct {
    trace_player player; /* first, so that this can be the clock's user too */
    double costs_ns[2];
    uint64_t calls;
} pair;

static void run_one(size_t impl, void *user)
{
    pair *impls = user;
    impls->calls++;
    trace_work(&impls->player, impls->costs_ns[impl]);
}

static int run_first(void *args, const kpick_launch *launch)
{
    (void)launch;
    run_one(0, args);
    return 0;
}

static int run_second(void *args, const kpick_launch *launch)
{
    (void)launch;
    run_one(1, args);
    return 0;
}

static kpick_status race_kpick(pair *impls, bool evidence, uint64_t seed, size_t *pick,
                               kpick_verdict *verdict)
{
    const kpick_context_options options = {
        .struct_size = sizeof options,
        .cache_path = "",
        .shipped_cache_path = "",
        .shape_log_path = "",
        .force = "",
        .seed = seed,
        .now_ns = trace_now_ns,
        .stalled_ns = evidence ? trace_stalled_ns : NULL,
        .clock_user = &impls->player,
    };
    const kpick_op_desc desc = {.struct_size = sizeof desc, .name = "replay"};
    const kpick_impl_desc first = {.struct_size = sizeof first, .name = "first", .run = run_first};
    const kpick_impl_desc second = {
        .struct_size = sizeof second, .name = "second", .run = run_second};

    kpick_context *context = NULL;
    kpick_op *op = NULL;
    kpick_status status = kpick_context_create(&options, &context);
    status = status ? status : kpick_op_create(context, &desc, &op);
    status = status ? status : kpick_op_add(op, &first);
    status = status ? status : kpick_op_add(op, &second);
    while (status == KPICK_OK && (*verdict = kpick_verdict_of(op, NULL)) == KPICK_UNDECIDED)
        status = kpick_call(op, NULL, impls);
    if (status == KPICK_OK)
        *pick = strcmp(kpick_winner(op, NULL), second.name) == 0;
    kpick_context_destroy(context);
    return status;
}

kpick_status replay_races(const replay_setting *setting, uint64_t races, replay_totals *totals)
{
    uint64_t random = setting->seed;
    for (uint64_t i = 0; i < races; i++) {
        size_t slow = i % 2, pick = 0;
        pair impls = {.player = trace_play(setting->recorded, random_unit(&random))};
        impls.costs_ns[slow] = setting->fast_ns * setting->ratio;
        impls.costs_ns[1 - slow] = setting->fast_ns;

        kpick_verdict verdict = KPICK_UNDECIDED;
        if (setting->peer) {
            pick = setting->peer(&(peer_subject){2, run_one, trace_now_ns, &impls});
        } else {
            kpick_status status =
                race_kpick(&impls, setting->evidence, random_next(&random), &pick, &verdict);
            if (status != KPICK_OK)
                return status;
        }
        totals->races++;
        totals->calls += impls.calls;
        totals->verdicts[verdict]++;
        totals->wrong += pick == slow;
        totals->wrong_and_clear += pick == slow && verdict == KPICK_CLEAR;
    }
    return KPICK_OK;
}
