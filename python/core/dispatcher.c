/* The base of kpick.Op: from a call's arguments to its variant and shape. */
#include "core.h"

/* Past half of the places, words are taken for data and not for options; past all but one, kinds
 * are looked up by the package. */
enum { PLACES = 128 };

typedef struct {
    PyObject base;
    PyObject *shape_of; /* may be NULL */
    size_t count;
    struct {
        uint64_t kind;
        variant *found;
    } places[PLACES];
} dispatcher;

static size_t place_of(const dispatcher *self, uint64_t kind)
{
    size_t place = kind % PLACES;
    while (self->places[place].found && self->places[place].kind != kind)
        place = (place + 1) % PLACES;
    return place;
}

/* Asks the package, which makes the variant if it is new. */
static variant *meet_kind(dispatcher *self, PyObject *items, PyObject *keywords, signature *out)
{
    bool by_words = self->count < PLACES / 2;
    if (!by_words && !signature_read(items, keywords, false, out, NULL))
        return NULL;
    variant *known = by_words ? NULL : self->places[place_of(self, out->kind)].found;
    if (known)
        return (variant *)Py_NewRef(&known->base);

    PyObject *words = PyList_New(0);
    PyObject *made = words && signature_read(items, keywords, by_words, out, words)
                         ? PyObject_CallMethod(&self->base, "_variant", "(O)", words)
                         : NULL;
    Py_XDECREF(words);
    if (made && (!PyObject_TypeCheck(made, variant_type) || ((variant *)made)->rank != out->rank)) {
        PyErr_SetString(kpick_error, "the arguments' shape changed while it was being read");
        Py_CLEAR(made);
    }
    size_t place = place_of(self, out->kind);
    if (made && !self->places[place].found && self->count < PLACES - 1) {
        self->places[place].kind = out->kind;
        self->places[place].found = (variant *)Py_NewRef(made);
        self->count++;
    }
    return (variant *)made;
}

static variant *look_up(dispatcher *self, PyObject *items, PyObject *keywords, signature *out)
{
    if (!signature_read(items, keywords, true, out, NULL))
        return NULL;
    variant *found = self->places[place_of(self, out->kind)].found;
    return found && found->rank == out->rank ? (variant *)Py_NewRef(&found->base)
                                             : meet_kind(self, items, keywords, out);
}

/* Gives a new reference. */
static variant *find(dispatcher *self, PyObject *args, PyObject *keywords, signature *out)
{
    if (!self->shape_of)
        return look_up(self, args, keywords, out);
    PyObject *given = PyObject_Call(self->shape_of, args, keywords), *items = given;
    if (given && !PyTuple_CheckExact(given)) {
        items = PyTuple_Check(given) || PyList_Check(given) ? PySequence_Tuple(given)
                                                            : PyTuple_Pack(1, given);
        Py_DECREF(given);
    }
    variant *found = items ? look_up(self, items, NULL, out) : NULL;
    Py_XDECREF(items);
    return found;
}

typedef PyObject *action(variant *owner, const int64_t *shape, PyObject *args, PyObject *keywords);

static inline PyObject *act(action *what, PyObject *self, PyObject *args, PyObject *keywords)
{
    signature read;
    variant *found = find((dispatcher *)self, args, keywords, &read);
    PyObject *result = found ? what(found, read.shape, args, keywords) : NULL;
    Py_XDECREF((PyObject *)found);
    return result;
}

static PyObject *call(PyObject *self, PyObject *args, PyObject *keywords)
{
    return act(frame_call, self, args, keywords);
}

static PyObject *tune(PyObject *self, PyObject *args, PyObject *keywords)
{
    return act(frame_tune, self, args, keywords);
}

static PyObject *impls_of(const kpick_decision *decision)
{
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < decision->impl_count; i++) {
        const kpick_impl_evidence *each = kpick_decision_impl(decision, i);
        PyObject *row = Py_BuildValue("ssdIz", each->name, kpick_impl_state_name(each->state),
                                      each->estimate_ns, each->trials, each->reason);
        if (!row || PyList_Append(list, row) != 0)
            Py_CLEAR(list);
        Py_XDECREF(row);
    }
    return list;
}

static PyObject *read_decision(variant *owner, const int64_t *shape, PyObject *args,
                               PyObject *keywords)
{
    frame asking;
    kpick_decision *decision;
    frame_begin(&asking, owner, shape, args, keywords);
    kpick_status status = kpick_decision_get(owner->op, shape, &decision);
    PyObject *result = NULL;
    if (frame_end(&asking, status == KPICK_ERROR_NOT_FOUND ? KPICK_OK : status))
        result = decision ? Py_BuildValue("zzssN", decision->winner, decision->prediction,
                                          kpick_verdict_name(decision->verdict),
                                          kpick_source_name(decision->source), impls_of(decision))
                          : Py_NewRef(Py_None);
    kpick_decision_destroy(decision);
    return result;
}

static PyObject *decision(PyObject *self, PyObject *args, PyObject *keywords)
{
    return act(read_decision, self, args, keywords);
}

static PyObject *read_winner(variant *owner, const int64_t *shape, PyObject *args,
                             PyObject *keywords)
{
    frame asking;
    frame_begin(&asking, owner, shape, args, keywords);
    const char *name = kpick_winner(owner->op, shape);
    return frame_end(&asking, KPICK_OK) ? Py_BuildValue("z", name) : NULL;
}

static PyObject *winner(PyObject *self, PyObject *args, PyObject *keywords)
{
    return act(read_winner, self, args, keywords);
}

/* The table is emptied first, since dropping a variant can run any code. */
static PyObject *forget(PyObject *object, PyObject *unused)
{
    (void)unused;
    dispatcher *self = (dispatcher *)object;
    variant *dropped[PLACES];
    for (size_t i = 0; i < PLACES; i++) {
        dropped[i] = self->places[i].found;
        self->places[i].found = NULL;
    }
    self->count = 0;
    for (size_t i = 0; i < PLACES; i++)
        Py_XDECREF((PyObject *)dropped[i]);
    Py_RETURN_NONE;
}

static int initialise(PyObject *object, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    dispatcher *self = (dispatcher *)object;
    PyObject *shape_of;
    if (!PyArg_ParseTuple(args, "O", &shape_of))
        return -1;
    Py_CLEAR(self->shape_of);
    self->shape_of = shape_of == Py_None ? NULL : Py_NewRef(shape_of);
    return 0;
}

static int traverse(PyObject *object, visitproc visit, void *arg)
{
    dispatcher *self = (dispatcher *)object;
    Py_VISIT(self->shape_of);
    for (size_t i = 0; i < PLACES; i++)
        Py_VISIT(self->places[i].found);
    Py_VISIT(Py_TYPE(object));
    return 0;
}

static int clear(PyObject *self)
{
    Py_CLEAR(((dispatcher *)self)->shape_of);
    Py_DECREF(forget(self, NULL));
    return 0;
}

static void destroy(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    clear(self);
    free_instance(self);
}

#define WITH_KEYWORDS(name, function, doc)                                                         \
    {                                                                                              \
        name, (PyCFunction)(void (*)(void))(function), METH_VARARGS | METH_KEYWORDS, doc           \
    }

static PyMethodDef methods[] = {
    WITH_KEYWORDS("tune", tune, "Races to a decision now, on copies of these arguments."),
    WITH_KEYWORDS("winner", winner, "The impl locked in for these arguments' shape, or None."),
    WITH_KEYWORDS("_decision", decision, NULL),
    {"_forget_kinds", forget, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {SLOT(Py_tp_new, PyType_GenericNew),
                              SLOT(Py_tp_init, initialise),
                              SLOT(Py_tp_call, call),
                              SLOT(Py_tp_dealloc, destroy),
                              SLOT(Py_tp_traverse, traverse),
                              SLOT(Py_tp_clear, clear),
                              {Py_tp_methods, methods},
                              {0}};

PyType_Spec dispatcher_spec = {"kpick._core.Dispatcher", sizeof(dispatcher), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
                               slots};
