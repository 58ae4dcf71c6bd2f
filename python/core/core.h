/* The extension behind the kpick package, on Python's stable ABI. Every function here runs with the
 * GIL held, as does every hook: kpick calls them only on the thread that called it. */
#ifndef KPICK_PYTHON_CORE_H
#define KPICK_PYTHON_CORE_H

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <kpick/space.h>

/* ---- module.c ---- */

extern PyObject *kpick_error; /* kpick.Error */

/* Raises kpick_last_error(), and gives NULL. */
PyObject *raise_status(kpick_status status);

/* ISO C has no cast from a function to the pointer that a slot holds. */
#define SLOT(id, function)                                                                         \
    {                                                                                              \
        id, __extension__(void *)(function)                                                        \
    }

void free_instance(PyObject *self);

/* ---- context.c ---- */

typedef struct {
    PyObject base;
    kpick_context *handle;
    PyObject *log, *clock; /* the clock may be NULL */
} context_object;

extern PyType_Spec context_spec;
extern PyTypeObject *context_type;

uint64_t context_now_ns(void *context);

/* ---- shape.c ---- */

typedef struct {
    int64_t shape[KPICK_MAX_RANK];
    size_t rank;
    uint64_t kind; /* a digest of all else that tells calls apart: types, dtypes, flags and words */
} signature;

/* With `words`, a list, it also appends (key, item, how it was read, count of integers) for each,
 * where the key is its place or its keyword. Without `by_words` a string counts only by its length.
 * False with an exception set. */
bool signature_read(PyObject *args, PyObject *keywords, bool by_words, signature *out,
                    PyObject *words);

/* ---- frame.c ---- */

typedef struct variant variant;

/* One call or tuning, which is what kpick takes as `args`. */
typedef struct frame {
    variant *owner;
    const int64_t *shape;
    PyObject *args, *keywords; /* borrowed, from the caller or from `copies` */
    PyObject *result;
    PyObject *error; /* what to raise, if the call fails or `is_fatal` */
    bool is_fatal;   /* nothing more may run */
    bool is_tuning;
    PyObject *rehearsal; /* a _rehearsal.Rehearsal, once there is tuning or checking */
    PyObject *copies;    /* (args, keywords) from it */
    PyObject *last_run;  /* borrowed: the callable */
    int64_t token;       /* what kpick's checks take for the output */
    struct frame *outer;
} frame;

extern _Thread_local frame *current_frame;

/* Moves the exception that is set into the frame. A fatal one is not replaced. */
void frame_take_error(frame *self, bool is_fatal);

/* For a hook that cannot fail: the current call raises the exception once kpick returns. */
void defer_error(void);

/* Each returns a new reference, or NULL with an exception set. */
PyObject *frame_call(variant *owner, const int64_t *shape, PyObject *args, PyObject *keywords);
PyObject *frame_tune(variant *owner, const int64_t *shape, PyObject *args, PyObject *keywords);

/* Lets `supports` see the arguments while kpick is asked about their shape. Ending takes kpick's
 * status, and is false if it has raised. */
void frame_begin(frame *self, variant *owner, const int64_t *shape, PyObject *args,
                 PyObject *keywords);
bool frame_end(frame *self, kpick_status status);

/* ---- check.c ---- */

void check_reset(void *args, const int64_t *shape, void *user);
kpick_status check_turn_on(kpick_op *op, const char *reference);

/* ---- impl.c ---- */

/* Each gives false with an exception set. `supports` and `allows` may be None. */
bool impl_add(variant *owner, const char *name, const char *version, PyObject *function,
              PyObject *supports, bool on_host);
bool impl_add_space(variant *owner, const char *name, const char *version, PyObject *parameters,
                    PyObject *build, PyObject *allows, uint64_t max_points);

/* ---- pauses.c ---- */

bool pauses_start(void);

/* A callback for gc.callbacks. */
PyObject *pauses_note_collection(PyObject *module, PyObject *args);

/* Calls it, and excuses the time that it waited for the GIL. For a run that is being timed. */
PyObject *pauses_call(PyObject *function, PyObject *args, PyObject *keywords);

/* ---- variant.c ---- */

/* The kpick_op for an op's calls of one kind. */
struct variant {
    PyObject base;
    kpick_op *op;
    size_t rank;
    context_object *context;
    PyObject *kept;          /* a list of what the impls borrow */
    PyObject *rehearse;      /* makes a Rehearsal from (args, keywords, is_tuning) */
    PyObject *sync, *stream; /* each may be NULL */
    void *default_stream;    /* what the handle 0 stands for */
};

extern PyType_Spec variant_spec;
extern PyTypeObject *variant_type;

/* ---- dispatcher.c ---- */

extern PyType_Spec dispatcher_spec;

#endif
