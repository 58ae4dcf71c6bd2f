#include <kpick/space.h>

#include "cli/tune/tune.h"

/* Static, since what a spoilt device holds is kept until the process ends. */
static struct {
    tune_job *job;
    workshop shop;
    kpick_suite *suite; /* the shop's ops, with hooks that say when they run */
    bool device_is_spoilt;
    char last_impl[KPICK_MAX_NAME + 1]; /* to start in this turn */
    const json_t *scouted; /* the one case of a range that this round is for; else NULL */
} self;

static const char BETWEEN_CASES[] = "looking up a case or preparing its winner";

/* A crash there is blamed on that case, and not on the impl that ran last. */
static void begin_step(const char *key, const char *step)
{
    if (key)
        COPY(self.job->current.text, key);
    worker_step("%s", step);
    self.job->is_point = false;
    own_state->limit_ns = 0;
    own_state->beats++;
}

static int make_args(const int64_t *shape, void *user, void **args)
{
    const kpick_suite_op *own = user;
    begin_step(case_key_for(kpick_op_name(own->op), shape, kpick_op_rank(own->op)).text,
               "making its arguments");
    int code = own->make_args ? own->make_args(shape, own->user, args) : 0;
    begin_step(NULL, "starting its race");
    return code;
}

static void free_args(void *args, void *user)
{
    const kpick_suite_op *own = user;
    begin_step(NULL, "freeing its arguments");
    if (own->free_args)
        own->free_args(args, own->user);
}

static void cost(const int64_t *shape, void *user, double *flops, double *bytes)
{
    const kpick_suite_op *own = user;
    if (own->cost)
        own->cost(shape, own->user, flops, bytes);
}

static void add_op(const tune_request *request, kpick_op *op)
{
    kpick_policy policy = policy_of(op);
    policy.timeout_ns = request->timeout_ns;
    policy.first_run_timeout_ns = LONG_TIMEOUTS * request->timeout_ns;
    policy.flags |= request->flush_caches ? KPICK_POLICY_FLUSH_CACHES : 0;
    /* The worker is that child already, and one deadline should judge a trial. */
    if (!request->no_isolate)
        policy.flags &= ~KPICK_POLICY_ISOLATE;
    must(kpick_op_set_policy(op, &policy));
    kpick_suite_op *own = allocate(1, sizeof *own);
    *own = *kpick_suite_hooks(self.shop.offered, op);
    must(kpick_suite_add_op(
        self.suite, &(kpick_suite_op){sizeof *own, op, make_args, free_args, cost, own, free}));
}

static void send_entry(json_t *entry)
{
    worker_send(json_pack("{sO}", case_name(entry).text, entry));
}

static case_key key_of(const kpick_case *which)
{
    return case_key_for(kpick_op_name(which->op), which->shape, kpick_op_rank(which->op));
}

static void start_trial(const kpick_progress *news)
{
    tune_job *job = self.job;
    json_t *entry =
        news->first_run ? json_object_get(job->cases, key_of(news->current).text) : NULL;
    /* Only the reference runs in spite of being excluded. */
    if (entry_blames(entry, news->impl)) {
        entry_fail(entry, "without the reference, no impl can be checked");
        send_entry(entry);
        job->needs_successor = true;
        return;
    }
    uint64_t limit_ns = job->request->timeout_ns * (news->first_run ? LONG_TIMEOUTS : 1);
    COPY(self.last_impl, news->impl);
    COPY(own_state->impl, news->impl);
    job->is_point = news->releasing ? strchr(news->impl, '=') != NULL : news->point > 0;
    job->trials += !news->releasing;
    own_state->beats++;
    own_state->limit_ns =
        news->timeout_ns && news->timeout_ns < limit_ns ? news->timeout_ns : limit_ns;
}

static void end_turn(const kpick_progress *news)
{
    tune_job *job = self.job;
    json_t *entry = json_object_get(job->cases, key_of(news->current).text);
    const char *cause = TEXT("%s", kpick_last_error());
    bool hung = news->status == KPICK_ERROR_TIMEOUT;
    self.device_is_spoilt = hung || news->status == KPICK_ERROR_DEVICE_LOST;
    job->needs_successor |= self.device_is_spoilt;
    kpick_decision *decision = NULL;
    if (!job->needs_successor &&
        kpick_suite_decision_get(self.suite, news->case_index, &decision) == KPICK_OK)
        entry_take_decision(entry, decision, job->request->evidence);
    kpick_decision_destroy(decision);
    if (self.device_is_spoilt && *self.last_impl)
        entry_add_fault(entry, self.last_impl, hung ? "hung" : "lost the device", cause,
                        job->is_point, hung ? job->request->timeout_ns : 0);
    else if (news->status != KPICK_OK)
        entry_fail(entry, cause);
    send_entry(entry);
    *self.last_impl = '\0';
    begin_step("", BETWEEN_CASES);
}

static bool follow_progress(const kpick_progress *news, void *user)
{
    (void)user;
    size_t total = json_object_size(self.job->cases);
    progress_show(total - news->case_count + news->cases_done, total,
                  TEXT("cases, %.60s%s", kpick_op_name(news->current->op),
                       news->point ? TEXT(", point %" PRIu64, news->point) : ""));
    if (news->impl)
        start_trial(news);
    else
        end_turn(news);
    return !self.job->needs_successor;
}

/* A provisional verdict gets another turn only under a budget, which had kept its first short. */
static bool needs_turn(const json_t *entry)
{
    if (self.scouted || json_object_get(entry, "up_to"))
        return entry == self.scouted;
    return !text_in(entry, "failure") &&
           (!text_in(entry, "winner") ||
            (self.job->request->budget_ns && entry_is_provisional(entry)));
}

/* `usual` is the same case as the plugin listed it, with the cost that it stated, or NULL. */
static void add_case(const json_t *entry, const kpick_case *usual)
{
    int64_t shape[KPICK_MAX_RANK];
    kpick_case desc = usual ? *usual : (kpick_case){.struct_size = sizeof desc};
    desc.op = op_named(self.shop.offered, text_in(entry, "op"));
    desc.shape = shape_in(entry, "shape", shape) ? shape : NULL;
    desc.calls = number_in(entry, "calls");
    begin_step(case_name(entry).text, "adding it to the suite");
    must(kpick_suite_add_case(self.suite, &desc));
    const json_t *fault;
    for (size_t i = 0; (fault = entry_fault(entry, i)); i++)
        must(kpick_exclude_lost(desc.op, desc.shape, text_in(fault, "impl"),
                                text_in(fault, "cause"), (uint64_t)number_in(fault, "lost_ns")));
}

/* Gives whether there can be another. */
static bool tune_round(const tune_request *request)
{
    json_t *places = json_object();
    const kpick_case *usual;
    for (size_t i = 0; (usual = kpick_suite_case_at(self.shop.offered, i)); i++)
        json_object_set_new(places, key_of(usual).text, json_integer((json_int_t)i + 1));
    kpick_suite_clear_cases(self.suite, NULL);
    FOR_VALUES (entry, self.job->cases)
        if (needs_turn(entry))
            add_case(entry, kpick_suite_case_at(self.shop.offered,
                                                (size_t)integer_in(places, KEY_OF(entry)) - 1));
    json_decref(places);

    uint64_t end_ns = request->start_ns + request->budget_ns;
    kpick_tune_options options = {sizeof options, request->budget_ns ? share_of_time(end_ns, 1) : 0,
                                  .progress = follow_progress};
    kpick_tune_summary summary = {.struct_size = sizeof summary};
    begin_step("", BETWEEN_CASES);
    kpick_status status = kpick_suite_tune(self.suite, &options, &summary);
    /* A case's failure is in its entry. */
    if (status != KPICK_ERROR_CANCELLED && summary.failed == 0)
        must(status);
    return !self.job->needs_successor && (!request->budget_ns || monotonic_ns() < end_ns);
}

/* Single shapes come first, and then the ranges' cases one by one. */
static bool choose_range_case(const tune_request *request, json_t *cases)
{
    enum { SHARES = 50, USUAL_NS = 300000000 };
    /* Looking for gaps takes time of its own once there are many cases. */
    for (bool has_more = true;
         has_more && (json_object_size(cases) < 64 || !ranges_cheapest_open(cases));) {
        json_t *added = ranges_next_cases(cases);
        has_more = json_object_size(added) > 0;
        json_object_update(cases, added);
        worker_send(added);
    }
    const json_t *next = ranges_cheapest_open(cases);
    if (!next || next == self.scouted)
        return false;
    self.scouted = next;
    /* Under a budget, no one near tie may take much of it. */
    kpick_op *op = op_named(self.shop.offered, text_in(next, "op"));
    kpick_policy policy = policy_of(op);
    uint64_t share_ns = request->budget_ns / SHARES;
    if (share_ns && share_ns < (policy.tune_budget_ns ? policy.tune_budget_ns : USUAL_NS)) {
        policy.tune_budget_ns = share_ns;
        must(kpick_op_set_policy(op, &policy));
    }
    return true;
}

static void list_cases(const tune_request *request, json_t *cases)
{
    begin_step("", "listing the cases");
    json_t *all = json_object();
    cases_choose(request, self.shop.offered, all);
    uint64_t place = UINT64_MAX;
    const json_t *range = NULL;
    FOR_VALUES (entry, all) {
        /* A range stays with one rank. */
        place += !range || range != json_object_get(entry, "up_to");
        range = json_object_get(entry, "up_to");
        if (place % request->ranks == request->rank &&
            json_object_set(cases, KEY_OF(entry), entry) == 0)
            send_entry(entry);
    }
    json_decref(all);
}

void tune_in_worker(void *job)
{
    self.job = job;
    const tune_request *request = self.job->request;
    workshop_request wanted = request->shop;
    wanted.cache = request->dry_run ? NULL : wanted.cache;
    self.shop = workshop_open(&wanted, kpick_ops_suite);
    if (json_object_size(self.job->cases) == 0)
        list_cases(request, self.job->cases);
    must(kpick_suite_create(&self.suite));
    for (size_t i = 0; kpick_suite_op_at(self.shop.offered, i); i++)
        add_op(request, kpick_suite_op_at(self.shop.offered, i));
    while (!request->dry_run && tune_round(request) && choose_range_case(request, self.job->cases))
        continue;
    /* Freeing anything would wait for work that may never end. */
    if (self.device_is_spoilt)
        return;
    begin_step("", "destroying the ops");
    kpick_suite_destroy(self.suite);
    workshop_close(&self.shop);
}
