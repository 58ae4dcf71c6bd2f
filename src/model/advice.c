#include "model/advice.h"

#include "model/rival.h"

/* Of the impl that serves. */
enum { RUNS_TO_MEASURE = 2, RUNS_TO_CHECK = 3 };

static advice serve(const outlook *shape)
{
    uint32_t server = outlook_server(shape);
    return (advice){.runner = server, .expected_ns = outlook_cost_ns(shape, server)};
}

bool advise_at_a_glance(const learner *self, outlook *shape, bool is_frozen, advice *out)
{
    outlook_predict(shape, self);
    *out = serve(shape);
    out->timing = RUN_GLANCED;
    return shape->is_predicted && (is_frozen || !learner_wants_study(self, out->expected_ns));
}

static advice advise_by_study(learner *self, outlook *shape)
{
    /* A device may never finish a run. */
    enum { MOST_CALLS_TO_WAIT = 512 };
    outlook_study(shape, self);
    advice given = serve(shape);
    const prospect *server = &shape->prospects[given.runner];
    bool matters = outlook_matters(shape, self);
    double price_ns = 0;
    uint32_t rival = shape->is_studied && (server->runs || !matters)
                         ? rival_worth_trying(self, shape, given.runner, &price_ns)
                         : NO_RIVAL;
    if (rival != NO_RIVAL)
        given = (advice){rival, RUN_MEASURED, true, false, given.expected_ns, price_ns};
    else if (server->runs + server->out < RUNS_TO_CHECK)
        given.timing = server->runs + server->out < RUNS_TO_MEASURE ? RUN_MEASURED : RUN_GLANCED;
    learner_note_study(self, !matters && given.timing == RUN_MEASURED);

    given.wants_race = matters && !given.is_trial;
    for (uint32_t i = 0; i < shape->count && shape->calls < MOST_CALLS_TO_WAIT; i++)
        given.wants_race &= !shape->prospects[i].out;
    return given;
}

static advice advise_timed(learner *self, outlook *shape, advice plain)
{
    const prospect *server = &shape->prospects[plain.runner];
    uint32_t rival = rival_off_cliff(self, shape, plain.runner);
    if (rival != NO_RIVAL) {
        /* First make sure that it was no stall. */
        plain.is_trial =
            server->runs >= MOST_RUNS || noise_chance_slowed(&self->noise, server->runs) < 0.04;
        plain.runner = plain.is_trial ? rival : plain.runner;
        plain.timing = RUN_MEASURED;
        return plain;
    }
    if (!shape->is_predicted || outlook_matters(shape, self) ||
        learner_wants_study(self, plain.expected_ns))
        return advise_by_study(self, shape);
    plain.timing = server->runs + server->out < RUNS_TO_CHECK ? RUN_GLANCED : RUN_UNTIMED;
    return plain;
}

static void count_call(learner *self, outlook *shape, double cost_ns)
{
    if (shape->spent_ns == 0) {
        shape->first = outlook_server(shape);
        shape->prospects[shape->first].hope = 1;
    }
    double saved_ns =
        shape->prospects[shape->first].runs ? outlook_cost_ns(shape, shape->first) - cost_ns : 0;
    /* A first run may have been stalled, and then nothing was saved. */
    ledger_earn(&self->account, cost_ns, fmin(fmax(saved_ns, 0), 4 * cost_ns));
    shape->spent_ns += cost_ns;
    shape->calls += shape->calls < UINT32_MAX;
}

advice advise(learner *self, outlook *shape, bool may_time)
{
    if (!shape->is_predicted)
        outlook_predict(shape, self);
    advice given = may_time ? advise_timed(self, shape, serve(shape)) : serve(shape);
    count_call(self, shape, given.expected_ns);
    given.paid_ns = ledger_pay(&self->account, given.paid_ns);
    if (given.timing != RUN_UNTIMED)
        shape->prospects[given.runner].out++;
    return given;
}

bool advice_is_belied(advice given, double elapsed_ns, double slack_ns)
{
    double expected_ns = given.expected_ns;
    return elapsed_ns > 2 * expected_ns + slack_ns || 2 * elapsed_ns + slack_ns < expected_ns;
}

/* What a trial lost beyond its price is charged only as far as it was no stall. */
static void settle_trial(learner *self, const prospect *runner, advice given, advice_answer answer)
{
    double loss_ns = answer.cost_ns > 0 ? answer.cost_ns - given.expected_ns : 0;
    double owed_ns = loss_ns + answer.prepare_ns + answer.toll_ns - given.paid_ns;
    double excused = owed_ns > 0 ? fmin(1, 2 * noise_chance_slowed(&self->noise, 1)) : 0;
    ledger_pay(&self->account, owed_ns * (1 - excused));
    self->prepare_ns += runner->runs ? 0 : (answer.prepare_ns - self->prepare_ns) / 4;
}

/* For an impl's first run on a shape: a trial that wins, or a server far from its prediction. */
static void note_surprise(learner *self, advice given, double cost_ns)
{
    double expected_ns = given.expected_ns;
    if (given.is_trial && cost_ns < expected_ns)
        learner_note_surprise(self, expected_ns - cost_ns, 1 - cost_ns / expected_ns);
    else if (!given.is_trial && expected_ns > 0 && advice_is_belied(given, cost_ns, 0))
        learner_note_surprise(self, 4 * fabs(cost_ns - expected_ns), 1);
}

static void take_run(learner *self, outlook *shape, advice given, double cost_ns)
{
    const prospect *runner = &shape->prospects[given.runner];
    if (!shape->is_predicted)
        outlook_predict(shape, self);
    double before_ns = outlook_cost_ns(shape, given.runner);
    if (runner->runs)
        noise_note(&self->noise, runner->runs, cost_ns, before_ns);
    else
        note_surprise(self, given, cost_ns);
    outlook_add_run(shape, given.runner, cost_ns);

    float error = fabsf(runner->least - runner->guess.cost);
    bool is_news =
        runner->runs == 1
            ? given.is_trial || !shape->is_studied || shape->doubt > 0.15F || error > 0.05F
            : cost_ns < 0.9 * before_ns || (runner->runs <= RUNS_TO_CHECK && error > 0.1F);
    if (given.timing == RUN_MEASURED && is_news)
        learner_learn(self,
                      (model_point){shape->shape, runner->guess.impl,
                                    outlook_cost_ns(shape, given.runner), 0},
                      runner->runs);
}

void advice_answered(learner *self, outlook *shape, advice given, advice_answer answer)
{
    prospect *runner = &shape->prospects[given.runner];
    if (runner->out > 0)
        runner->out--;
    if (answer.is_refused && runner->declines < MOST_DECLINES)
        runner->declines++;
    if (given.is_trial)
        settle_trial(self, runner, given, answer);
    /* Else it would be the unknown that every shape nearby tries first. */
    if (answer.is_refused && given.is_trial && !runner->runs && runner->declines == 1)
        learner_learn(self,
                      (model_point){shape->shape, runner->guess.impl, 2 * given.expected_ns, 0}, 1);
    if (answer.cost_ns > 0)
        take_run(self, shape, given, answer.cost_ns);
}
