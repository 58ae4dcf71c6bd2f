#include "core.h"

#include <kpick/evidence.h>

static void log_line(kpick_log_level level, const char *message, void *user)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *result = PyObject_CallFunction(((context_object *)user)->log, "iy", level, message);
    if (!result)
        defer_error();
    Py_XDECREF(result);
    PyErr_Restore(type, value, traceback);
}

uint64_t context_now_ns(void *context)
{
    PyObject *clock = context ? ((context_object *)context)->clock : NULL;
    if (!clock) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    }
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *reading = PyObject_CallNoArgs(clock);
    uint64_t now_ns = reading ? PyLong_AsUnsignedLongLongMask(reading) : 0;
    if (PyErr_Occurred())
        defer_error();
    Py_XDECREF(reading);
    PyErr_Restore(type, value, traceback);
    return now_ns;
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    /* The package forces each of an op's variants itself, and `logging` filters the lines. */
    kpick_context_options options = {sizeof options, .force = "", .log = log_line,
                                     .log_level = KPICK_LOG_DEBUG};
    PyObject *log, *clock;
    unsigned long long seed;
    int is_frozen;
    Py_ssize_t path_length;
    if (!PyArg_ParseTuple(args, "z#zKpOO", &options.cache_path, &path_length, &options.cache_tag,
                          &seed, &is_frozen, &log, &clock))
        return NULL;
    context_object *self = (context_object *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->log = Py_NewRef(log);
    self->clock = clock == Py_None ? NULL : Py_NewRef(clock);
    options.seed = seed;
    options.flags = is_frozen ? KPICK_CONTEXT_FROZEN : 0;
    options.now_ns = self->clock ? context_now_ns : NULL;
    options.log_user = options.clock_user = self;
    kpick_status status = kpick_context_create(&options, &self->handle);
    if (status == KPICK_OK)
        return &self->base;
    raise_status(status);
    Py_DECREF(self);
    return NULL;
}

static void destroy(PyObject *object)
{
    context_object *self = (context_object *)object;
    kpick_context_destroy(self->handle);
    Py_XDECREF(self->log);
    Py_XDECREF(self->clock);
    free_instance(object);
}

static PyObject *evidence(PyObject *self, PyObject *unused)
{
    (void)unused;
    char *text;
    size_t size;
    kpick_status status = kpick_evidence_export(((context_object *)self)->handle, &text, &size);
    if (status != KPICK_OK)
        return raise_status(status);
    PyObject *result = PyUnicode_FromStringAndSize(text, (Py_ssize_t)size);
    free(text);
    return result;
}

static PyMethodDef methods[] = {{"evidence", evidence, METH_NOARGS, NULL}, {0}};
static PyType_Slot slots[] = {
    SLOT(Py_tp_new, create), SLOT(Py_tp_dealloc, destroy), {Py_tp_methods, methods}, {0}};

PyType_Spec context_spec = {"kpick._core.Context", sizeof(context_object), 0, Py_TPFLAGS_DEFAULT,
                            slots};
