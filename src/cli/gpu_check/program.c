/* A whole program with varying shapes, from cold, against launching each one's best kernel bare. */
#include "cli/gpu_check/checks.h"
#include "support/random.h"

enum { IMPLS = 4, CALLS_TO_A_SHAPE = 32, ROUNDS = 3, LARGEST = 4096 };
enum { SHAPES = 400, SHAPES_IN_SOFTWARE = 4 };

static const double MOST_RATIO = 1.25;

/* Each is the best somewhere: dearer to start, and cheaper for each element. The best takes from 3
 * to about 50 units. */
static double units_of(size_t impl, int64_t size)
{
    static const double costs[IMPLS][2] = {{3, 0.08}, {6, 0.03}, {12, 0.015}, {24, 0.007}};
    return costs[impl][0] + costs[impl][1] * (double)size;
}

static size_t best_for(int64_t size)
{
    size_t best = 0;
    for (size_t i = 1; i < IMPLS; i++)
        best = units_of(i, size) < units_of(best, size) ? i : best;
    return best;
}

static int launch_impl(size_t impl, int64_t size, void *stream)
{
    spin_work work = spin_of_units(units_of(impl, size));
    return spin_launch(&work, stream);
}

static int run_impl(void *args, const kpick_launch *launch)
{
    (void)args;
    return launch_impl(*(const size_t *)launch->user, launch->shape[0], launch->stream);
}

typedef enum { BARE, FORCED, COLD, WAYS } way;

static double run_program(const application *app, way how)
{
    static size_t indexes[IMPLS] = {0, 1, 2, 3};
    kpick_op *op = NULL;
    must(kpick_op_create(
        bench.context,
        &(kpick_op_desc){sizeof(kpick_op_desc), "program", .rank = 1, .device = bench.device},
        &op));
    for (size_t i = 0; i < IMPLS; i++)
        add_impl(op, TEXT("%zu", i), run_impl, &indexes[i]);
    uint64_t random = 1, start_ns = monotonic_ns();
    /* A shape's calls are queued together and then waited for, as a request's would be. */
    for (int shapes = bench.info->is_software ? SHAPES_IN_SOFTWARE : SHAPES; shapes > 0; shapes--) {
        int64_t size = (int64_t)pow(LARGEST, sqrt(random_unit(&random)));
        void *stream = app->begin(false);
        if (how == FORCED)
            must(kpick_force(op, kpick_op_impl_name(op, best_for(size))));
        for (int i = 0; i < CALLS_TO_A_SHAPE; i++) {
            how == BARE ? must_drive("a bare launch", launch_impl(best_for(size), size, stream))
                        : must(kpick_call_on(op, &size, NULL, stream));
            app->barrier();
        }
        app->end();
        app->run();
    }
    double time_ns = (double)(monotonic_ns() - start_ns);
    kpick_op_destroy(op);
    return time_ns;
}

void check_program(void)
{
    bool is_software = bench.info->is_software;
    double ns[WAYS] = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
    bench_calibrate();
    const application *app = bench_application();
    worker_step("running the program");
    for (int i = 0; i < WAYS * (is_software ? 1 : ROUNDS); i++)
        ns[i % WAYS] = fmin(ns[i % WAYS], run_program(app, (way)(i % WAYS)));
    add_finding(is_software ? RESULT_SKIPPED : PASSED_IF(ns[COLD] <= MOST_RATIO * ns[BARE]),
                "from cold",
                FIGURES({"cold_ns", ns[COLD]}, {"oracle_ns", ns[FORCED]}, {"bare_ns", ns[BARE]}),
                "%s, or %.2f times an oracle's %s by bare launches; through kpick, %s%s",
                TIME(ns[COLD]), ns[COLD] / ns[BARE], TIME(ns[BARE]), TIME(ns[FORCED]),
                is_software ? "; too few shapes to judge, on a software device" : "");
}
