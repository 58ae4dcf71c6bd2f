#include "dispatch/index.h"

#include <stdlib.h>
#include <utlist.h>

#include "dispatch/binding.h"
#include "dispatch/lineup.h"
#include "support/lock.h"

enum {
    MOST_RECENT = 8192,
    FEWEST_RECENT = 16,
    MOST_RECENT_CANDIDATES = 1 << 16,
    TALLY_BITS = 16,
    MOST_REPRIEVES = 32,
};

static uint64_t hash_of(const kpick_op *op, const int64_t *shape)
{
    uint64_t hash = shape_hash(shape, op->rank);
    return (hash ^ hash >> 32) * 0xD1B54A32D192ED03;
}

static shape_record **chain_for(const kpick_op *op, const int64_t *rounded)
{
    return &op->records.chains[(hash_of(op, rounded) >> 32) & (op->records.chain_count - 1)];
}

shape_record *index_search(const kpick_op *op, const int64_t *rounded, const shape_record *after)
{
    if (!op->records.chains)
        return NULL;
    shape_record *each = after ? after->next_in_chain : *chain_for(op, rounded);
    while (each && op->rank && memcmp(each->shape, rounded, op->rank * sizeof *rounded) != 0)
        each = each->next_in_chain;
    return each;
}

shape_record *record_create(kpick_op *op, const int64_t *rounded, const int64_t *example)
{
    size_t offset = op->buckets ? op->rank : 0;
    shape_record *record = calloc(1, sizeof *record + (offset + op->rank) * sizeof *example);
    if (!record)
        return NULL;
    for (size_t i = 0; i < op->rank; i++) {
        record->shape[i] = rounded[i];
        record->shape[offset + i] = example[i];
    }
    record->op = op;
    record->example = op->rank ? record->shape + offset : NULL;
    atomic_init(&record->holds, 1);
    atomic_init(&record->stale, true);
    record->fork_generation = fork_generation();
    return record;
}

static void release_state(const candidate *who)
{
    kpick_device *device = who->record->op->device;
    uintptr_t saved = 0;
    bool entered = device && device_enter(device, &saved) == KPICK_OK;
    who->impl->desc.release(who->prepared, who->impl->desc.user);
    if (entered)
        device_leave(device, saved);
}

void record_let_go(shape_record *record)
{
    if (!record || atomic_fetch_sub(&record->holds, 1) != 1)
        return;
    for (candidate *each = record->candidates, *next; each; each = next) {
        next = each->next;
        if (each->impl->desc.release && candidate_is_prepared(each))
            release_state(each);
        free(each->why);
        free(each);
    }
    for (attachment *each = record->attachments, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    lineup_destroy(record->live);
    free(record->story);
    free(record->watched);
    free(record->prospects.prospects);
    free(record);
}

static void chain(shape_record *record)
{
    shape_record **first = chain_for(record->op, record->shape);
    record->next_in_chain = *first;
    *first = record;
}

static bool grow_chains(record_index *records)
{
    size_t count = records->chain_count ? 4 * records->chain_count : 4;
    shape_record **chains = calloc(count, sizeof *chains);
    if (!chains)
        return false;
    free(records->chains);
    records->chains = chains;
    records->chain_count = count;
    for (shape_record *each = records->kept; each; each = each->next)
        if (each->is_indexed)
            chain(each);
    for (shape_record *each = records->recent; each; each = each->next)
        chain(each);
    return true;
}

/* These two keep utlist's macros out of other functions. */

static void join_recent(record_index *records, shape_record *record)
{
    DL_APPEND(records->recent, record);
    records->recent_count++;
}

static void leave_recent(record_index *records, shape_record *record)
{
    DL_DELETE(records->recent, record);
    records->recent_count--;
}

bool index_add(shape_record *record)
{
    record_index *records = &record->op->records;
    if (2 * (records->kept_count + records->recent_count) >= records->chain_count &&
        !grow_chains(records))
        return false;
    record->holds++;
    record->is_indexed = true;
    chain(record);
    join_recent(records, record);
    return true;
}

void index_note_use(shape_record *record)
{
    if (!record->is_indexed || record->is_kept)
        return;
    record->reprieves = 0;
    leave_recent(&record->op->records, record);
    join_recent(&record->op->records, record);
}

shape_record *index_evict(kpick_op *op, bool any)
{
    record_index *records = &op->records;
    size_t count = records->recent_count;
    bool is_over = count > MOST_RECENT ||
                   (count > FEWEST_RECENT && count * op->impl_count > MOST_RECENT_CANDIDATES);
    for (int passed = 0; is_over && !any && passed < MOST_REPRIEVES; passed++) {
        shape_record *first = records->recent;
        if (!first->is_exception || first->reprieves++ >= MOST_REPRIEVES)
            break;
        leave_recent(records, first);
        join_recent(records, first);
    }
    shape_record *oldest = any || is_over ? records->recent : NULL;
    if (!oldest)
        return NULL;
    leave_recent(records, oldest);
    oldest->is_indexed = false;
    shape_record **link = chain_for(op, oldest->shape);
    while (*link != oldest)
        link = &(*link)->next_in_chain;
    *link = oldest->next_in_chain;
    index_set_tally(op, oldest->shape, oldest->prospects.calls);
    return oldest;
}

bool index_keep(shape_record *record, size_t limit)
{
    record_index *records = &record->op->records;
    if (record->is_kept || records->kept_count >= limit ||
        (!record->is_indexed && limit != SIZE_MAX))
        return record->is_kept;
    if (record->is_indexed)
        leave_recent(records, record);
    else
        record->holds++;
    record->next = records->kept;
    records->kept = record;
    records->kept_count++;
    record->is_kept = true;
    return true;
}

/* A tally is 16 bits of the hash, then the count. A collision only changes when a shape races. */

uint32_t index_tally(const kpick_op *op, const int64_t *rounded)
{
    uint64_t hash = hash_of(op, rounded);
    uint32_t tally = op->records.tallies ? op->records.tallies[hash >> (64 - TALLY_BITS)] : 0;
    return tally >> 16 == (uint16_t)(hash >> 32) ? (uint16_t)tally : 0;
}

void index_set_tally(kpick_op *op, const int64_t *rounded, uint32_t calls)
{
    record_index *records = &op->records;
    if (!records->tallies)
        records->tallies = calloc((size_t)1 << TALLY_BITS, sizeof *records->tallies);
    uint64_t hash = hash_of(op, rounded);
    if (records->tallies)
        records->tallies[hash >> (64 - TALLY_BITS)] =
            (uint32_t)(hash >> 32) << 16 | (calls < UINT16_MAX ? calls : UINT16_MAX);
}

bool index_list(kpick_op *op, const int64_t *shape, size_t limit)
{
    plan_table *met = &op->records.met;
    if (met->count >= limit || table_find(met, shape, op->rank))
        return false;
    kpick_plan *entry = table_allocate(met, sizeof *entry + op->rank * sizeof *shape +
                                                (op->context->shape_log ? sizeof(shape_tally) : 0));
    for (size_t i = 0; entry && i < op->rank; i++)
        entry->shape[i] = shape[i];
    return entry && table_insert(met, entry, op->rank);
}

void index_destroy(kpick_op *op)
{
    for (shape_record *each = op->records.recent, *next; each; each = next) {
        next = each->next;
        record_let_go(each);
    }
    for (shape_record *each = op->records.kept, *next; each; each = next) {
        next = each->next;
        record_let_go(each);
    }
    free(op->records.chains);
    free(op->records.tallies);
    table_free(&op->records.met);
}
