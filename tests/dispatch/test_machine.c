/* A shape's state machine against a simple model of it, on seeded random events. */
#include <stdio.h>
#include <stdlib.h>

#include "dispatch/binding.h"
#include "dispatch/lookup.h"
#include "dispatch/shape.h"
#include "support/random.h"
#include "support/rig.h"

enum { MOST_IMPLS = 5, NOBODY = -1, SEEDS = 300, STEPS = 200 };

static const int64_t SHAPE[] = {7};

/* Impl i costs the more, the lower i is. */
typedef struct {
    shape_state stage;
    int impls, winner, forced;
    bool is_out[MOST_IMPLS];
} simple_model;

static int fastest_usable(const simple_model *simple, int *count)
{
    int fastest = NOBODY;
    *count = 0;
    for (int i = 0; i < simple->impls; i++) {
        fastest = simple->is_out[i] ? fastest : i;
        *count += !simple->is_out[i];
    }
    return fastest;
}

static shape_state expected_state(const simple_model *simple, int *in_force)
{
    int usable, fastest = fastest_usable(simple, &usable);
    *in_force = simple->forced != NOBODY ? simple->forced : usable > 1 ? simple->winner : fastest;
    return simple->forced != NOBODY || usable == 1 ? SHAPE_FIXED
           : usable == 0                           ? SHAPE_UNSERVABLE
                                                   : simple->stage;
}

static void lose_decision(simple_model *simple)
{
    simple->winner = NOBODY;
    simple->stage = simple->stage == SHAPE_PREDICTED ? SHAPE_PREDICTED : SHAPE_RACING;
}

static void add_impl(rig *world, simple_model *simple)
{
    rig_add(world, (char[]){(char)('a' + simple->impls), 0}, 1e6 / (1 << 2 * simple->impls));
    simple->impls++;
    lose_decision(simple);
}

static candidate *nth(const shape_record *record, int index)
{
    candidate *each = record->candidates;
    while (index-- > 0)
        each = each->next;
    return each;
}

static void run_race(rig *world, shape_record *record)
{
    lineup *field = lineup_create(record, shape_fallback(record), 0, 0);
    shape_apply(record, (shape_event){EVENT_RACE_BEGUN, .field = field});
    for (race_trial trial; race_next(field->race, &trial) == RACE_RUN;) {
        double cost_ns = world->impls[field->entrants[trial.entrant]->position].cost_ns;
        race_record(field->race, trial, (sample){cost_ns, 0, 1, SAMPLE_CLEAN});
    }
    shape_apply(record, (shape_event){EVENT_RACE_OVER, .field = field});
}

static void take_cached(shape_record *record, simple_model *simple, int winner)
{
    cache_impl impls[MOST_IMPLS] = {0};
    for (int i = 0; i < simple->impls; i++)
        impls[i].state = i == winner         ? KPICK_STATE_WINNER
                         : simple->is_out[i] ? KPICK_STATE_FAILED
                                             : KPICK_STATE_SLOWER;
    shape_apply(record, (shape_event){EVENT_CACHED, .cached = &(cache_decision){
                                                        .impls = impls, .verdict = KPICK_CLEAR}});
    simple->winner = winner;
    simple->stage = SHAPE_DECIDED;
}

/* Needs the lock. */
static void apply_to_both(rig *world, shape_record *record, simple_model *simple, event_kind kind,
                          int who)
{
    int usable, fastest = fastest_usable(simple, &usable);
    if (kind == EVENT_RACE_OVER) {
        if (!record_is_racing(record))
            return;
        run_race(world, record);
        simple->winner = fastest;
        simple->stage = SHAPE_DECIDED;
        return;
    }
    if (kind == EVENT_CACHED) {
        if (!simple->is_out[who])
            take_cached(record, simple, who);
        return;
    }
    shape_apply(record, (shape_event){kind, .who = nth(record, who)});
    if (kind == EVENT_REOPENED)
        memset(simple->is_out, 0, sizeof simple->is_out);
    if (kind == EVENT_FAILED || kind == EVENT_REJECTED || kind == EVENT_READMITTED)
        simple->is_out[who] = kind != EVENT_READMITTED;
    if (kind == EVENT_REOPENED || (kind == EVENT_MATTERS && simple->stage == SHAPE_PREDICTED))
        simple->stage = SHAPE_RACING;
    if ((kind == EVENT_DUE || kind == EVENT_DRIFTED) && simple->stage == SHAPE_DECIDED)
        simple->stage = SHAPE_RERACING;
    if (kind == EVENT_REOPENED || kind == EVENT_FORGOTTEN || kind == EVENT_READMITTED ||
        (simple->winner != NOBODY && simple->is_out[simple->winner]))
        lose_decision(simple);
}

static void change_op(rig *world, simple_model *simple, uint64_t *random)
{
    uint32_t change = random_below(random, 6);
    if (change == 0 && simple->impls < MOST_IMPLS) {
        add_impl(world, simple);
    } else if (change == 1) {
        rig_set_policy(world, (kpick_policy){0});
        simple->stage = simple->stage == SHAPE_RERACING ? SHAPE_DECIDED : simple->stage;
    } else {
        simple->forced = change == 2 ? (int)random_below(random, (uint32_t)simple->impls) : NOBODY;
        assert_ok(kpick_force(world->op,
                              simple->forced == NOBODY ? NULL : world->impls[simple->forced].name));
    }
}

/* The plan points straight at an impl in just the two states that have nothing to measure. */
static shape_state assert_alike(const shape_record *record, const simple_model *simple)
{
    int in_force;
    shape_state state = expected_state(simple, &in_force);
    assert_int_equal(record->state, state);
    assert_ptr_equal(record->in_force.winner, in_force == NOBODY ? NULL : nth(record, in_force));
    const route *way = (const route *)binding_find(record->op, SHAPE)->plan->ready;
    bool is_direct = state == SHAPE_FIXED || state == SHAPE_DECIDED;
    assert_ptr_equal(way->runner, is_direct ? record->in_force.winner : NULL);
    return state;
}

TEST(random_events_leave_the_machine_where_a_simple_model_says)
{
    static const event_kind kinds[] = {
        EVENT_MATTERS,  EVENT_MATTERS,    EVENT_RACE_OVER,  EVENT_RACE_OVER, EVENT_RACE_OVER,
        EVENT_CACHED,   EVENT_DUE,        EVENT_DRIFTED,    EVENT_FAILED,    EVENT_REJECTED,
        EVENT_REOPENED, EVENT_READMITTED, EVENT_FORGOTTEN,  EVENT_GUESSED,   EVENT_FORKED,
        EVENT_REVIEWED, EVENT_PREPARED,   EVENT_SERVES_ONLY};
    long visits[SHAPE_UNAGREED] = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t random = seed;
        rig *world = rig_open((rig_options){.rank = 1, .seed = seed});
        simple_model simple = {SHAPE_PREDICTED, .winner = NOBODY, .forced = NOBODY};
        add_impl(world, &simple);
        add_impl(world, &simple);
        for (int step = 0; step < STEPS; step++) {
            shape_record *record;
            assert_ok(lookup_record(world->op, SHAPE, LOOKUP_TO_KEEP, &record));
            assert_alike(record, &simple);
            event_kind kind = kinds[random_below(&random, COUNT_OF(kinds))];
            apply_to_both(world, record, &simple, kind,
                          (int)random_below(&random, (uint32_t)simple.impls));
            visits[assert_alike(record, &simple)]++;
            lookup_end(record);
            if (random_below(&random, 6) == 0)
                change_op(world, &simple, &random);
        }
        rig_close(world);
    }
    for (size_t i = 0; i < COUNT_OF(visits); i++)
        assert_true(visits[i] > 200);
}

/* ---- The same from outside, with the driver and the model ---------------------------------- */

enum { SHAPES = 4 };

typedef struct {
    rig *world;
    simple_model shapes[SHAPES];
    kpick_plan *plans[SHAPES];
} application;

static void call_and_check(application *app, int64_t shape, bool by_plan)
{
    const simple_model *simple = &app->shapes[shape];
    long before[MOST_IMPLS] = {0}, work = 0;
    for (int i = 0; i < simple->impls; i++)
        before[i] = app->world->impls[i].runs;
    int in_force;
    bool can_serve = expected_state(simple, &in_force) != SHAPE_UNSERVABLE;
    kpick_status status = by_plan ? kpick_plan_call(app->plans[shape], &work)
                                  : kpick_call(app->world->op, &shape, &work);
    assert_int_equal(status, can_serve ? KPICK_OK : KPICK_ERROR_IMPL_FAILED);
    assert_int_equal(work, can_serve);
    for (int i = 0; i < simple->impls; i++)
        if (simple->forced != NOBODY ? i != simple->forced : simple->is_out[i])
            assert_int_equal(app->world->impls[i].runs, before[i]);
}

static void act(application *app, uint64_t *random)
{
    kpick_op *op = app->world->op;
    int64_t shape = random_below(random, SHAPES);
    simple_model *simple = &app->shapes[shape];
    uint32_t action = random_below(random, 16), who = random_below(random, (uint32_t)simple->impls);
    if (action < 2) {
        change_op(app->world, simple, random);
        for (simple_model *each = app->shapes; each < app->shapes + SHAPES; each++) {
            each->impls = simple->impls;
            each->forced = simple->forced;
        }
    } else if (action == 2) {
        assert_ok(kpick_exclude(op, &shape, app->world->impls[who].name, NULL));
        simple->is_out[who] = true;
    } else if (action == 3) {
        assert_ok(who ? kpick_rerace(op, &shape) : kpick_rerace_all(op));
        for (simple_model *each = app->shapes; each < app->shapes + SHAPES; each++)
            if (each == simple || !who)
                memset(each->is_out, 0, sizeof each->is_out);
    } else if (action == 4) {
        int in_force;
        assert_int_equal(kpick_tune(op, &shape, NULL) == KPICK_OK,
                         expected_state(simple, &in_force) != SHAPE_UNSERVABLE);
    }
    for (uint32_t calls = random_below(random, 30); calls > 0; calls--)
        call_and_check(app, shape, action % 2);
}

TEST(random_use_runs_only_what_may_run_and_ends_with_the_fastest)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t random = seed;
        application app = {.world = rig_open((rig_options){.rank = 1, .seed = seed})};
        simple_model first = {.winner = NOBODY, .forced = NOBODY};
        add_impl(app.world, &first);
        add_impl(app.world, &first);
        for (int64_t shape = 0; shape < SHAPES; shape++) {
            app.shapes[shape] = first;
            assert_ok(kpick_plan_get(app.world->op, &shape, &app.plans[shape]));
        }
        for (uint32_t steps = random_below(&random, 60); steps > 0; steps--)
            act(&app, &random);
        assert_ok(kpick_force(app.world->op, NULL));
        for (int64_t shape = 0; shape < SHAPES; shape++) {
            app.shapes[shape].forced = NOBODY;
            for (int i = 0; i < 400; i++)
                call_and_check(&app, shape, i % 2);
            int usable, fastest = fastest_usable(&app.shapes[shape], &usable);
            const char *winner = kpick_winner(app.world->op, &shape);
            assert_string_equal(winner ? winner : "", usable ? app.world->impls[fastest].name : "");
        }
        rig_close(app.world);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_events_leave_the_machine_where_a_simple_model_says),
        cmocka_unit_test(random_use_runs_only_what_may_run_and_ends_with_the_fastest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
