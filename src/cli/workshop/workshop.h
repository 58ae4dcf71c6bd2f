/* The device, the context and the ops of one process: the bundled ones, or a plugin's. */
#ifndef KPICK_CLI_WORKSHOP_WORKSHOP_H
#define KPICK_CLI_WORKSHOP_WORKSHOP_H

#include <kpick/suite.h>

#include "cli/base/values.h"
#include "cli/workshop/worker_state.h"

typedef struct {
    const char *plugin; /* NULL: the bundled ops */
    const char *arch;
    const char *cache; /* NULL: nothing is stored */
    const char *tag;
    uint64_t threads;     /* of the bundled ops' threaded impls; 0: none */
    bool keeps_cpu_cases; /* beside a GPU's */
} workshop_request;

/* For the options that fill it. */
#define WORKSHOP_ARCH_HELP "cpu (default), vulkan, cuda, hip, auto, or a device such as cuda:1"
#define WORKSHOP_ARCH_CHOICES "cpu vulkan cuda hip auto"
#define WORKSHOP_PLUGIN_HELP "a library that exports kpick_plugin_init (default: the bundled ops)"

typedef kpick_status suite_filler(kpick_context *context, kpick_device *device, kpick_suite *suite);

typedef struct {
    kpick_device *device;
    kpick_context *context;
    kpick_suite *offered; /* the ops, with their usual cases */
} workshop;

/* Its handle, or NULL. It stays loaded, since it may have started threads or a driver. */
void *workshop_load_plugin(const char *name);

/* *out starts zeroed, and needs closing even after a failure, whose cause is kpick_last_error. */
exit_status workshop_open(const workshop_request *request, suite_filler *bundled,
                          worker_state *state, workshop *out);
void workshop_close(workshop *shop);

/* For the bundled ops on the CPU. KPICK_ERROR_ABSENT in a build without OpenMP. */
kpick_status workshop_add_threaded(const workshop *shop, uint32_t threads);

/* NULL if the suite has none of that name. */
kpick_op *op_named(const kpick_suite *suite, const char *name);

word_list op_names(const kpick_suite *suite);

#endif
