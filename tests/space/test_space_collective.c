/* A collective op's search, on threads that stand for ranks. */
#include <errno.h>
#include <pthread.h>

#include "space/kernel.h"

enum { RANKS = 3 };

static struct rank {
    kernel k;
    uint64_t offered[8];
    uint64_t digest; /* of the points that it ran, in order */
    kpick_status status;
} ranks[RANKS];

static pthread_barrier_t barrier;

static int agree(uint64_t *values, size_t count, void *user)
{
    memcpy(((struct rank *)user)->offered, values, count * sizeof *values);
    pthread_barrier_wait(&barrier);
    for (int other = 0; other < RANKS; other++)
        for (size_t i = 0; i < count; i++)
            values[i] = ranks[other].offered[i] > values[i] ? ranks[other].offered[i] : values[i];
    pthread_barrier_wait(&barrier);
    return 0;
}

static int fail_on_one_rank(kernel *self, const int64_t *point)
{
    return self == &ranks[1].k && point[2] == 2 ? ENOEXEC : 0;
}

static int slow_on_another(kernel *self, const int64_t *point, float *result)
{
    (void)result;
    struct rank *own = (struct rank *)self;
    for (int i = 0; i < 4; i++)
        own->digest = own->digest * 31 + (uint64_t)point[i];
    rig_work(self->world, own == &ranks[2] && point[3] == 0 ? 1e6 : 0);
    return 0;
}

static void *run_rank(void *user)
{
    struct rank *self = user;
    self->status = kpick_tune(self->k.world->op, (int64_t[]){5}, NULL);
    for (int i = 0; i < 800 && self->status == KPICK_OK; i++)
        self->status = kpick_call(self->k.world->op, (int64_t[]){5 + i % 2}, NULL);
    return NULL;
}

TEST(the_ranks_try_the_same_points_and_go_by_the_worst_of_them)
{
    pthread_t threads[RANKS];
    pthread_barrier_init(&barrier, NULL, RANKS);
    for (size_t r = 0; r < RANKS; r++) {
        rig *world = kernel_open(&ranks[r].k, (rig_options){.seed = r}, 80);
        ranks[r].k.on_prepare = fail_on_one_rank;
        ranks[r].k.on_run = slow_on_another;
        assert_ok(
            kpick_op_set_collective(world->op, &(kpick_agreement){sizeof(kpick_agreement), RANKS,
                                                                  agree, .user = &ranks[r]}));
    }
    for (size_t r = 0; r < RANKS; r++)
        assert_int_equal(pthread_create(&threads[r], NULL, run_rank, &ranks[r]), 0);
    for (size_t r = 0; r < RANKS; r++)
        pthread_join(threads[r], NULL);
    for (size_t r = 0; r < RANKS; r++) {
        assert_int_equal(ranks[r].status, KPICK_OK);
        assert_true(ranks[r].digest == ranks[0].digest && ranks[r].k.distinct == 80);
        assert_in_range(100 * kernel_regret(&ranks[r].k, 5), 104, 116);
        assert_int_equal(kpick_winning_point(ranks[r].k.world->op, (int64_t[]){5})[3], 1);
        rig_close(ranks[r].k.world);
        assert_int_equal(ranks[r].k.states, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ranks_try_the_same_points_and_go_by_the_worst_of_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
