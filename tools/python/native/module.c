#include "tools/python/native/native.h"

static PyMethodDef functions[] = {{"open", tsm_native_open, METH_VARARGS},
                                  {"reload", tsm_native_reload, METH_O},
                                  {"keep_open", tsm_native_keep_open, METH_O},
                                  {"save_misses", tsm_native_save_misses, METH_VARARGS},
                                  {"lookup", tsm_native_lookup, METH_VARARGS},
                                  {"launch", tsm_native_launch, METH_VARARGS},
                                  {"set_symbol", tsm_native_set_symbol, METH_VARARGS},
                                  {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "tilesmith._native", NULL, 0, functions};

/* Takes over the reference to `value`. */
static int add(PyObject *module, const char *name, PyObject *value) {
    const int result = PyModule_AddObjectRef(module, name, value);
    Py_XDECREF(value);
    return result;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    if (!module) return NULL;
    if (add(module, "Launcher", tsm_native_launcher_type()) ||
        add(module, "xla_handler", tsm_native_xla_handler()) ||
        PyModule_AddStringConstant(module, "version", tsm_version()))
        Py_CLEAR(module);
    return module;
}

#ifdef __SANITIZE_ADDRESS__
/* The interpreter is built without the sanitizers, whose runtime therefore comes with this module.
 */
__attribute__((visibility("default"))) const char *__asan_default_options(void);

const char *__asan_default_options(void) {
    return "verify_asan_link_order=0:detect_leaks=0";
}
#endif
