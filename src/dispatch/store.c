#include "dispatch/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "dispatch/points.h"
#include "dispatch/shape.h"
#include "support/text.h"

typedef struct {
    char device[2 * KPICK_MAX_NAME + 32];
    char clock[96];
    char build[20];
} key_text;

/* The host counts wherever its time is in the samples. */
static cache_decision key_for(const kpick_op *op, const int64_t *shape, timing method,
                              key_text *text)
{
    if (op->device)
        snprintf(text->device, sizeof text->device, "%s: %s%s%s",
                 kpick_arch_name(op->device->info.arch), op->device->info.identity,
                 method.clock == TIMED_BY_EVENTS ? "" : "; host: ",
                 method.clock == TIMED_BY_EVENTS ? "" : op->context->cpu);
    snprintf(text->clock, sizeof text->clock, "%s%s", timing_clock_name(method),
             method.flushes ? ", caches flushed" : "");
    if (op->is_collective)
        snprintf(text->clock + strlen(text->clock), sizeof text->clock / 2,
                 ", slowest of %" PRIu64 " ranks", op->agreement.ranks);
    return (cache_decision){
        .op = op->name,
        .shape = shape,
        .rank = op->rank,
        .device = op->device ? text->device : op->context->cpu,
        .clock = text->clock,
        .tag = op->context->cache_tag,
        .is_bucket = op->buckets != NULL,
        .check = op->check ? op->check->cache_key : NULL,
    };
}

static cache_impl named(const impl *which)
{
    return (cache_impl){.name = which->desc.name, .version = which->desc.version};
}

/* ---- Decisions ----------------------------------------------------------------------------- */

static void name_build(const candidate *first, const candidate *more, cache_decision *key,
                       key_text *text)
{
    build_id sum = {0};
    for (int list = 0; list < 2; list++)
        for (const candidate *each = list ? more : first; each; each = each->next)
            if (!each->is_retired)
                sum = (build_id){sum.object + each->impl->code.object,
                                 sum.build + each->impl->code.build};
    snprintf(text->build, sizeof text->build, "%08" PRIx32 "-%08" PRIx32, sum.object, sum.build);
    key->build = text->build;
}

void store_refresh(const kpick_op *op)
{
    kpick_context *context = op->context;
    if (context->cache && !context->frozen && !op->is_collective && cache_refresh(context->cache))
        context->news++;
}

/* Only a check can reject an impl or clear it, and only for that shape and build. A failure with no
 * reason is no lasting one. */
static bool settle_standings(const kpick_op *op, cache_decision *found)
{
    bool has_winner = false;
    for (cache_impl *each = found->impls; each < found->impls + found->impl_count; each++) {
        const impl *which = op_impl_named(op, each->name);
        bool is_cleared = found->was_checked && each->state != KPICK_STATE_UNCHECKED &&
                          !op->buckets && !found->change &&
                          !cache_is_rebuilt(found->stored_build, which->wrong_in_build);
        if ((each->state == KPICK_STATE_REJECTED && !found->was_checked) ||
            (each->state == KPICK_STATE_UNCHECKED && !op->check) ||
            (each->state == KPICK_STATE_FAILED && !each->why))
            each->state = KPICK_STATE_UNTRIED;
        if (!is_cleared && which->is_known_wrong)
            each->state = KPICK_STATE_REJECTED;
        has_winner |= each->state == KPICK_STATE_WINNER;
        found->is_partial |=
            (each->state == KPICK_STATE_UNTRIED || each->state == KPICK_STATE_UNCHECKED) &&
            each->estimate_ns == 0;
    }
    return has_winner;
}

static bool find_decision(const kpick_op *op, cache_decision *key, bool may_be_provisional)
{
    kpick_context *context = op->context;
    if (!cache_find(context->cache, key) && !cache_find_kin(context->cache, key))
        return false;
    /* The ranks of a collective op take only what all of them can agree is final. */
    bool has_winner = settle_standings(op, key);
    if (key->verdict == KPICK_PROVISIONAL || key->change || key->is_partial)
        if (!may_be_provisional || op->is_collective)
            return false;
    if (key->change && !atomic_exchange(&context->has_told_change, true))
        log_message(&context->log, KPICK_LOG_WARNING,
                    "%s: %s, so cached decisions are only starting guesses", op->name, key->change);
    return has_winner;
}

bool store_find(const shape_record *record, uint32_t count, const candidate *newcomers,
                timing method, bool may_be_provisional, cache_decision *out)
{
    const kpick_op *op = record->op;
    cache *store = op->context->cache;
    size_t total = count;
    for (const candidate *each = newcomers; store && each; each = each->next)
        total++;
    if (!store || total < 2 ||
        !(log_wants(&op->context->log, KPICK_LOG_DEBUG) || store_may_have(op, record->shape)))
        return true;
    key_text text;
    cache_decision key = key_for(op, record->shape, method, &text);
    key.impls = calloc(total, sizeof *key.impls);
    if (!key.impls)
        return false;
    for (const candidate *each = record->candidates; each && each->position < count;
         each = each->next)
        if (!each->is_retired)
            key.impls[key.impl_count++] = named(each->impl);
    for (const candidate *each = newcomers; each; each = each->next)
        key.impls[key.impl_count++] = named(each->impl);
    name_build(count ? record->candidates : NULL, newcomers, &key, &text);
    bool found = key.impl_count > 0 && find_decision(op, &key, may_be_provisional);
    *out = (cache_decision){.impls = key.impls,
                            .impl_count = key.impl_count,
                            .verdict = found ? key.verdict : KPICK_UNDECIDED,
                            .was_checked = key.was_checked,
                            .change = key.change,
                            .is_partial = key.is_partial};
    return true;
}

void store_free(cache_decision *found)
{
    for (size_t i = 0; found->impls && i < found->impl_count; i++)
        free(found->impls[i].why);
    free(found->impls);
}

/* Without a decision, only who is out and who has passed is worth keeping. */
static void describe_outcome(const shape_record *record, const candidate *winner,
                             cache_decision *out)
{
    for (const candidate *each = record->candidates; each; each = each->next) {
        if (each->is_retired)
            continue;
        cache_impl *row = &out->impls[out->impl_count++];
        *row = named(each->impl);
        /* Another process may not meet the same trouble. */
        bool is_known = candidate_is_out_for_good(each) ||
                        (record->measured.winner && each->state != KPICK_STATE_FAILED);
        row->state = each == winner       ? KPICK_STATE_WINNER
                     : is_known           ? each->state
                     : each->is_unchecked ? KPICK_STATE_UNCHECKED
                                          : KPICK_STATE_UNTRIED;
        for (const candidate *other = record->candidates; each != winner && other;
             other = other->next)
            row->place += other == winner || other->preference < each->preference;
        if (!is_known)
            continue;
        row->why = each->why ? strdup(each->why) : NULL;
        row->samples = each->report.samples;
        row->estimate_ns = row->samples || each->report.estimate_ns > 0
                               ? each->report.estimate_ns
                               : (double)each->predicted_ns;
    }
}

/* The one that an entry would have first; NULL if there is nothing to store. */
static const candidate *winner_to_store(const shape_record *record)
{
    const shape_decision *made = &record->measured;
    if (made->winner)
        return record->op->is_collective && !record_is_final(record) ? NULL : made->winner;
    const candidate *each = record->op->is_collective ? NULL : record->candidates;
    while (each && (each->is_retired || !candidate_is_out_for_good(each)))
        each = each->next;
    return each ? shape_fallback(record) : NULL;
}

void store_decision(shape_record *record)
{
    const kpick_op *op = record->op;
    if (!op->context->cache)
        return;
    key_text text;
    pthread_mutex_lock(op->lock);
    cache_decision made = key_for(op, record->shape, record->method, &text);
    made.verdict = record->measured.winner ? record->measured.verdict : KPICK_PROVISIONAL;
    name_build(record->candidates, NULL, &made, &text);
    const candidate *winner = winner_to_store(record);
    made.impls = winner ? calloc(record->candidate_count, sizeof *made.impls) : NULL;
    if (made.impls)
        describe_outcome(record, winner, &made);
    pthread_mutex_unlock(op->lock);

    if (made.impls)
        cache_put(op->context->cache, &made);
    else if (winner)
        log_message(&op->context->log, KPICK_LOG_WARNING, "%s %s: no memory to cache the decision",
                    RECORD_LABEL(record));
    store_free(&made);
}

/* ---- Models -------------------------------------------------------------------------------- */

timing store_timing(const kpick_op *op)
{
    bool has_host_impl = false;
    for (const impl *each = op->impls; each; each = each->next)
        has_host_impl |= each->desc.arch == KPICK_ARCH_CPU;
    return timing_for(op, &op->policy, has_host_impl);
}

/* With every impl of the op, or with none for lack of memory. Needs the op's lock. */
static cache_decision model_key(const kpick_op *op, key_text *text)
{
    cache_decision key = key_for(op, NULL, store_timing(op), text);
    key.impls = calloc(op->impl_count + 1, sizeof *key.impls);
    for (const impl *each = op->impls; key.impls && each; each = each->next)
        key.impls[key.impl_count++] = named(each);
    return key;
}

typedef struct {
    const kpick_op *op;
    learner learned;
} reading;

/* The impl of a row, or the space of a point, if the version is still that. */
static const impl *modelled_as(const kpick_op *op, const cache_impl *row)
{
    const impl *found = NULL;
    for (const impl *each = op->impls; each; each = each->next) {
        size_t length = strlen(each->desc.name);
        if (strncmp(each->desc.name, row->name, length) == 0 &&
            row->name[length] == (each->space && !found ? '/' : '\0'))
            found = each;
    }
    return found && strcmp(found->desc.version, row->version) == 0 ? found : NULL;
}

/* A decision teaches only if it would hold: its impls are those that support its shape now. A
 * bucket's shape may be one that no call has, so it is not asked about. */
static void learn_decision(const cache_decision *found, void *user)
{
    reading *read = user;
    const kpick_op *op = read->op;
    const cache_impl *end = found->impls + found->impl_count;
    ptrdiff_t unmatched = 0;
    for (const impl *each = op->impls; !op->buckets && each; each = each->next)
        unmatched += impl_supports(op, each, found->shape);
    for (const cache_impl *row = found->impls; row < end; row++) {
        const impl *which = modelled_as(op, row);
        if (!which)
            return;
        unmatched -= !op->buckets && !which->space;
    }
    for (const cache_impl *row = found->impls; unmatched == 0 && row < end; row++) {
        const impl *which = modelled_as(op, row);
        bool is_known = row->samples > 0 && row->state != KPICK_STATE_FAILED;
        for (const cache_impl *other = found->impls; which->space && other < end; other++)
            is_known &= other->place >= row->place || modelled_as(op, other) != which;
        if (is_known)
            learner_add(&read->learned,
                        (model_point){found->shape, which->index, row->estimate_ns, 0});
    }
}

static void read_model(cache *store, const cache_decision *key, reading *read)
{
    cache_model stored;
    if (cache_find_model(store, key, &stored)) {
        learner_restore(&read->learned, stored.settings, stored.setting_count, stored.cost_count);
        for (const cache_cost *each = stored.costs; each < stored.costs + stored.cost_count; each++)
            learner_add(&read->learned,
                        (model_point){each->shape, each->impl, each->cost_ns, each->noise});
        free(stored.costs);
        free(stored.settings);
    }
    cache_visit_decisions(store, key, 1 + MODEL_MAX_POINTS / key->impl_count, learn_decision, read);
}

void store_read_model(kpick_op *op)
{
    if (op->model_stamp == store_stamp(op, op->context->imports))
        return;
    cache *store = op->rank ? op->context->cache : NULL;
    key_text text;
    pthread_mutex_lock(op->lock);
    uint64_t stamp = store_stamp(op, op->context->imports);
    cache_decision key = store ? model_key(op, &text) : (cache_decision){0};
    pthread_mutex_unlock(op->lock);

    reading read = {op, {.rank = op->rank}};
    if (key.impl_count > 0)
        read_model(store, &key, &read);
    free(key.impls);

    /* A frozen op's model must follow from the cache alone. */
    pthread_mutex_lock(op->lock);
    if (op->context->frozen || learner_points(&read.learned) > learner_points(&op->model)) {
        learner_adopt(&op->model, &read.learned);
        op->lessons_stored = op->model.lessons;
    }
    op->model_stamp = stamp;
    pthread_mutex_unlock(op->lock);
    learner_reset(&read.learned);
}

static void note_rejections(const cache_decision *found, void *user)
{
    kpick_op *op = user;
    pthread_mutex_lock(op->lock);
    for (const cache_impl *row = found->impls;
         *found->check && row < found->impls + found->impl_count; row++) {
        impl *which = row->state == KPICK_STATE_REJECTED ? points_find_named(op, row->name) : NULL;
        if (which && strcmp(which->desc.version, row->version) == 0) {
            which->wrong_in_build = cache_build_bits(found);
            which->is_known_wrong = true;
        }
    }
    pthread_mutex_unlock(op->lock);
}

void store_read_rejections(kpick_op *op)
{
    uint64_t stamp = store_stamp(op, op->context->news);
    if (op->rejections_stamp == stamp)
        return;
    key_text text;
    if (op->context->cache && !op->check) {
        cache_decision key =
            key_for(op, NULL, (timing){op->device ? TIMED_BY_EVENTS : TIMED_ON_HOST, false}, &text);
        cache_visit_rejections(op->context->cache, &key, note_rejections, op);
    }
    op->rejections_stamp = stamp;
}

/* Needs the op's lock. */
static void copy_model(const model *costs, size_t rank, cache_model *out)
{
    out->setting_count = model_get_settings(costs, out->settings);
    out->costs = calloc(model_point_count(costs), sizeof *out->costs);
    for (; out->costs && out->cost_count < model_point_count(costs); out->cost_count++) {
        model_point known = model_point_at(costs, out->cost_count);
        cache_cost *copy = &out->costs[out->cost_count];
        *copy = (cache_cost){.impl = known.impl, .cost_ns = known.cost_ns, .noise = known.noise};
        memcpy(copy->shape, known.shape, rank * sizeof *known.shape);
    }
}

/* One shape is no model, and the decisions say all that there is of theirs. */
static bool says_more(const kpick_op *op, const cache_model *learned)
{
    bool has_two = false, has_undecided = false;
    for (size_t i = 0; i < learned->cost_count; i++) {
        const int64_t *shape = learned->costs[i].shape;
        has_two |= memcmp(shape, learned->costs->shape, op->rank * sizeof *shape) != 0;
        has_undecided |= !store_may_have(op, shape);
    }
    return has_two && has_undecided;
}

void store_model(kpick_op *op, bool by_any)
{
    enum { FEWEST_LESSONS = 32 };
    if (!op->context->cache)
        return;
    key_text text;
    cache_decision key = {0};
    double settings[MODEL_MAX_SETTINGS];
    cache_model learned = {.settings = settings};
    pthread_mutex_lock(op->lock);
    uint64_t stored = op->lessons_stored;
    if (op->model.costs &&
        op->model.lessons > stored + (by_any ? 0 : stored / 2 + FEWEST_LESSONS)) {
        op->lessons_stored = op->model.lessons;
        key = model_key(op, &text);
        copy_model(op->model.costs, op->rank, &learned);
    }
    pthread_mutex_unlock(op->lock);
    if (key.impls && says_more(op, &learned))
        cache_put_model(op->context->cache, &key, &learned);
    free(key.impls);
    free(learned.costs);
}

/* ---- Searches ------------------------------------------------------------------------------ */

/* What was checked is in each point's outcome, so every program shares a search. */
static cache_decision search_key(const kpick_op *op, const int64_t *shape, timing method,
                                 cache_impl *space, key_text *text)
{
    cache_decision key = key_for(op, shape, method, text);
    key.check = NULL;
    key.impls = space;
    key.impl_count = 1;
    return key;
}

void store_search(const kpick_op *op, const impl *space, timing method, const int64_t *shape,
                  const search_log *log)
{
    key_text text;
    cache_impl row = named(space);
    if (!op->context->cache)
        return;
    cache_decision key = search_key(op, shape, method, &row, &text);
    cache_put_search(op->context->cache, &key, log, space->space->parameters);
}

void store_visit_searches(const kpick_op *op, const impl *space, timing method,
                          search_visitor *visit, void *user)
{
    key_text text;
    cache_impl row = named(space);
    if (!op->context->cache)
        return;
    cache_decision key = search_key(op, NULL, method, &row, &text);
    cache_visit_searches(op->context->cache, &key, visit, user);
}
