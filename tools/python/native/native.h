/* tilesmith._native: libtilesmith for the Python package. It keeps to Python's stable ABI, so one
 * wheel serves every version from 3.10 on. tilesmith/_native.pyi describes its functions. A choice
 * crosses into Python as the bytes of its struct. */
#ifndef TSM_PYTHON_NATIVE_H
#define TSM_PYTHON_NATIVE_H

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <tilesmith.h>

/* More than any spec may have. */
enum { TSM_NATIVE_MAX_ARGUMENTS = 256 };

/* Raises tilesmith.Error, and returns NULL. */
static inline PyObject *tsm_native_raise(const char *cause) {
    PyObject *errors = PyImport_ImportModule("tilesmith.errors");
    PyObject *type = errors ? PyObject_GetAttrString(errors, "Error") : NULL;
    if (type) PyErr_Format(type, "%s", cause);
    Py_XDECREF(type);
    Py_XDECREF(errors);
    return NULL;
}

/* A converter for PyArg_ParseTuple's "O&". The `const tsm_choice *` points into the object. */
static inline int tsm_native_choice(PyObject *bytes, void *choice) {
    *(const void **)choice = PyBytes_AsString(bytes);
    return *(const void **)choice != NULL;
}

/* store.c */
PyObject *tsm_native_open(PyObject *module, PyObject *arguments);
PyObject *tsm_native_reload(PyObject *module, PyObject *store);
PyObject *tsm_native_keep_open(PyObject *module, PyObject *store);
PyObject *tsm_native_save_misses(PyObject *module, PyObject *arguments);
PyObject *tsm_native_lookup(PyObject *module, PyObject *arguments);

/* launch.c */
PyObject *tsm_native_launch(PyObject *module, PyObject *arguments);
PyObject *tsm_native_set_symbol(PyObject *module, PyObject *arguments);
PyObject *tsm_native_launcher_type(void);

/* xla.c */
PyObject *tsm_native_xla_handler(void);

#endif
