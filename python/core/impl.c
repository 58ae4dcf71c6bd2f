/* Python's callables, as impls and as the points of spaces. */
#include "core.h"

typedef struct {
    PyObject *function; /* the variant keeps an impl's; a point holds its own */
    PyObject *supports; /* may be NULL */
    bool is_default, has_worked;
    uint64_t raised_on; /* a digest of the shape, until it next works there; else 0 */
} callable;

static uint64_t digest_of(const frame *call)
{
    uint64_t digest = 1;
    for (size_t i = 0; i < call->owner->rank; i++)
        digest = (digest ^ (uint64_t)call->shape[i]) * UINT64_C(0x9E3779B97F4A7C15);
    return digest | 1;
}

static int fail_with(frame *call, kpick_fault fault)
{
    frame_take_error(call, fault == KPICK_FAULT_ARGUMENTS);
    PyObject *text = PyObject_Repr(call->error);
    int code = kpick_fail(fault, 1, text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL);
    Py_XDECREF(text);
    PyErr_Clear();
    return code;
}

static bool is_interruption(void)
{
    return !PyErr_ExceptionMatches(PyExc_Exception);
}

/* An exception may be the arguments' fault, so it is held against an impl that has never worked, or
 * that raises twice in a row on a shape; and never against the default, which must always serve. */
static int take_exception(frame *call, callable *self)
{
    uint64_t digest = digest_of(call);
    bool is_at_fault = !self->has_worked || self->raised_on == digest;
    if (self->is_default || is_interruption())
        return fail_with(call, KPICK_FAULT_ARGUMENTS);
    self->raised_on = digest;
    return fail_with(call, is_at_fault ? KPICK_FAULT_IMPL : KPICK_FAULT_TRANSIENT);
}

/* 1, 0, or -1 with an exception set. */
static int ask(PyObject *predicate, PyObject *args, PyObject *keywords)
{
    PyObject *answer = PyObject_Call(predicate, args, keywords);
    int is_true = answer ? PyObject_IsTrue(answer) : -1;
    Py_XDECREF(answer);
    return is_true;
}

static bool synchronise(const variant *owner)
{
    PyObject *done = owner->sync ? PyObject_CallNoArgs(owner->sync) : Py_NewRef(Py_None);
    Py_XDECREF(done);
    return done != NULL;
}

static PyObject *run_timed(const frame *call, PyObject *function)
{
    variant *owner = call->owner;
    uint64_t start_ns = owner->sync ? context_now_ns(owner->context) : 0;
    if (!synchronise(owner))
        return NULL;
    /* Earlier work is charged to nobody. */
    if (owner->sync)
        kpick_excuse(context_now_ns(owner->context) - start_ns, false);
    PyObject *result = owner->context->clock ? PyObject_Call(function, call->args, call->keywords)
                                             : pauses_call(function, call->args, call->keywords);
    if (result && !synchronise(owner))
        Py_CLEAR(result);
    return result;
}

static int run_callable(frame *call, callable *self)
{
    if (call->is_fatal)
        return kpick_fail(KPICK_FAULT_ARGUMENTS, 1, NULL);
    /* A function in C never looks for Ctrl-C itself. */
    if (call->is_tuning && PyErr_CheckSignals() != 0)
        return fail_with(call, KPICK_FAULT_ARGUMENTS);
    /* Its answer may depend on more than the shape. */
    int is_supported = self->supports ? ask(self->supports, call->args, call->keywords) : 1;
    if (is_supported <= 0)
        return is_supported == 0 ? KPICK_DECLINE : fail_with(call, KPICK_FAULT_ARGUMENTS);

    Py_CLEAR(call->result);
    call->last_run = self->function;
    call->result = kpick_run_is_timed() ? run_timed(call, self->function)
                                        : PyObject_Call(self->function, call->args, call->keywords);
    if (!call->result)
        return take_exception(call, self);
    self->has_worked = true;
    if (self->raised_on && self->raised_on == digest_of(call))
        self->raised_on = 0;
    return 0;
}

static int run_impl(void *args, const kpick_launch *launch)
{
    return run_callable(args, launch->user);
}

typedef struct {
    callable base;
    const variant *owner;
} impl;

/* With no arguments of that shape at hand it says yes, since each run asks again. */
static bool impl_supports(const int64_t *shape, void *user)
{
    const impl *self = user;
    frame *call = current_frame;
    if (!call || call->owner != self->owner || call->is_fatal ||
        (self->owner->rank && memcmp(shape, call->shape, self->owner->rank * sizeof *shape) != 0))
        return true;
    int answer = ask(self->base.supports, call->args, call->keywords);
    if (answer < 0)
        frame_take_error(call, true);
    return answer != 0;
}

/* `user` is freed if it was not taken. */
static bool was_added(kpick_status status, void *user)
{
    if (status != KPICK_OK) {
        free(user);
        raise_status(status);
    }
    return status == KPICK_OK;
}

bool impl_add(variant *owner, const char *name, const char *version, PyObject *function,
              PyObject *supports, bool on_host)
{
    if (PyList_Append(owner->kept, function) != 0 || PyList_Append(owner->kept, supports) != 0)
        return false;
    impl *made = malloc(sizeof *made);
    if (!made)
        return PyErr_NoMemory() != NULL;
    bool is_default = kpick_op_impl_count(owner->op) == 0;
    *made =
        (impl){{function, supports == Py_None ? NULL : supports, .is_default = is_default}, owner};
    const kpick_impl_desc desc = {sizeof desc,
                                  name,
                                  version,
                                  run_impl,
                                  made->base.supports ? impl_supports : NULL,
                                  made,
                                  free,
                                  .flags = is_default ? KPICK_IMPL_DEFAULT : 0,
                                  .arch = on_host ? KPICK_ARCH_CPU : KPICK_ARCH_DEFAULT};
    return was_added(kpick_op_add(owner->op, &desc), made);
}

/* ---- Spaces -------------------------------------------------------------------------------- */

typedef struct {
    PyObject *build, *allows;
    size_t parameter_count, rank;
} space;

static PyObject *tuple_of(const int64_t *values, size_t count)
{
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *value = PyLong_FromLongLong(values[i]);
        if (!value || PyTuple_SetItem(tuple, (Py_ssize_t)i, value) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* After an exception no more is asked, and the run that follows ends the call. */
static bool space_allows(const int64_t *point, const int64_t *shape, void *user)
{
    const space *self = user;
    if (current_frame && current_frame->is_fatal)
        return true;
    PyObject *args =
        Py_BuildValue("NN", tuple_of(point, self->parameter_count), tuple_of(shape, self->rank));
    int answer = args ? ask(self->allows, args, NULL) : -1;
    Py_XDECREF(args);
    if (answer < 0)
        defer_error();
    return answer > 0;
}

static int build_point(const int64_t *point, const int64_t *shape, void *user, void **state)
{
    (void)shape;
    const space *self = user;
    frame *call = current_frame;
    if (!call || call->is_fatal)
        return kpick_fail(KPICK_FAULT_ARGUMENTS, 1, NULL);
    PyObject *function =
        PyObject_CallFunction(self->build, "(N)", tuple_of(point, self->parameter_count));
    if (!function)
        return fail_with(call, is_interruption() ? KPICK_FAULT_ARGUMENTS : KPICK_FAULT_IMPL);
    callable *made = malloc(sizeof *made);
    if (!made) {
        Py_DECREF(function);
        return kpick_fail(KPICK_FAULT_TRANSIENT, 1, "out of memory");
    }
    *made = (callable){.function = function};
    *state = made;
    return 0;
}

static void release_point(void *state, void *user)
{
    (void)user;
    Py_DECREF(((callable *)state)->function);
    free(state);
}

static int run_point(void *args, const kpick_launch *launch)
{
    return run_callable(args, launch->state);
}

/* `parameters` is a list of (name, the bytes of its 64-bit values). */
bool impl_add_space(variant *owner, const char *name, const char *version, PyObject *parameters,
                    PyObject *build, PyObject *allows, uint64_t max_points)
{
    kpick_parameter listed[KPICK_MAX_PARAMETERS];
    size_t count = (size_t)PyList_Size(parameters);
    for (size_t i = 0; i < count && i < KPICK_MAX_PARAMETERS; i++) {
        Py_ssize_t bytes;
        if (!PyArg_ParseTuple(PyList_GetItem(parameters, (Py_ssize_t)i), "sy#", &listed[i].name,
                              &listed[i].values, &bytes))
            return false;
        listed[i].count = (size_t)bytes / sizeof(int64_t);
    }
    if (PyList_Append(owner->kept, build) != 0 || PyList_Append(owner->kept, allows) != 0)
        return false;
    space *made = malloc(sizeof *made);
    if (!made)
        return PyErr_NoMemory() != NULL;
    *made = (space){build, allows, count, owner->rank};
    const kpick_space_desc desc = {
        sizeof desc, name,          version,
        listed,      count,         allows == Py_None ? NULL : space_allows,
        build_point, release_point, run_point,
        made,        max_points,    free};
    return was_added(kpick_op_add_space(owner->op, &desc), made);
}
