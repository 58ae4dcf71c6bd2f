#include "core.h"

#include <kpick/hip.h>

/* With a NULL name, the CPU. The default stream is NULL on HIP, which an opened device would take
 * for its own. */
static kpick_status open_device(variant *self, const char *name, kpick_device **out)
{
    static char *const legacy_stream = (char *)1; /* NOLINT(performance-no-int-to-ptr) */
    kpick_status status = name ? kpick_device_open(name, out) : KPICK_OK;
    if (!*out)
        return status;
    kpick_device_info info = *kpick_device_describe(*out);
    self->default_stream = info.arch == KPICK_ARCH_CUDA ? legacy_stream : NULL;
    if (info.arch == KPICK_ARCH_CUDA)
        return KPICK_OK;
    kpick_device_close(*out);
    *out = NULL;
    return info.arch == KPICK_ARCH_HIP
               ? kpick_hip_adopt(&(kpick_hip_handles){sizeof(kpick_hip_handles), info.index, NULL},
                                 out)
               : kpick_set_error(KPICK_ERROR_INVALID, "an op's device must be cuda or hip");
}

static PyObject *or_null(PyObject *hook)
{
    return hook == Py_None ? NULL : Py_NewRef(hook);
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    kpick_op_desc desc = {.struct_size = sizeof desc};
    kpick_policy policy = {.struct_size = sizeof policy};
    PyObject *context, *rehearse, *sync, *stream;
    const char *device_name;
    Py_ssize_t rank;
    unsigned long long budget_ns;
    if (!PyArg_ParseTuple(args, "O!snzOOzOK", context_type, &context, &desc.name, &rank,
                          &desc.shape_names, &rehearse, &sync, &device_name, &stream, &budget_ns))
        return NULL;
    variant *self = (variant *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->rank = desc.rank = (size_t)rank;
    self->context = (context_object *)Py_NewRef(context);
    self->rehearse = Py_NewRef(rehearse);
    self->sync = or_null(sync);
    self->stream = or_null(stream);
    self->kept = PyList_New(0);
    /* A hook would keep a device's short kernels from being batched. */
    desc.reset = device_name ? NULL : check_reset;
    policy.tune_budget_ns = budget_ns;
    kpick_status status =
        self->kept ? open_device(self, device_name, &desc.device) : KPICK_ERROR_NO_MEMORY;
    status = status ? status : kpick_op_create(self->context->handle, &desc, &self->op);
    status = status ? status : kpick_op_set_policy(self->op, &policy);
    if (status != KPICK_OK)
        raise_status(status);
    kpick_device_close(desc.device);
    if (status != KPICK_OK)
        Py_CLEAR(self);
    return (PyObject *)self;
}

static int traverse(PyObject *object, visitproc visit, void *arg)
{
    variant *self = (variant *)object;
    Py_VISIT(self->kept);
    Py_VISIT(self->rehearse);
    Py_VISIT(self->sync);
    Py_VISIT(self->stream);
    Py_VISIT(Py_TYPE(object));
    return 0;
}

/* The op goes first, since it borrows the rest. */
static int clear(PyObject *object)
{
    variant *self = (variant *)object;
    kpick_op *op = self->op;
    self->op = NULL;
    kpick_op_destroy(op);
    Py_CLEAR(self->kept);
    Py_CLEAR(self->rehearse);
    Py_CLEAR(self->sync);
    Py_CLEAR(self->stream);
    return 0;
}

static void destroy(PyObject *object)
{
    PyObject_GC_UnTrack(object);
    clear(object);
    Py_XDECREF((PyObject *)((variant *)object)->context);
    free_instance(object);
}

static PyObject *none_if(bool is_done)
{
    return is_done ? Py_NewRef(Py_None) : NULL;
}

static PyObject *none_or_raise(kpick_status status)
{
    return status == KPICK_OK ? Py_NewRef(Py_None) : raise_status(status);
}

static PyObject *add(PyObject *self, PyObject *args)
{
    const char *name, *version;
    PyObject *function, *supports;
    int on_host;
    return none_if(
        PyArg_ParseTuple(args, "ssOOp", &name, &version, &function, &supports, &on_host) &&
        impl_add((variant *)self, name, version, function, supports, on_host));
}

static PyObject *add_space(PyObject *self, PyObject *args)
{
    const char *name, *version;
    PyObject *parameters, *build, *allows;
    unsigned long long max_points;
    return none_if(
        PyArg_ParseTuple(args, "ssO!OOK", &name, &version, &PyList_Type, &parameters, &build,
                         &allows, &max_points) &&
        impl_add_space((variant *)self, name, version, parameters, build, allows, max_points));
}

static PyObject *check(PyObject *self, PyObject *unused)
{
    (void)unused;
    kpick_op *op = ((variant *)self)->op;
    return none_or_raise(check_turn_on(op, kpick_op_impl_name(op, 0)));
}

static PyObject *force(PyObject *self, PyObject *args)
{
    const char *name;
    return PyArg_ParseTuple(args, "z", &name)
               ? none_or_raise(kpick_force(((variant *)self)->op, name))
               : NULL;
}

static PyObject *rerace(PyObject *self, PyObject *unused)
{
    (void)unused;
    return none_or_raise(kpick_rerace_all(((variant *)self)->op));
}

static PyMethodDef methods[] = {
    {"add", add, METH_VARARGS, NULL},      {"add_space", add_space, METH_VARARGS, NULL},
    {"check", check, METH_NOARGS, NULL},   {"force", force, METH_VARARGS, NULL},
    {"rerace", rerace, METH_NOARGS, NULL}, {0},
};

static PyType_Slot slots[] = {SLOT(Py_tp_new, create),        SLOT(Py_tp_dealloc, destroy),
                              SLOT(Py_tp_traverse, traverse), SLOT(Py_tp_clear, clear),
                              {Py_tp_methods, methods},       {0}};

PyType_Spec variant_spec = {"kpick._core.Variant", sizeof(variant), 0,
                            Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE, slots};
