#include "core.h"

_Thread_local frame *current_frame;

void frame_take_error(frame *self, bool is_fatal)
{
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (traceback)
        PyException_SetTraceback(error, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    PyObject *dropped = self->is_fatal ? error : self->error;
    self->error = self->is_fatal ? self->error : error;
    self->is_fatal |= is_fatal;
    Py_XDECREF(dropped);
}

void defer_error(void)
{
    if (current_frame)
        frame_take_error(current_frame, true);
    else
        PyErr_WriteUnraisable(NULL);
}

/* The variant is held, since another thread may drop it meanwhile. */
void frame_begin(frame *self, variant *owner, const int64_t *shape, PyObject *args,
                 PyObject *keywords)
{
    *self = (frame){owner, shape, args, keywords, .outer = current_frame};
    Py_INCREF(&owner->base);
    current_frame = self;
}

static void finish_rehearsal(frame *self)
{
    PyObject *done = PyObject_CallMethod(self->rehearsal, "finish", NULL);
    if (!done)
        frame_take_error(self, true);
    Py_XDECREF(done);
}

bool frame_end(frame *self, kpick_status status)
{
    if (self->rehearsal)
        finish_rehearsal(self);
    current_frame = self->outer;
    bool has_failed = status != KPICK_OK || self->is_fatal;
    if (has_failed && self->error)
        PyErr_Restore(Py_NewRef((PyObject *)Py_TYPE(self->error)), Py_NewRef(self->error),
                      PyException_GetTraceback(self->error));
    else if (has_failed)
        raise_status(status);
    if (has_failed)
        Py_CLEAR(self->result);
    Py_XDECREF(self->error);
    Py_XDECREF(self->rehearsal);
    Py_XDECREF(self->copies);
    Py_DECREF(&self->owner->base);
    return !has_failed;
}

/* The hook gives a handle as an integer. */
static void *stream_for(frame *self)
{
    const variant *owner = self->owner;
    PyObject *handle = owner->stream ? PyObject_Call(owner->stream, self->args, self->keywords)
                                     : PyLong_FromLong(0);
    void *stream = handle ? PyLong_AsVoidPtr(handle) : NULL;
    Py_XDECREF(handle);
    if (PyErr_Occurred())
        frame_take_error(self, true);
    return stream ? stream : owner->default_stream;
}

PyObject *frame_call(variant *owner, const int64_t *shape, PyObject *args, PyObject *keywords)
{
    frame self;
    frame_begin(&self, owner, shape, args, keywords);
    kpick_status status = KPICK_OK;
    if (!owner->stream && !owner->default_stream) {
        status = kpick_call(owner->op, shape, &self);
    } else {
        void *stream = stream_for(&self);
        status = self.is_fatal ? KPICK_OK : kpick_call_on(owner->op, shape, &self, stream);
    }
    return frame_end(&self, status) ? self.result : NULL;
}

PyObject *frame_tune(variant *owner, const int64_t *shape, PyObject *args, PyObject *keywords)
{
    frame self;
    frame_begin(&self, owner, shape, args, keywords);
    self.is_tuning = true;
    void *stream = stream_for(&self);
    if (!self.is_fatal)
        check_reset(&self, shape, NULL);
    kpick_status status = self.is_fatal ? KPICK_OK : kpick_tune_on(owner->op, shape, &self, stream);
    Py_CLEAR(self.result);
    return frame_end(&self, status) ? Py_NewRef(Py_None) : NULL;
}
