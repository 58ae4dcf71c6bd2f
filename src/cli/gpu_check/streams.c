/* A race on one stream collects trials that were left on another, which the application has since
 * begun to capture, or has destroyed. */
#include <string.h>

#include "cli/base/isolated.h"
#include "cli/gpu/spinner.h"
#include "cli/gpu_check/application.h"
#include "cli/gpu_check/checks.h"
#include "support/error.h"

enum { NON_BLOCKING = 1, CAPTURE_MODE_GLOBAL = 0, SLOW_ITERATIONS = 20000, MOST_CALLS = 2000 };

typedef struct {
    spinner spin;
    spin_work works[2];
    int (*create)(void **stream, unsigned flags);
    int (*destroy)(void *stream);
    int (*begin_capture)(void *stream, int mode);
    int (*end_capture)(void *stream, void **graph);
    int (*destroy_graph)(void *graph);
    int (*take_last_error)(void); /* HIP's */
} streams_check;

static kpick_status find_functions(streams_check *self, kpick_device *device)
{
    bool is_cuda = kpick_device_describe(device)->arch == KPICK_ARCH_CUDA;
#define FIND(member, cuda, hip)                                                                    \
    find_driver_function(device, is_cuda ? (cuda) : (hip), &self->member)
    kpick_status status = FIND(create, "cuStreamCreate", "hipStreamCreateWithFlags");
    status = status ? status : FIND(destroy, "cuStreamDestroy_v2", "hipStreamDestroy");
    status =
        status ? status : FIND(begin_capture, "cuStreamBeginCapture_v2", "hipStreamBeginCapture");
    status = status ? status : FIND(end_capture, "cuStreamEndCapture", "hipStreamEndCapture");
    status = status ? status : FIND(destroy_graph, "cuGraphDestroy", "hipGraphDestroy");
    return status || is_cuda
               ? status
               : find_driver_function(device, "hipGetLastError", &self->take_last_error);
}

/* Leaves trials out on a new stream. */
static kpick_status start_race(streams_check *self, kpick_context *context, kpick_op **op,
                               void **other)
{
    kpick_status status = spinner_make_op(&self->spin, context, "streams", NULL, op);
    for (size_t i = 0; status == KPICK_OK && i < 2; i++)
        status =
            kpick_op_add(*op, &(kpick_impl_desc){sizeof(kpick_impl_desc), i ? "fast" : "slow",
                                                 .run = spin_impl_run, .user = &self->works[i]});
    status =
        status ? status : driver_status("creating a stream", self->create(other, NON_BLOCKING));
    for (int calls = 0; status == KPICK_OK && calls < 3; calls++)
        status = kpick_call_on(*op, NULL, NULL, *other);
    return status;
}

static kpick_status finish_race(const streams_check *self, kpick_op *op)
{
    kpick_status status = KPICK_OK;
    for (int calls = 0; status == KPICK_OK && calls < MOST_CALLS && !kpick_winner(op, NULL);
         calls++) {
        status = kpick_call(op, NULL, NULL);
        status = status ? status : kpick_device_wait(self->spin.device, NULL, 0);
    }
    const char *winner = kpick_winner(op, NULL);
    return status || (winner && strcmp(winner, "fast") == 0)
               ? status
               : error_set(KPICK_ERROR_IMPL_FAILED, "the winner is %s", winner ? winner : "none");
}

static kpick_status race_beside(streams_check *self, kpick_context *context, bool captures,
                                finding_list *findings)
{
    const char *subject = captures ? "beside a capture" : "after a stream's end";
    kpick_op *op = NULL;
    void *other = NULL, *graph = NULL;
    isolated_step("racing %s", subject);
    kpick_status status = start_race(self, context, &op, &other);
    if (status == KPICK_OK)
        status = captures ? driver_status("beginning the capture",
                                          self->begin_capture(other, CAPTURE_MODE_GLOBAL))
                          : driver_status("destroying a stream", self->destroy(other));
    status = status ? status : finish_race(self, op);
    if (status == KPICK_OK && captures) {
        status = driver_status("ending the capture", self->end_capture(other, &graph));
        status = status ? status : driver_status("destroying it", self->destroy_graph(graph));
        status = status ? status : driver_status("destroying a stream", self->destroy(other));
    }
    if (status == KPICK_OK)
        finding_add(findings, RESULT_PASSED, subject, "the race ended, and picked the fast impl");
    kpick_op_destroy(op);
    return status;
}

kpick_status check_streams(kpick_device *device, kpick_context *context, finding_list *findings)
{
    streams_check self = {0};
    application app = {0};
    isolated_step("loading the spin kernel");
    kpick_status status = spinner_open(&self.spin, device, 0);
    self.works[0] = spin_in_launches(&self.spin, SLOW_ITERATIONS);
    self.works[1] = spin_in_launches(&self.spin, 1);
    status = status ? status : application_open(&app, device);
    status = status ? status : find_functions(&self, device);
    status = status ? status : race_beside(&self, context, true, findings);
    status = status ? status : race_beside(&self, context, false, findings);
    if (status == KPICK_OK && self.take_last_error) {
        int code = self.take_last_error();
        finding_add(findings, code ? RESULT_FAILED : RESULT_PASSED, "hipGetLastError",
                    "gives %d after loading a kernel and racing", code);
    }
    application_close(&app);
    spinner_close(&self.spin);
    return status;
}
