#include "core.h"

PyObject *kpick_error;
PyTypeObject *context_type, *variant_type;

PyObject *raise_status(kpick_status status)
{
    const char *text = kpick_last_error();
    PyObject *message = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
    if (message)
        PyErr_SetObject(status == KPICK_ERROR_NO_MEMORY ? PyExc_MemoryError : kpick_error, message);
    Py_XDECREF(message);
    return NULL;
}

void free_instance(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    (__extension__(freefunc) PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static PyObject *default_cache_path(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    const char *path = kpick_default_cache_path();
    return path ? PyUnicode_DecodeFSDefault(path) : Py_NewRef(Py_None);
}

static PyMethodDef functions[] = {
    {"default_cache_path", default_cache_path, METH_NOARGS, NULL},
    {"note_collection", pauses_note_collection, METH_VARARGS, NULL},
    {0},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "kpick._core",
                                        .m_size = -1, .m_methods = functions};

/* The type lasts as long as the process. */
static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec)
{
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (!module)
        return NULL;
    kpick_error = PyErr_NewExceptionWithDoc("kpick.Error", "A failure of kpick's own.",
                                            PyExc_RuntimeError, NULL);
    context_type = kpick_error ? add_type(module, &context_spec) : NULL;
    variant_type = context_type ? add_type(module, &variant_spec) : NULL;
    if (variant_type && add_type(module, &dispatcher_spec) && pauses_start() &&
        PyModule_AddObjectRef(module, "Error", kpick_error) == 0 &&
        PyModule_AddStringConstant(module, "version", kpick_version()) == 0)
        return module;
    Py_DECREF(module);
    return NULL;
}
