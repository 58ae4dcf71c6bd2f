#include "dispatch/bucket.h"

#include <stdlib.h>

#include "support/sized.h"

typedef struct {
    bucket *found;
    UT_hash_handle hh;
} bucket_entry;

struct bucket_rule {
    kpick_buckets desc;
    int64_t steps[KPICK_MAX_RANK];
    bucket_entry *index; /* by the bucket's shape, under the op's lock */
    size_t records;
};

kpick_status kpick_op_set_buckets(kpick_op *op, const kpick_buckets *buckets)
{
    if (!op || !buckets)
        return error_null(__func__, op ? "buckets" : "op");
    kpick_buckets whole;
    kpick_status status = SIZED_READ(kpick_buckets, buckets, user, &whole);
    if (status == KPICK_OK)
        status = op_check_unused(op, "its buckets");
    if (status != KPICK_OK)
        return status;
    if (op->is_collective)
        return op_refuse_collective(op, "buckets");
    if (op->rank == 0 || !whole.steps == !whole.bucket_of)
        return error_set(KPICK_ERROR_INVALID,
                         "buckets for \"%s\" need a rank over 0, and either steps or bucket_of",
                         op->name);
    for (size_t i = 0; whole.steps && i < op->rank; i++)
        if (whole.steps[i] < KPICK_BUCKET_POWER_OF_TWO)
            return error_set(KPICK_ERROR_INVALID, "bucket step %zu of \"%s\" is negative", i,
                             op->name);

    if (!op->buckets)
        op->buckets = calloc(1, sizeof *op->buckets);
    if (!op->buckets)
        return error_no_memory("setting buckets");
    *op->buckets = (struct bucket_rule){.desc = whole};
    if (whole.steps)
        memcpy(op->buckets->steps, whole.steps, op->rank * sizeof *whole.steps);
    return KPICK_OK;
}

/* What is not positive stays exact, and what would overflow shares the last bucket. */
static int64_t round_up(int64_t value, int64_t step)
{
    if (value <= 1 && (value <= 0 || step <= 1))
        return value;
    if (step == KPICK_BUCKET_POWER_OF_TWO)
        return value > INT64_C(1) << 62 ? INT64_MAX
                                        : INT64_C(1) << (64 - __builtin_clzll((uint64_t)value - 1));
    if (step > 1 && value % step && __builtin_add_overflow(value - value % step, step, &value))
        return INT64_MAX;
    return value;
}

void bucket_round(const kpick_op *op, const int64_t *shape, int64_t *rounded)
{
    const struct bucket_rule *rule = op->buckets;
    for (size_t i = 0; i < op->rank; i++)
        rounded[i] = rule ? round_up(shape[i], rule->steps[i]) : shape[i];
    if (rule && rule->desc.bucket_of)
        rule->desc.bucket_of(shape, rounded, rule->desc.user);
}

double bucket_scale(const shape_record *record, const int64_t *shape)
{
    const kpick_op *op = record->op;
    double scale = 1;
    for (size_t i = 0; op->buckets && i < op->rank; i++)
        if (op->buckets->steps[i] && shape[i] > 0)
            scale *= (double)record->bucket->shape[i] / (double)shape[i];
    return scale;
}

static bucket *create_bucket(kpick_op *op, const int64_t *shape)
{
    bucket *made = calloc(1, sizeof *made + op->rank * sizeof *shape);
    if (!made)
        return NULL;
    for (size_t i = 0; i < op->rank; i++)
        made->shape[i] = shape[i];
    made->older = op->newest_bucket;
    op->newest_bucket = made;
    return made;
}

shape_record *bucket_of_one(kpick_op *op, const int64_t *shape)
{
    bucket *made = create_bucket(op, shape);
    return made ? record_create(op, made, shape) : NULL;
}

/* These two keep uthash's macros out of other functions. */

static bucket *look_up(const kpick_op *op, const int64_t *shape)
{
    bucket_entry *entry = NULL;
    HASH_FIND(hh, op->buckets->index, shape, (unsigned)(op->rank * sizeof *shape), entry);
    return entry ? entry->found : NULL;
}

static bucket *add_to_index(kpick_op *op, const int64_t *shape)
{
    bucket_entry *entry = calloc(1, sizeof *entry);
    bucket *made = entry ? create_bucket(op, shape) : NULL;
    if (made) {
        entry->found = made;
        HASH_ADD_KEYPTR(hh, op->buckets->index, made->shape, (unsigned)(op->rank * sizeof *shape),
                        entry);
        if (entry->hh.tbl)
            return made;
    }
    free(entry);
    return NULL;
}

typedef struct {
    const int64_t *shape;
    int64_t rounded[KPICK_MAX_RANK];
    uint32_t impl_count;
    uint32_t supporter_count;
    impl_set supporters;
} wanted_record;

static void find_supporters(const kpick_op *op, wanted_record *wanted)
{
    wanted->impl_count = op->impl_count;
    wanted->supporter_count = 0;
    wanted->supporters = (impl_set){0};
    for (const impl *each = op->impls; each && each->index < wanted->impl_count;
         each = each->next) {
        if (impl_supports(op, each, wanted->shape)) {
            impl_set_add(&wanted->supporters, each);
            wanted->supporter_count++;
        }
    }
}

static bool is_wanted(const shape_record *record, const wanted_record *wanted)
{
    for (const candidate *each = record->candidates; each; each = each->next)
        if (!impl_set_has(&wanted->supporters, each->impl))
            return false;
    return record->candidate_count == wanted->supporter_count;
}

/* Among `first` and its older siblings. Leaves *out NULL if none is the one. */
static kpick_status search(shape_record *first, const wanted_record *wanted, shape_record **out)
{
    for (shape_record *each = first; each && !*out; each = each->older) {
        kpick_status status = record_lock(each);
        if (status != KPICK_OK)
            return status;
        if (each->impls_seen == wanted->impl_count && is_wanted(each, wanted))
            *out = each;
        pthread_mutex_unlock(each->op->lock);
    }
    return KPICK_OK;
}

kpick_status bucket_find_record(kpick_op *op, const int64_t *shape, bool past_limit,
                                shape_record **out, uint32_t *impls_seen)
{
    struct bucket_rule *rule = op->buckets;
    wanted_record wanted = {.shape = shape};
    bucket_round(op, shape, wanted.rounded);

    *out = NULL;
    for (shape_record *searched = NULL;;) {
        find_supporters(op, &wanted);
        *impls_seen = wanted.impl_count;
        kpick_status status = search(searched, &wanted, out);
        if (status != KPICK_OK || *out)
            return status;

        pthread_mutex_lock(op->lock);
        bucket *home = look_up(op, wanted.rounded);
        shape_record *newest = home ? home->records : NULL;
        bool is_absent = newest == searched && op->impl_count == wanted.impl_count;
        bool has_room = past_limit || rule->records < op_max_shapes(op);
        if (is_absent && has_room) {
            home = home ? home : add_to_index(op, wanted.rounded);
            *out = home ? record_create(op, home, shape) : NULL;
            rule->records += *out != NULL;
        }
        pthread_mutex_unlock(op->lock);
        if (is_absent)
            return *out || !has_room ? KPICK_OK : error_no_memory("meeting a new bucket");
        searched = newest;
    }
}

kpick_status bucket_known_record(kpick_op *op, const int64_t *shape, shape_record **out)
{
    *out = NULL;
    if (!op->buckets)
        return KPICK_OK;
    wanted_record wanted = {.shape = shape};
    bucket_round(op, shape, wanted.rounded);
    pthread_mutex_lock(op->lock);
    bucket *home = look_up(op, wanted.rounded);
    pthread_mutex_unlock(op->lock);

    kpick_status status = KPICK_OK;
    while (home && status == KPICK_OK && !*out && wanted.impl_count != op->impl_count) {
        find_supporters(op, &wanted);
        status = search(home->records, &wanted, out);
    }
    return status;
}

static void destroy_index(struct bucket_rule *rule)
{
    bucket_entry *entry = rule->index;
    HASH_CLEAR(hh, rule->index);
    while (entry) {
        bucket_entry *next = entry->hh.next;
        free(entry);
        entry = next;
    }
}

void buckets_destroy(kpick_op *op)
{
    if (op->buckets)
        destroy_index(op->buckets);
    free(op->buckets);
    for (bucket *each = op->newest_bucket, *older; each; each = older) {
        older = each->older;
        for (shape_record *record = each->records, *next; record; record = next) {
            next = record->older;
            record_destroy(record);
        }
        free(each);
    }
}
