/* Reads a spec file, with its sources and the headers that they include. The file is YAML, or a T1
 * tuning problem in JSON. */
#ifndef TSM_SPEC_LOAD_H
#define TSM_SPEC_LOAD_H

#include "tuner/model/spec.h"
#include "tuner/spec/limits.h"

/* The caller frees the spec with tsm_spec_free. An error names the file, the line and the cause.
 * A path that does not exist is also sought among the shipped specs, with or without ".yaml". */
tsm_status tsm_spec_load(const char *path, tsm_spec **spec, tsm_error *error);

/* For counting a space: the kernel, its source, launch and arguments may be missing, and those of a
 * T1 file are not read. Such a spec cannot be run. */
tsm_status tsm_spec_load_space(const char *path, tsm_spec **spec, tsm_error *error);

/* As tsm_spec_load, with the changes that a calling program, such as the Python package, asks for.
 * `request` is NULL, or a JSON file with these keys, all of which may be left out:
 *
 *   spec        a file to read as if it were at `path`
 *   source      the source file
 *   values      scalars' names and values
 *   rtol, atol  the tolerances
 *   socket      where each runner asks for data, as tuner/runner/caller.h describes
 *   arrays      the names of the buffers that the caller fills
 *   reference   the caller gives the expected outputs, and this text changes when its way does */
tsm_status tsm_spec_load_for_caller(const char *path, const char *request, tsm_spec **spec,
                                    tsm_error *error);

/* Reads these bytes as if they were the file at `path`. */
tsm_status tsm_spec_parse(const char *path, const char *bytes, size_t size, bool space_only,
                          tsm_spec **spec, tsm_error *error);

#endif
