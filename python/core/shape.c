/* What a call's arguments say of its cost. Every call comes through here. */
#include "core.h"

/* The starts of NumPy's array and dtype, which its ABI fixes in versions 1 and 2. Asking an array
 * for its attributes would cost more than all the rest of a call. */
typedef struct {
    PyObject base;
    PyTypeObject *scalar_type;
    char kind, letter, byte_order;
} numpy_dtype;

typedef struct {
    PyObject base;
    char *data;
    int rank;
    const Py_ssize_t *sizes, *strides;
    PyObject *owner;
    numpy_dtype *dtype;
    int flags; /* 1: contiguous as in C; 2: as in Fortran */
} numpy_array;

typedef enum { OPAQUE, NUMPY, ARRAY, INTEGER, FLAG, WORD, SIZED, NAMED } reading;

enum { KNOWN_TYPES = 64, LONGEST_WORD = 24 };

/* Each holds its type, so that no other can come to have that address. */
static struct {
    PyTypeObject *type;
    reading how;
} known[KNOWN_TYPES];

static bool is_from(PyObject *item, const char *module_name, const char *class_name)
{
    PyObject *module = PyDict_GetItemString(PyImport_GetModuleDict(), module_name);
    PyObject *class = module ? PyObject_GetAttrString(module, class_name) : NULL;
    bool is_one = class && PyType_Check(class) && PyObject_TypeCheck(item, (PyTypeObject *)class);
    Py_XDECREF(class);
    PyErr_Clear();
    return is_one;
}

static reading classify(PyObject *item)
{
    if (item == Py_None || PyBool_Check(item) || is_from(item, "numpy", "bool_"))
        return FLAG;
    if (PyType_Check(item) || is_from(item, "enum", "Enum") || is_from(item, "numpy", "dtype") ||
        is_from(item, "torch", "dtype"))
        return NAMED;
    if (is_from(item, "numpy", "ndarray"))
        return NUMPY;
    if (PyLong_Check(item) || is_from(item, "numpy", "integer"))
        return INTEGER;
    if (PyUnicode_Check(item))
        return WORD;
    if (is_from(item, "numpy", "floating"))
        return OPAQUE;
    if (PyObject_HasAttrString(item, "shape") && PyObject_HasAttrString(item, "dtype"))
        return ARRAY;
    return PyObject_HasAttrString((PyObject *)Py_TYPE(item), "__len__") ? SIZED : OPAQUE;
}

static reading reading_for(PyObject *item)
{
    PyTypeObject *type = Py_TYPE(item);
    size_t place = (uintptr_t)type * UINT64_C(0x9E3779B97F4A7C15) >> 58 & ~1U;
    if (known[place].type == type)
        return known[place].how;
    if (known[place + 1].type == type)
        return known[place + 1].how;
    reading how = classify(item);
    PyTypeObject *evicted = known[place + 1].type;
    known[place + 1] = known[place];
    known[place].type = (PyTypeObject *)Py_NewRef((PyObject *)type);
    known[place].how = how;
    Py_XDECREF((PyObject *)evicted);
    return how;
}

static void mix(signature *out, uint64_t value)
{
    out->kind = (out->kind ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    out->kind ^= out->kind >> 29;
}

/* Past the limit, the last integer takes the sum of the rest. */
static void add_size(signature *out, int64_t size)
{
    if (out->rank < KPICK_MAX_RANK)
        out->shape[out->rank++] = size;
    else
        out->shape[KPICK_MAX_RANK - 1] =
            (int64_t)((uint64_t)out->shape[KPICK_MAX_RANK - 1] + (uint64_t)size);
}

/* One that does not fit counts as its sign. */
static void add_integer(signature *out, PyObject *number)
{
    int overflow = 0;
    long long value = PyLong_AsLongLongAndOverflow(number, &overflow);
    add_size(out, overflow ? overflow * INT64_MAX : value);
}

static void mix_attribute(signature *out, PyObject *item, PyObject *name)
{
    PyObject *value = PyObject_GetAttr(item, name);
    if (value)
        mix(out, (uint64_t)PyObject_Hash(value));
    Py_XDECREF(value);
    /* Not every array has a device, nor every dtype a hash. */
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_Exception))
        PyErr_Clear();
}

static void read_array(signature *out, PyObject *item)
{
    static PyObject *shape_name, *dtype_name, *device_name;
    if (!device_name && !((shape_name = PyUnicode_InternFromString("shape")) &&
                          (dtype_name = PyUnicode_InternFromString("dtype")) &&
                          (device_name = PyUnicode_InternFromString("device"))))
        return;
    PyObject *shape = PyObject_GetAttr(item, shape_name);
    Py_ssize_t rank = shape && PyTuple_Check(shape) ? PyTuple_Size(shape) : 0;
    for (Py_ssize_t i = 0; i < rank && !PyErr_Occurred(); i++)
        if (PyIndex_Check(PyTuple_GetItem(shape, i)))
            add_integer(out, PyTuple_GetItem(shape, i));
    Py_XDECREF(shape);
    if (!PyErr_Occurred())
        mix_attribute(out, item, dtype_name);
    if (!PyErr_Occurred())
        mix_attribute(out, item, device_name);
}

static bool is_word(PyObject *text)
{
    return PyUnicode_GetLength(text) <= LONGEST_WORD && PyUnicode_IsIdentifier(text);
}

/* Gives how it was read. */
static reading read_item(signature *out, PyObject *item, bool by_words)
{
    reading how = reading_for(item);
    mix(out, (uintptr_t)Py_TYPE(item));
    if (how == NUMPY) {
        const numpy_array *array = (const numpy_array *)item;
        for (int i = 0; i < array->rank; i++)
            add_size(out, array->sizes[i]);
        mix(out,
            (uintptr_t)array->dtype->scalar_type + (array->flags & 1 ? 0 : 1 + (array->flags & 2)));
    } else if (how == INTEGER) {
        add_integer(out, item);
    } else if (how == ARRAY) {
        read_array(out, item);
    } else if (how == FLAG || (by_words && (how == NAMED || (how == WORD && is_word(item))))) {
        mix(out, (uint64_t)PyObject_Hash(item));
        how = NAMED;
    } else if (how == SIZED || how == WORD) {
        Py_ssize_t length = PyObject_Size(item);
        if (length < 0 && PyErr_ExceptionMatches(PyExc_Exception))
            PyErr_Clear();
        add_size(out, length);
    } else {
        how = OPAQUE;
    }
    mix(out, out->rank);
    return how;
}

static bool read_and_describe(signature *out, PyObject *item, bool by_words, PyObject *words,
                              PyObject *key, Py_ssize_t place)
{
    size_t before = out->rank;
    reading how = read_item(out, item, by_words);
    if (how != NUMPY && PyErr_Occurred())
        return false;
    if (!words)
        return true;
    const char *name = how == NUMPY || how == ARRAY ? "array"
                       : how == INTEGER             ? "integer"
                       : how == NAMED               ? "value"
                                                    : "type";
    PyObject *row = Py_BuildValue("NOsn", key ? Py_NewRef(key) : PyLong_FromSsize_t(place), item,
                                  name, (Py_ssize_t)(out->rank - before));
    bool is_added = row && PyList_Append(words, row) == 0;
    Py_XDECREF(row);
    return is_added;
}

bool signature_read(PyObject *args, PyObject *keywords, bool by_words, signature *out,
                    PyObject *words)
{
    out->rank = 0;
    out->kind = by_words;
    for (Py_ssize_t i = 0; i < Py_SIZE(args); i++)
        if (!read_and_describe(out, PyTuple_GetItem(args, i), by_words, words, NULL, i))
            return false;
    PyObject *key, *item;
    for (Py_ssize_t place = 0; keywords && PyDict_Next(keywords, &place, &key, &item);) {
        mix(out, (uint64_t)PyObject_Hash(key));
        if (!read_and_describe(out, item, by_words, words, key, 0))
            return false;
    }
    return true;
}
