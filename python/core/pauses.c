/* The interpreter's pauses, which are no impl's doing: garbage collection, and waits for the GIL.
 */
#include "core.h"

#include <math.h>
#include <sys/resource.h>

static PyObject *count_threads, *get_switch_interval;

/* What this thread has had excused here, so that an op inside an impl excuses nothing twice. */
static _Thread_local uint64_t waits_excused_ns;

static PyObject *function_of(const char *module_name, const char *name)
{
    PyObject *module = PyImport_ImportModule(module_name);
    PyObject *function = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return function;
}

bool pauses_start(void)
{
    count_threads = function_of("_thread", "_count");
    get_switch_interval = count_threads ? function_of("sys", "getswitchinterval") : NULL;
    return get_switch_interval != NULL;
}

PyObject *pauses_note_collection(PyObject *module, PyObject *args)
{
    (void)module;
    static _Thread_local uint64_t start_ns;
    if (current_frame && kpick_run_is_timed() && PyTuple_Size(args) > 0) {
        uint64_t now_ns = context_now_ns(current_frame->owner->context);
        if (PyUnicode_CompareWithASCIIString(PyTuple_GetItem(args, 0), "start") == 0)
            start_ns = now_ns;
        else
            kpick_excuse(now_ns - start_ns, false);
    }
    Py_RETURN_NONE;
}

/* Gives 0 for a failure. Leaves an exception that is set as it was. */
static double number_from(PyObject *function)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *result = PyObject_CallNoArgs(function);
    double number = result ? PyFloat_AsDouble(result) : 0;
    Py_XDECREF(result);
    PyErr_Restore(type, value, traceback);
    return number;
}

typedef struct {
    double wall_ns, cpu_ns, sleeps;
} usage;

static usage usage_now(void)
{
    struct rusage counts = {0};
    struct timespec cpu = {0};
    getrusage(RUSAGE_THREAD, &counts);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    return (usage){(double)context_now_ns(NULL), (double)cpu.tv_sec * 1e9 + (double)cpu.tv_nsec,
                   (double)counts.ru_nvcsw};
}

/* Lets go of the GIL, and gives how long it then slept at a time to get it back; 0 if no thread
 * kept it for an interval. The impl's own workers are idle by now, so such a thread is another's.
 */
static double probe_sleep_ns(double interval_ns)
{
    const double lasting_ns = 100e6;
    static double found_ns, found_at_ns;
    if (found_ns > 0 && (double)context_now_ns(NULL) - found_at_ns < lasting_ns)
        return found_ns;
    PyThreadState *saved = PyEval_SaveThread();
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    usage before = usage_now();
    PyEval_RestoreThread(saved);
    usage after = usage_now();
    double waited_ns = after.wall_ns - before.wall_ns, sleeps = after.sleeps - before.sleeps;
    found_at_ns = after.wall_ns;
    found_ns = sleeps > 0 && waited_ns > 0.8 * interval_ns ? waited_ns / sleeps : 0;
    return found_ns;
}

/* Nothing tells a wait for the GIL from an impl's own sleep, which must count. But against a busy
 * thread it lasts a whole number of switch intervals, and takes two sleeps: one that times out, and
 * one until the holder lets go. */
static double waits_for_gil_ns(usage before, usage after)
{
    const double handover_ns = 100000;
    double interval_ns = 1e9 * number_from(get_switch_interval);
    double idle_ns = (after.wall_ns - before.wall_ns) - (after.cpu_ns - before.cpu_ns);
    double sleeps = after.sleeps - before.sleeps;
    if (sleeps < 2 || !(idle_ns >= interval_ns && interval_ns > 0))
        return 0;
    double sleep_ns = probe_sleep_ns(interval_ns);
    double waits = fmin(floor(idle_ns / interval_ns), floor(sleeps * sleep_ns / interval_ns + 0.1));
    return fmin(idle_ns, waits * (interval_ns + handover_ns));
}

PyObject *pauses_call(PyObject *function, PyObject *args, PyObject *keywords)
{
    if (number_from(count_threads) == 0)
        return PyObject_Call(function, args, keywords);
    uint64_t excused_before_ns = waits_excused_ns, first_ns = context_now_ns(NULL);
    usage before = usage_now();
    PyObject *result = PyObject_Call(function, args, keywords);
    uint64_t last_ns = context_now_ns(NULL);
    usage after = usage_now();
    double waits_ns = waits_for_gil_ns(before, after);
    waits_ns = fmax(0, waits_ns - (double)(waits_excused_ns - excused_before_ns));
    uint64_t own_ns = ((uint64_t)before.wall_ns - first_ns) + (context_now_ns(NULL) - last_ns);
    waits_excused_ns += (uint64_t)waits_ns;
    kpick_excuse((uint64_t)waits_ns + own_ns, after.sleeps > before.sleeps);
    return result;
}
