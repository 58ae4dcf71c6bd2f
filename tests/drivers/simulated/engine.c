/* The lock, the devices, and what every call must meet. */
#include "drivers/simulated/engine.h"

#include <pthread.h>
#include <unistd.h>

engine_state engine;
_Thread_local thread_state thread;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void engine_lock(void)
{
    pthread_mutex_lock(&mutex);
    clock_tick();
}

int engine_unlock(int code)
{
    pthread_mutex_unlock(&mutex);
    return code;
}

const char *code_name(int code)
{
    if (code == OUT_OF_MEMORY)
        return "simulated lack of memory";
    return code == ILLEGAL_ADDRESS ? "simulated illegal address" : "simulated error";
}

int violation(int code, const char *rule)
{
    if (engine.counts.violations++ == 0) {
        snprintf(engine.counts.first_violation, sizeof engine.counts.first_violation, "%s", rule);
        fprintf(stderr, "simulated driver: %s\n", rule);
    }
    return code;
}

/* Kept, so that no call makes a system call to detect a fork. */
static pid_t process;

static void note_process(void)
{
    process = getpid();
}

int initialise(void)
{
    if (!process) {
        note_process();
        pthread_atfork(NULL, NULL, note_process);
    }
    engine.counts.initialisations++;
    if (!engine.initialised_by && engine.settings.init_code == OK)
        engine.initialised_by = process;
    return engine.settings.init_code ? engine.settings.init_code : refusal_of_process();
}

int current_device(void)
{
    if (thread.depth > 0)
        return thread.stack[thread.depth - 1];
    return needs_context ? -1 : 0;
}

int refusal_of_process(void)
{
    if (!engine.initialised_by)
        return violation(NOT_INITIALISED, "a call before initialising");
    return engine.initialised_by == process ? OK
                                            : violation(NOT_INITIALISED, "a call after a fork");
}

int refusal_of_device(void)
{
    int code = refusal_of_process();
    if (code == OK && current_device() < 0)
        return violation(INVALID_CONTEXT, "a call with no current context");
    return code == OK ? engine.devices[current_device()].fault : code;
}

int device_name(char *name, int size, int device)
{
    if (device < 0 || device >= SIMULATED_DEVICES)
        return violation(INVALID_DEVICE, "no such device");
    snprintf(name, (size_t)size, "Simulated %s device", needs_context ? "CUDA" : "HIP");
    return OK;
}

/* `attributes` has the vendor's numbers for the major, minor, multiprocessors and L2 bytes. */
int device_attribute(int *value, int attribute, int device, const int attributes[4])
{
    static const int values[4] = {9, 0, 4, SIMULATED_L2_BYTES};
    if (device < 0 || device >= SIMULATED_DEVICES)
        return violation(INVALID_DEVICE, "no such device");
    for (size_t i = 0; i < 4; i++)
        if (attributes[i] == attribute) {
            *value = values[i];
            return OK;
        }
    return violation(INVALID_VALUE, "an attribute that is not simulated");
}
