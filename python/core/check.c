/* kpick checks arrays in memory, and Python's impls return objects. So the output that kpick sees
 * is a token: reading it makes the rehearsal keep what the last run gave, and writing it puts that
 * back, or else starts the next run on fresh copies of the arguments. */
#include "core.h"

static bool has_rehearsal(frame *self)
{
    if (!self->rehearsal && !self->is_fatal) {
        self->rehearsal =
            PyObject_CallFunction(self->owner->rehearse, "OOi", self->args,
                                  self->keywords ? self->keywords : Py_None, self->is_tuning);
        if (!self->rehearsal)
            frame_take_error(self, true);
    }
    return !self->is_fatal;
}

/* Takes (args, keywords), or NULL with an exception set. */
static void use_copies(frame *self, PyObject *copies)
{
    if (!copies) {
        frame_take_error(self, true);
        return;
    }
    PyObject *before = self->copies;
    self->copies = copies;
    self->args = PyTuple_GetItem(copies, 0);
    self->keywords = PyTuple_GetItem(copies, 1);
    Py_XDECREF(before);
}

void check_reset(void *args, const int64_t *shape, void *user)
{
    (void)shape, (void)user;
    frame *self = args;
    /* Freeing it is no part of the next impl's time. */
    Py_CLEAR(self->result);
    if (has_rehearsal(self))
        use_copies(self, PyObject_CallMethod(self->rehearsal, "reset", "N",
                                             PyLong_FromVoidPtr(self->last_run)));
}

static bool describe_token(size_t index, void *args, const int64_t *shape, kpick_output *out,
                           void *user)
{
    (void)shape, (void)user;
    frame *self = args;
    /* Before the reference can change the arguments. */
    has_rehearsal(self);
    *out = (kpick_output){&self->token, .columns = 1, .dtype = KPICK_I64, .name = "result"};
    return index == 0;
}

static void read_token(frame *self, void *to)
{
    PyObject *token =
        self->result ? PyObject_CallMethod(self->rehearsal, "keep", "(O)", self->result) : NULL;
    int64_t number = token ? PyLong_AsLongLong(token) : 0;
    if (self->result && !token)
        frame_take_error(self, true);
    Py_XDECREF(token);
    memcpy(to, &number, sizeof number);
}

static void write_token(frame *self, const void *from)
{
    long long number;
    memcpy(&number, from, sizeof number);
    Py_CLEAR(self->result);
    PyObject *kept = PyObject_CallMethod(self->rehearsal, "kept", "L", number);
    if (kept && kept != Py_None)
        self->result = Py_NewRef(PyTuple_GetItem(kept, 0));
    else
        use_copies(self, kept ? PyObject_CallMethod(self->rehearsal, "start_again", NULL) : NULL);
    Py_XDECREF(kept);
}

static int copy_token(void *to, const void *from, size_t bytes, bool to_output, void *user)
{
    (void)bytes, (void)user;
    frame *self = current_frame;
    if (!self->is_fatal && to_output)
        write_token(self, from);
    else if (!self->is_fatal)
        read_token(self, to);
    return self->is_fatal;
}

/* The rehearsal compared them as the token was read, where an exception neither passes the impl nor
 * rejects it. */
static bool compare_tokens(size_t index, const kpick_output *output, const void *expected,
                           const void *actual, char *why, void *user)
{
    (void)index, (void)output, (void)expected, (void)actual, (void)user;
    PyObject *mismatch = PyObject_GetAttrString(current_frame->rehearsal, "mismatch");
    const char *text = mismatch ? PyUnicode_AsUTF8AndSize(mismatch, NULL) : NULL;
    snprintf(why, KPICK_MAX_NAME + 1, "%s", text ? text : "it could not be compared");
    if (!text)
        frame_take_error(current_frame, true);
    Py_XDECREF(mismatch);
    return !*why;
}

kpick_status check_turn_on(kpick_op *op, const char *reference)
{
    const kpick_check check = {sizeof check,   reference,  describe_token,
                               compare_tokens, copy_token, NULL};
    return kpick_op_set_check(op, &check);
}
