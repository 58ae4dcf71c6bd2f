#include "simulate/program.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/random.h"

bool program_reserve(program *self, size_t shapes, size_t calls)
{
    self->shapes = calloc(shapes, sizeof *self->shapes);
    self->calls = calloc(calls, sizeof *self->calls);
    self->shape_count = shapes;
    self->call_count = calls;
    return self->shapes && self->calls;
}

void program_free(program *self)
{
    free(self->shapes);
    free(self->calls);
}

double program_cost_ns(const program *self, size_t impl)
{
    double total_ns = 0;
    for (size_t call = 0; call < self->call_count; call++) {
        const double *costs = self->shapes[self->calls[call]].cost_ns;
        double least_ns = HUGE_VAL;
        for (size_t i = 0; i < self->impl_count; i++)
            least_ns = fmin(least_ns, costs[i]);
        total_ns += impl < self->impl_count ? costs[impl] : least_ns;
    }
    return total_ns;
}

double program_best_single_ns(const program *self)
{
    double least_ns = HUGE_VAL;
    for (size_t i = 0; i < self->impl_count; i++)
        least_ns = fmin(least_ns, program_cost_ns(self, i));
    return least_ns;
}

static int run(void *args, const kpick_launch *launch)
{
    struct program_impl *self = launch->user;
    program_stage *stage = self->stage;
    double cost_ns = ((const program_shape *)args)->cost_ns[self->index];
    self->runs++;
    stage->last_impl = self->index;
    stage->work_ns += cost_ns;
    /* Three even draws are near enough to a normal one. */
    double deviations = -3;
    for (int i = 0; i < 3; i++)
        deviations += 2 * random_unit(&stage->random);
    cost_ns *= 1 + stage->jitter * deviations;
    if (stage->player.recorded)
        trace_work(&stage->player, cost_ns);
    else
        stage->player.now_ns += cost_ns;
    return 0;
}

static uint64_t now_ns(void *user)
{
    trace_player *player = user;
    return player->recorded ? trace_now_ns(player) : (uint64_t)player->now_ns;
}

static uint64_t stalled_ns(void *user)
{
    return ((trace_player *)user)->recorded ? trace_stalled_ns(user) : 0;
}

kpick_status program_open(const program *self, program_terms terms, program_stage *out)
{
    *out = (program_stage){.jitter = terms.jitter, .random = terms.seed};
    if (terms.contention)
        out->player = trace_play(terms.contention, random_unit(&out->random));
    const kpick_context_options options = {
        .struct_size = sizeof options,
        .cache_path = terms.cache_path ? terms.cache_path : "",
        .seed = terms.seed,
        .now_ns = now_ns,
        .stalled_ns = terms.has_evidence ? stalled_ns : NULL,
        .clock_user = &out->player,
        .flags = terms.flags,
        .force = "",
        .shipped_cache_path = "",
        .shape_log_path = "",
    };
    const kpick_op_desc desc = {sizeof desc, "program", .rank = self->rank};
    kpick_status status = kpick_context_create(&options, &out->context);
    if (status == KPICK_OK)
        status = kpick_op_create(out->context, &desc, &out->op);
    for (size_t i = 0; i < self->impl_count && status == KPICK_OK; i++) {
        char name[24];
        snprintf(name, sizeof name, "%zu", i);
        out->impls[i] = (struct program_impl){.stage = out, .index = i};
        status = kpick_op_add(out->op, &(kpick_impl_desc){sizeof(kpick_impl_desc), name, .run = run,
                                                          .user = &out->impls[i]});
    }
    return status;
}

kpick_status program_call(program_stage *stage, const program_shape *shape)
{
    program_shape args = *shape;
    return kpick_call(stage->op, args.shape, &args);
}

double program_regret(const program *self, program_terms terms)
{
    program_stage stage;
    kpick_status status = program_open(self, terms, &stage);
    for (size_t call = 0; call < self->call_count && status == KPICK_OK; call++)
        status = program_call(&stage, &self->shapes[self->calls[call]]);
    kpick_context_destroy(stage.context);
    return status == KPICK_OK ? stage.work_ns / program_cost_ns(self, PROGRAM_MAX_IMPLS) : 0;
}

double program_regret_racing_each(const program *self, program_terms terms)
{
    size_t *counts = calloc(self->shape_count, sizeof *counts);
    kpick_status status = counts ? KPICK_OK : KPICK_ERROR_NO_MEMORY;
    for (size_t call = 0; counts && call < self->call_count; call++)
        counts[self->calls[call]]++;
    double work_ns = 0;
    for (size_t i = 0; i < self->shape_count && status == KPICK_OK; i++, terms.seed++) {
        program_stage stage;
        status = program_open(self, terms, &stage);
        for (size_t call = 0; call < counts[i] && status == KPICK_OK; call++)
            status = program_call(&stage, &self->shapes[i]);
        kpick_context_destroy(stage.context);
        work_ns += stage.work_ns;
    }
    free(counts);
    return status == KPICK_OK ? work_ns / program_cost_ns(self, PROGRAM_MAX_IMPLS) : 0;
}
