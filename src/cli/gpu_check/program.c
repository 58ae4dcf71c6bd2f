/* A whole program with varying shapes, from cold, against launching each shape's best kernel bare.
 */
#include <math.h>

#include "cli/base/isolated.h"
#include "cli/gpu_check/application.h"
#include "cli/gpu_check/checks.h"
#include "cli/gpu_check/micro.h"
#include "support/monotonic.h"
#include "support/random.h"
#include "support/text.h"

enum { IMPLS = 4, CALLS_TO_A_SHAPE = 32, ROUNDS = 3, LARGEST = 4096 };
enum { SHAPES = 400, SHAPES_IN_SOFTWARE = 4 };

static const double MOST_RATIO = 1.25;

typedef struct {
    micro_kernels kernels;
    application app;
    int shapes;
} program;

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

static int launch_impl(const program *self, size_t impl, int64_t size, void *stream)
{
    spin_work work = micro_work(&self->kernels, units_of(impl, size));
    return spin_launch(&work, stream);
}

static int run_impl(void *args, const kpick_launch *launch)
{
    return launch_impl(args, *(const size_t *)launch->user, launch->shape[0], launch->stream);
}

typedef enum { ORACLE, FORCED_ORACLE, FROM_COLD, WAYS } way;

static kpick_status make_op(const program *self, kpick_context *context, const char *name,
                            kpick_op **op)
{
    static const char *const names[IMPLS] = {"a", "b", "c", "d"};
    static size_t indexes[IMPLS] = {0, 1, 2, 3};
    const kpick_op_desc desc = {sizeof desc, name, .rank = 1, .device = self->kernels.spin.device};
    kpick_status status = kpick_op_create(context, &desc, op);
    for (size_t i = 0; status == KPICK_OK && i < IMPLS; i++)
        status = kpick_op_add(*op, &(kpick_impl_desc){sizeof(kpick_impl_desc), names[i],
                                                      .run = run_impl, .user = &indexes[i]});
    return status;
}

/* A shape's calls are queued together and then waited for, as a request's would be. */
static kpick_status serve_shape(program *self, kpick_op *op, way how, int64_t size)
{
    const application_table *table = self->app.table;
    void *stream = NULL;
    kpick_status status = table->begin(self->app.state, false, &stream);
    if (status == KPICK_OK && how == FORCED_ORACLE)
        status = kpick_force(op, kpick_op_impl_name(op, best_for(size)));
    for (int i = 0; status == KPICK_OK && i < CALLS_TO_A_SHAPE; i++) {
        status = how == ORACLE ? driver_status("a bare launch",
                                               launch_impl(self, best_for(size), size, stream))
                               : kpick_call_on(op, &size, self, stream);
        if (table->barrier)
            table->barrier(self->app.state);
    }
    status = status ? status : table->end(self->app.state);
    return status ? status : table->run(self->app.state);
}

/* Keeps the least time. */
static kpick_status run_program(program *self, kpick_context *context, way how, double *least_ns)
{
    kpick_op *op = NULL;
    kpick_status status = make_op(self, context, "program", &op);
    uint64_t random = 1, start_ns = monotonic_ns();
    for (int i = 0; status == KPICK_OK && i < self->shapes; i++)
        status = serve_shape(self, op, how, (int64_t)pow(LARGEST, sqrt(random_unit(&random))));
    *least_ns = fmin(*least_ns, (double)(monotonic_ns() - start_ns));
    kpick_op_destroy(op);
    return status;
}

kpick_status check_program(kpick_device *device, kpick_context *context, finding_list *findings)
{
    bool is_software = kpick_device_describe(device)->is_software;
    program self = {.shapes = is_software ? SHAPES_IN_SOFTWARE : SHAPES};
    double times_ns[WAYS] = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
    kpick_status status = micro_open(&self.kernels, device);
    status = status ? status : application_open(&self.app, device);
    isolated_step("running the program");
    for (int i = 0; status == KPICK_OK && i < WAYS * (is_software ? 1 : ROUNDS); i++)
        status = run_program(&self, context, (way)(i % WAYS), &times_ns[i % WAYS]);
    if (status == KPICK_OK) {
        double ratio = times_ns[FROM_COLD] / times_ns[ORACLE];
        finding *item = finding_add(
            findings,
            is_software           ? RESULT_SKIPPED
            : ratio <= MOST_RATIO ? RESULT_PASSED
                                  : RESULT_FAILED,
            "from cold", "%s, or %.2f times an oracle's %s by bare launches; through kpick, %s%s",
            duration_text(times_ns[FROM_COLD]).text, ratio, duration_text(times_ns[ORACLE]).text,
            duration_text(times_ns[FORCED_ORACLE]).text,
            is_software ? "; too few shapes to judge, on a software device" : "");
        finding_add_figure(item, "cold_ns", times_ns[FROM_COLD]);
        finding_add_figure(item, "oracle_ns", times_ns[FORCED_ORACLE]);
        finding_add_figure(item, "bare_ns", times_ns[ORACLE]);
    }
    application_close(&self.app);
    spinner_close(&self.kernels.spin);
    return status;
}
