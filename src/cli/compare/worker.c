#include "cli/compare/compare.h"
#include "support/error.h"

/* SIZE_MAX if the op has no such impl. */
static size_t index_of_impl(const kpick_op *op, const char *name)
{
    for (size_t i = 0; i < kpick_op_impl_count(op); i++)
        if (same(kpick_op_impl_name(op, i), name))
            return i;
    return SIZE_MAX;
}

static void check_operands(const compare_job *job, const kpick_op *op)
{
    if (job->shape.rank != kpick_op_rank(op))
        refuse("--shape: %zu integers, where %s takes %zu", job->shape.rank, job->op,
               kpick_op_rank(op));
    word_list known = {"best"};
    for (size_t i = 0; i < kpick_op_impl_count(op); i++)
        if (kpick_op_impl_supports(op, i, job->shape.shape))
            word_list_add(&known, kpick_op_impl_name(op, i));
    for (size_t side = 0; side < 2; side++) {
        const char *name = job->impls[side];
        size_t index = index_of_impl(op, name);
        bool exists = index != SIZE_MAX;
        /* The library knows a space's points. */
        if (exists ? !kpick_op_impl_supports(op, index, job->shape.shape)
                   : !same(name, "best") && !strchr(name, '/'))
            refuse("%s has no impl \"%.200s\"%s; choose from %s", job->op, name,
                   exists ? " for this shape and device" : "", known.text);
    }
}

/* What the library finds invalid is the user's request. */
static void must_accept(kpick_status status)
{
    if (status == KPICK_ERROR_INVALID || status == KPICK_ERROR_NOT_FOUND ||
        status == KPICK_ERROR_UNSUPPORTED)
        refuse("%s", kpick_last_error());
    must(status);
}

static void announce(const char *impl, void *user)
{
    (void)user;
    worker_step("running \"%.100s\"", impl);
}

static bool announce_entrant(const kpick_progress *news, void *user)
{
    (void)user;
    if (news->impl)
        worker_step("running \"%.100s\" in the race for the best", news->impl);
    return true;
}

static void send_warning(const kpick_warning *warning, void *user)
{
    (void)user;
    worker_send(json_pack("{ss so}", "kind", warning->kind, "text", json_from_text(warning->text)));
}

static const char *race_for_best(kpick_suite *suite, kpick_op *op, const int64_t *shape)
{
    if (!kpick_winner(op, shape)) {
        worker_step("racing for the best impl");
        kpick_suite_clear_cases(suite, NULL);
        must_accept(
            kpick_suite_add_case(suite, &(kpick_case){sizeof(kpick_case), op, .shape = shape}));
        must_accept(kpick_suite_tune(
            suite, &(kpick_tune_options){sizeof(kpick_tune_options), .progress = announce_entrant},
            NULL));
    }
    return kpick_winner(op, shape) ? kpick_winner(op, shape) : "best";
}

void compare_in_worker(void *job)
{
    compare_job *self = job;
    workshop shop = workshop_open(&self->request, kpick_ops_suite);
    COPY(self->device, own_state->device);
    kpick_op *op = op_named(shop.offered, self->op);
    if (!op)
        refuse_op(shop.offered, self->op);
    check_operands(self, op);
    kpick_policy policy = policy_of(op);
    policy.flags |= KPICK_POLICY_FLUSH_CACHES;
    if (self->flush)
        must_accept(kpick_op_set_policy(op, &policy));

    const kpick_suite_op *hooks = kpick_suite_hooks(shop.offered, op);
    const int64_t *shape = self->shape.rank ? self->shape.shape : NULL;
    void *args = NULL;
    worker_step("making the arguments");
    int code = hooks->make_args ? hooks->make_args(shape, hooks->user, &args) : 0;
    impl_failure failure = error_take_impl_failure(code);
    if (code != 0)
        give_up(failure.fault == KPICK_FAULT_ARGUMENTS ? EXIT_USAGE : EXIT_FAILED,
                "--shape: code %d%s%s", code, *failure.reason ? ": " : "", failure.reason);
    for (size_t side = 0; side < 2; side++)
        if (same(self->impls[side], "best") && index_of_impl(op, "best") == SIZE_MAX)
            COPY(self->impls[side], race_for_best(shop.offered, op, shape));

    kpick_claim claim = self->claim;
    claim.announce = announce;
    claim.warn = send_warning;
    if (hooks->cost)
        hooks->cost(shape, hooks->user, &claim.flops, &claim.bytes);
    worker_step("comparing \"%.50s\" and \"%.50s\"", self->impls[0], self->impls[1]);
    must_accept(
        kpick_compare(op, shape, args, self->impls[0], self->impls[1], &claim, &self->result));
    worker_step("freeing the arguments");
    if (hooks->make_args && hooks->free_args)
        hooks->free_args(args, hooks->user);
    workshop_close(&shop);
}
