/* A context on a fake clock, with one op whose impls cost whatever a test says. Single-threaded. */
#ifndef KPICK_TESTS_RIG_H
#define KPICK_TESTS_RIG_H

#include "support/testing.h"

enum { RIG_MAX_IMPLS = 256 };

typedef struct rig rig;
typedef struct fake_impl fake_impl;

struct fake_impl {
    rig *world;
    char name[16];
    double cost_ns;
    int code; /* what it returns; only with 0 does it do the work */
    /* Spends the run's time in place of cost_ns, through rig_work and rig_stall. */
    void (*behave)(fake_impl *self);
    int64_t multiple_of; /* if set, it supports only such shapes */
    bool has_limit;      /* it supports only shapes whose first integer is at most `limit` */
    int64_t limit;
    long runs;            /* before the current one */
    const int64_t *shape; /* of the current one */
    void *stream;         /* of the current one */
};

struct rig {
    kpick_context *context;
    kpick_op *op; /* named "op" */
    double now_ns;
    double stalled_ns;
    double tick_ns; /* if set, the clock moves in steps of this */
    double read_ns; /* what reading the clock costs */
    long clock_reads;
    long runs; /* of all impls, before the current one */
    uint64_t random;
    void *scenario; /* the test's own */
    size_t impl_count;
    fake_impl impls[RIG_MAX_IMPLS];
    int warnings;
    int log_lines;
    char log[8192]; /* the first lines */
};

typedef struct {
    uint64_t seed;
    bool no_evidence;
    size_t rank;
    uint32_t flags;
    kpick_log_level log_level;
    kpick_device *device;
    const char *force;
    const char *cache_path;
    void (*reset)(void *args, const int64_t *shape, void *world);
} rig_options;

/* Fills a zeroed rig, and gives the status of the first step that fails. */
kpick_status rig_try_open(rig *world, rig_options options);
kpick_status rig_try_add(rig *world, const char *name, double cost_ns, uint32_t flags,
                         kpick_arch arch);

/* Adds an impl that the test owns, and has filled in, to its rig's op. */
kpick_status rig_try_add_impl(fake_impl *added, uint32_t flags, kpick_arch arch);

/* These assert success. An impl adds 1 to its args, a long, unless they are NULL. */
rig *rig_open(rig_options options);
fake_impl *rig_add(rig *world, const char *name, double cost_ns);
fake_impl *rig_add_default(rig *world, const char *name, double cost_ns);
void rig_set_policy(rig *world, kpick_policy policy);
void rig_call(rig *world, long calls);

/* Calls a rank-0 op until it has a verdict, and gives the number of calls. */
long rig_decide(rig *world);

/* A copy of one impl's evidence for a rank-0 op, without its strings. */
kpick_impl_evidence rig_evidence(rig *world, const char *name);

/* The same of the decision. */
kpick_decision rig_decision(rig *world);

void rig_close(rig *world);

void rig_work(rig *world, double work_ns);

/* Time off the CPU, which the stall counter sees if the rig has one. */
void rig_stall(rig *world, double stall_ns);

#define assert_winner(world, name)                                                                 \
    do {                                                                                           \
        assert_non_null(kpick_winner((world)->op, NULL));                                          \
        assert_string_equal(kpick_winner((world)->op, NULL), name);                                \
    } while (0)

#define assert_decided(world, name, verdict)                                                       \
    do {                                                                                           \
        assert_winner(world, name);                                                                \
        assert_string_equal(kpick_verdict_name(kpick_verdict_of((world)->op, NULL)),               \
                            kpick_verdict_name(verdict));                                          \
    } while (0)

#endif
