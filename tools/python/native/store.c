/* Stores and lookups. */
#include "tools/python/native/native.h"

enum { MAX_EXTENTS = 64 };

static const char store_name[] = "tilesmith.Store";

static void close_store(PyObject *capsule) {
    tsm_store_close(PyCapsule_GetPointer(capsule, store_name));
}

static int to_store(PyObject *capsule, void *store) {
    *(void **)store = PyCapsule_GetPointer(capsule, store_name);
    return *(void **)store != NULL;
}

PyObject *tsm_native_open(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    int is_strict, counts_misses;
    if (!PyArg_ParseTuple(arguments, "ypp", &path, &is_strict, &counts_misses)) return NULL;
    unsigned flags = TSM_OPERATIONS;
    if (is_strict) flags |= TSM_STRICT;
    if (counts_misses) flags |= TSM_COUNT_MISSES;
    tsm_store *store;
    tsm_message message;
    if (tsm_store_open(path, flags, &store, &message)) return tsm_native_raise(message.text);
    PyObject *capsule = PyCapsule_New(store, store_name, close_store);
    if (!capsule) tsm_store_close(store);
    return capsule;
}

PyObject *tsm_native_reload(PyObject *Py_UNUSED(module), PyObject *store) {
    tsm_store *opened;
    tsm_message message;
    if (!to_store(store, &opened)) return NULL;
    if (tsm_store_reload(opened, NULL, &message)) return tsm_native_raise(message.text);
    Py_RETURN_NONE;
}

PyObject *tsm_native_keep_open(PyObject *Py_UNUSED(module), PyObject *store) {
    if (PyCapsule_SetDestructor(store, NULL)) return NULL;
    Py_RETURN_NONE;
}

PyObject *tsm_native_save_misses(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tsm_store *store;
    const char *path;
    tsm_message message;
    if (!PyArg_ParseTuple(arguments, "O&y", to_store, &store, &path)) return NULL;
    if (tsm_store_save_misses(store, path, &message)) return tsm_native_raise(message.text);
    Py_RETURN_NONE;
}

/* Takes over the reference to `item`. On failure the list is dropped. */
static void append(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item)) Py_CLEAR(*list);
    Py_XDECREF(item);
}

static PyObject *parameters_of(const tsm_choice *choice) {
    PyObject *list = PyList_New(0);
    tsm_extent item;
    for (size_t i = 0; list && tsm_choice_parameter(choice, i, &item) == TSM_SUCCESS; i++)
        append(&list, Py_BuildValue("sLz", item.name, (long long)item.value, item.word));
    return list;
}

/* Takes over the reference to `fields`. */
static PyObject *operand_of(const tsm_operand *item, PyObject *fields) {
    return Py_BuildValue("szIIKLKKN", item->name, item->type, item->kind, item->is_supplied,
                         (unsigned long long)item->bytes, (long long)item->value,
                         (unsigned long long)item->pointer_count, (unsigned long long)item->offset,
                         fields);
}

static PyObject *fields_of(const tsm_choice *choice, size_t argument) {
    PyObject *list = PyList_New(0);
    tsm_operand item;
    for (size_t i = 0; list && tsm_choice_field(choice, argument, i, &item) == TSM_SUCCESS; i++)
        append(&list, operand_of(&item, PyList_New(0)));
    return list;
}

static PyObject *operands_of(const tsm_choice *choice) {
    PyObject *list = PyList_New(0);
    tsm_operand item;
    for (size_t i = 0; list && tsm_choice_operand(choice, i, &item) == TSM_SUCCESS; i++)
        append(&list, operand_of(&item, fields_of(choice, i)));
    return list;
}

static PyObject *describe(const tsm_choice *choice, const tsm_gpu *gpu) {
    const uint32_t *grid = choice->grid, *block = choice->block;
    return Py_BuildValue("{sy# sI sI s(III) s(III) sI sd sz ss sN sN}", "choice", choice,
                         (Py_ssize_t)sizeof *choice, "match", choice->match, "notes", choice->notes,
                         "grid", grid[0], grid[1], grid[2], "block", block[0], block[1], block[2],
                         "shared_bytes", choice->shared_bytes, "time_us", choice->time_us,
                         "tuned_shape", choice->tuned_shape, "arch", tsm_gpu_arch(gpu),
                         "parameters", parameters_of(choice), "operands", operands_of(choice));
}

/* The strings stay the list's. Returns the count, or -1. */
static Py_ssize_t read_shape(PyObject *list, tsm_extent shape[MAX_EXTENTS]) {
    const Py_ssize_t count = PyList_Size(list);
    if (count > MAX_EXTENTS) {
        tsm_native_raise("the shape has too many values");
        return -1;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        long long value;
        if (!PyArg_ParseTuple(PyList_GetItem(list, i), "sLz", &shape[i].name, &value,
                              &shape[i].word))
            return -1;
        shape[i].value = value;
    }
    return count;
}

PyObject *tsm_native_lookup(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tsm_store *store;
    const char *kernel, *arch, *device_name;
    PyObject *list;
    int index;
    if (!PyArg_ParseTuple(arguments, "O&sOzzi", to_store, &store, &kernel, &list, &arch,
                          &device_name, &index))
        return NULL;
    tsm_extent shape[MAX_EXTENTS];
    const Py_ssize_t count = read_shape(list, shape);
    if (count < 0) return NULL;
    const tsm_gpu *gpu;
    tsm_message message;
    const tsm_result found = arch ? tsm_gpu_named(store, arch, device_name, 0, &gpu, &message)
                                  : tsm_gpu_detect(store, index, &gpu, &message);
    if (found != TSM_SUCCESS) return tsm_native_raise(message.text);
    tsm_choice choice;
    const tsm_result result = tsm_lookup(store, kernel, gpu, shape, (size_t)count, &choice);
    if (result == TSM_SUCCESS) return describe(&choice, gpu);
    tsm_lookup_explain(store, kernel, gpu, shape, (size_t)count, &message);
    if (result != TSM_NO_MATCH) return tsm_native_raise(message.text);
    return PyUnicode_FromFormat("%s", message.text);
}
