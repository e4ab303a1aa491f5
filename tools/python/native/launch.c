/* Launches. A Launcher repeats a call that Python has checked once, for as long as the arguments
 * are of the same kinds; any other call goes to its method _check_and_launch. */
#include "tools/python/native/native.h"

#include <stdbool.h>

/* The driver's call can block on a full queue, so other threads run meanwhile. */
static PyObject *launch(const tsm_choice *choice, void *stream, void *const *values,
                        Py_ssize_t count) {
    tsm_message message;
    PyThreadState *thread = PyEval_SaveThread();
    const tsm_result result = tsm_choice_launch(choice, stream, values, (size_t)count, &message);
    PyEval_RestoreThread(thread);
    if (result != TSM_SUCCESS) return tsm_native_raise(message.text);
    Py_RETURN_NONE;
}

PyObject *tsm_native_launch(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const tsm_choice *choice;
    unsigned long long stream;
    PyObject *given;
    if (!PyArg_ParseTuple(arguments, "O&KO!", tsm_native_choice, &choice, &stream, &PyTuple_Type,
                          &given))
        return NULL;
    void *values[TSM_NATIVE_MAX_ARGUMENTS];
    const Py_ssize_t count = PyTuple_Size(given);
    if (count > TSM_NATIVE_MAX_ARGUMENTS) return tsm_native_raise("there are too many arguments");
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *bytes = PyTuple_GetItem(given, i);
        values[i] = NULL;
        if (bytes != Py_None && !(values[i] = PyBytes_AsString(bytes))) return NULL;
    }
    return launch(choice, (void *)(uintptr_t)stream, values, count);
}

PyObject *tsm_native_set_symbol(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const tsm_choice *choice;
    unsigned long long stream;
    const char *name, *bytes;
    Py_ssize_t size;
    tsm_message message;
    if (!PyArg_ParseTuple(arguments, "O&Ksy#", tsm_native_choice, &choice, &stream, &name, &bytes,
                          &size))
        return NULL;
    if (tsm_choice_set_symbol(choice, (void *)(uintptr_t)stream, name, bytes, (size_t)size,
                              &message))
        return tsm_native_raise(message.text);
    Py_RETURN_NONE;
}

/* ---- The Launcher type ---- */

typedef struct launcher {
    PyObject_HEAD PyObject *plan;
} launcher;

/* The members of winner.py's _Plan and _ArrayRule. */
enum { PLAN_CHOICE, PLAN_COUNT, PLAN_STREAM, PLAN_RULES };
enum { RULE_TYPE, RULE_READERS, RULE_EXPECTED, RULE_ADDRESS };

typedef struct launch_frame {
    void *stream;
    void *values[TSM_NATIVE_MAX_ARGUMENTS];
    uint64_t words[TSM_NATIVE_MAX_ARGUMENTS];
} launch_frame;

/* Takes over the reference to `number`, which may be NULL. */
static bool take_word(PyObject *number, uint64_t *word) {
    if (!number) return false;
    *word = PyLong_AsUnsignedLongLong(number);
    Py_DECREF(number);
    return *word != UINT64_MAX;
}

static PyObject *call_with(PyObject *function, PyObject *argument) {
    return PyObject_CallFunctionObjArgs(function, argument, NULL);
}

static bool read_array(PyObject *rule, PyObject *array, uint64_t *address) {
    if ((PyObject *)Py_TYPE(array) != PyTuple_GetItem(rule, RULE_TYPE)) return false;
    PyObject *readers = PyTuple_GetItem(rule, RULE_READERS);
    PyObject *expected = PyTuple_GetItem(rule, RULE_EXPECTED);
    for (Py_ssize_t i = PyTuple_Size(readers); i-- > 0;) {
        PyObject *fact = call_with(PyTuple_GetItem(readers, i), array);
        if (!fact) return false;
        const int is_equal = PyObject_RichCompareBool(fact, PyTuple_GetItem(expected, i), Py_EQ);
        Py_DECREF(fact);
        if (is_equal != 1) return false;
    }
    return take_word(call_with(PyTuple_GetItem(rule, RULE_ADDRESS), array), address);
}

static bool read_scalar(PyObject *pack, PyObject *value, uint64_t *word) {
    PyObject *bytes = call_with(pack, value);
    if (!bytes) return false;
    const size_t size = (size_t)PyBytes_Size(bytes);
    const bool fits = size <= sizeof *word;
    if (fits) memcpy(word, PyBytes_AsString(bytes), size);
    Py_DECREF(bytes);
    return fits;
}

/* False, perhaps with an exception set, if the plan does not cover this call. */
static bool read_call(PyObject *plan, PyObject *arguments, Py_ssize_t count, launch_frame *frame) {
    PyObject *rules = PyTuple_GetItem(plan, PLAN_RULES);
    const Py_ssize_t given = PyTuple_Size(arguments);
    if (given != PyTuple_Size(rules) || count > TSM_NATIVE_MAX_ARGUMENTS) return false;
    for (Py_ssize_t i = 0; i < count; i++) frame->values[i] = NULL;
    for (Py_ssize_t i = 0; i < given; i++) {
        PyObject *rule = PyTuple_GetItem(rules, i), *value = PyTuple_GetItem(arguments, i);
        if (rule == Py_None) {
            if (value != Py_None) return false;
            continue;
        }
        uint64_t *word = frame->values[i] = &frame->words[i];
        const bool is_array = PyTuple_Check(rule);
        if (!(is_array ? read_array(rule, value, word) : read_scalar(rule, value, word)))
            return false;
    }
    uint64_t stream;
    if (!take_word(PyObject_CallNoArgs(PyTuple_GetItem(plan, PLAN_STREAM)), &stream)) return false;
    frame->stream = (void *)(uintptr_t)stream;
    return true;
}

/* False if the plan does not cover the call. Otherwise `*result` is the call's. */
static bool follow_plan(PyObject *plan, PyObject *arguments, PyObject **result) {
    launch_frame frame;
    const Py_ssize_t count = PyLong_AsSsize_t(PyTuple_GetItem(plan, PLAN_COUNT));
    if (read_call(plan, arguments, count, &frame)) {
        const void *choice = PyBytes_AsString(PyTuple_GetItem(plan, PLAN_CHOICE));
        *result = launch(choice, frame.stream, frame.values, count);
        return true;
    }
    *result = NULL;
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return true; /* Ctrl-C */
    PyErr_Clear();
    return false;
}

static PyObject *launcher_call(PyObject *self, PyObject *arguments, PyObject *keywords) {
    PyObject *plan = ((launcher *)self)->plan, *result;
    if (plan && !(keywords && PyDict_Size(keywords))) {
        Py_INCREF(plan); /* another thread may replace it */
        const bool followed = follow_plan(plan, arguments, &result);
        Py_DECREF(plan);
        if (followed) return result;
    }
    PyObject *method = PyObject_GetAttrString(self, "_check_and_launch");
    result = method ? PyObject_Call(method, arguments, keywords) : NULL;
    Py_XDECREF(method);
    return result;
}

static PyObject *launcher_set_plan(PyObject *self, PyObject *plan) {
    PyObject *old = ((launcher *)self)->plan;
    ((launcher *)self)->plan = Py_NewRef(plan);
    Py_XDECREF(old);
    Py_RETURN_NONE;
}

static void launcher_free(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    const freefunc release = (freefunc)PyType_GetSlot(type, Py_tp_free);
    Py_CLEAR(((launcher *)self)->plan);
    release(self);
    Py_DECREF(type);
}

PyObject *tsm_native_launcher_type(void) {
    static PyMethodDef methods[] = {{"_set_plan", launcher_set_plan, METH_O}, {0}};
    PyType_Slot slots[] = {{Py_tp_call, (void *)launcher_call},
                           {Py_tp_dealloc, (void *)launcher_free},
                           {Py_tp_methods, methods},
                           {0}};
    PyType_Spec spec = {"tilesmith._native.Launcher", sizeof(launcher), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    return PyType_FromSpec(&spec);
}
