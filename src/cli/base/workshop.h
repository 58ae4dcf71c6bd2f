/* Devices, and the ops on them: the bundled ones, or a plugin's. */
#ifndef KPICK_CLI_WORKSHOP_H
#define KPICK_CLI_WORKSHOP_H

#include "cli/base/worker.h"

/* ---- workshop.c, for a worker ---- */

typedef struct {
    const char *plugin; /* NULL: the bundled ops */
    const char *arch;
    const char *cache; /* NULL: nothing is stored */
    const char *tag;
    uint64_t threads;     /* of the bundled ops' threaded impls; 0: none */
    bool keeps_cpu_cases; /* beside a GPU's */
} workshop_request;

#define ARCH_OPTION(field)                                                                         \
    {                                                                                              \
        "--arch", "ARCH", "cpu (default), vulkan, cuda, hip, auto, or a device such as cuda:1",    \
            field, read_text, .choices = "cpu vulkan cuda hip auto"                                \
    }
#define PLUGIN_OPTION(field)                                                                       \
    {                                                                                              \
        "--plugin", "FILE", "a library that exports kpick_plugin_init (default: the bundled ops)", \
            field, .read = read_input_path                                                         \
    }

typedef kpick_status suite_filler(kpick_context *context, kpick_device *device, kpick_suite *suite);

typedef struct {
    kpick_device *device;
    kpick_context *context;
    kpick_suite *offered; /* the ops, with their usual cases */
} workshop;

/* Its handle. It stays loaded, since it may have started threads or a driver. */
void *workshop_load_plugin(const char *name);

/* `bundled` may be NULL. */
workshop workshop_open(const workshop_request *request, suite_filler *bundled);
void workshop_close(const workshop *shop);

/* For the bundled ops on the CPU. KPICK_ERROR_ABSENT in a build without OpenMP. */
kpick_status workshop_add_threaded(const workshop *shop, uint32_t threads);

/* Options that the user's environment cannot steer. */
kpick_context_options sealed_options(void);
kpick_context *sealed_context(void);

/* NULL if the suite has none of that name. */
kpick_op *op_named(const kpick_suite *suite, const char *name);
_Noreturn void refuse_op(const kpick_suite *suite, const char *name);

kpick_policy policy_of(kpick_op *op);

/* ---- probe.c, for the command ---- */

enum { ARCH_COUNT = KPICK_ARCH_HIP };

typedef struct {
    char address[32];    /* what was asked for, or once found "cuda:1" */
    const char *arch;    /* "auto" if that found nothing */
    size_t arch_devices; /* 0 for "auto" */
    exit_status status;  /* EXIT_ABSENT, or EXIT_FAILED if a driver is at fault */
    char reason[TEXT_BYTES];
    /* The rest is for a device that opened. */
    uint32_t index;
    char name[KPICK_MAX_NAME + 1], identity[KPICK_MAX_NAME + 1];
    double event_resolution_ns;
    bool is_cpu, is_software;
    bool is_exclusive; /* to one process at a time */
} probed_device;

/* An arch from the option's `least` on, a GPU arch with an index, "auto" or "all". */
option_reader read_arch;

probed_device probe_device(const char *address);

/* What an --arch stands for: one device, or for "all" the first of each arch from `first` on. */
size_t probe_archs(const char *choice, kpick_arch first, probed_device out[ARCH_COUNT]);

/* Every device of every arch, and each arch that is absent. */
void probe_all(void (*visit)(const probed_device *device));

json_t *probed_device_json(const probed_device *device);

/* What the cache knows this machine's CPU by. */
#define CPU_IDENTITY probe_device("cpu").identity

#endif
