#include "tuner/spec/t1.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "tuner/base/number.h"
#include "tuner/expr/expr.h"
#include "tuner/expr/token.h"
#include "tuner/model/config.h"
#include "tuner/spec/python.h"

enum { AXES = 3, SMALL = 16 };

/* A list or a mapping that is still being filled. */
typedef struct collection {
    tsm_yaml node;
    const tsm_yaml **keys, **items;
    size_t capacity;
} collection;

/* When memory runs out, `failed` is set and the spares stand in, to be checked once at the end. */
typedef struct translator {
    tsm_arena *arena;
    tsm_error *error;
    bool failed;
    tsm_yaml spare_node;
    collection spare;
    tsm_text text;
    const tsm_yaml *kernel;
    collection *spec, *parameters;
    const char *sizes[AXES]; /* what ProblemSize[i] stands for */
} translator;

static const tsm_yaml *scalar(translator *work, const tsm_yaml *origin, const char *text) {
    tsm_yaml *node = tsm_arena_array(work->arena, 1, sizeof *node);
    const char *kept = tsm_arena_copy(work->arena, text);
    work->failed |= !node || !kept;
    if (!node || !kept) return &work->spare_node;
    *node = (tsm_yaml){TSM_YAML_SCALAR, origin->line, origin->file, kept};
    return node;
}

/* A scalar of what has been written to work->text, which is emptied. */
static const tsm_yaml *written(translator *work, const tsm_yaml *origin) {
    const tsm_yaml *node = scalar(work, origin, tsm_text_string(&work->text));
    tsm_text_truncate(&work->text, 0);
    return node;
}

static collection *make(translator *work, const tsm_yaml *origin, tsm_yaml_kind kind,
                        size_t capacity) {
    collection *made = tsm_arena_array(work->arena, 1, sizeof *made);
    const tsm_yaml **items = tsm_arena_array(work->arena, 2 * capacity, sizeof(tsm_yaml *));
    work->failed |= !made || !items;
    if (!made || !items) return &work->spare;
    *made = (collection){{kind, origin->line, origin->file, "", 0, items, items + capacity},
                         items + capacity,
                         items,
                         capacity};
    return made;
}

/* `key` is NULL in a list. A NULL value is left out. */
static void put(translator *work, collection *into, const char *key, const tsm_yaml *value) {
    if (!value || into->node.count == into->capacity) return;
    if (key) into->keys[into->node.count] = scalar(work, value, key);
    into->items[into->node.count++] = value;
}

static collection *put_new(translator *work, collection *into, const char *key,
                           const tsm_yaml *origin, tsm_yaml_kind kind, size_t capacity) {
    collection *made = make(work, origin, kind, capacity);
    put(work, into, key, &made->node);
    return made;
}

static bool is(const tsm_yaml *mapping, const char *key, const char *word) {
    const tsm_yaml *value = tsm_yaml_get(mapping, key);
    return value && !strcasecmp(value->text, word);
}

static tsm_status unsupported(const translator *work, const tsm_yaml *mapping, const char *key) {
    const tsm_yaml *value = tsm_yaml_get(mapping, key);
    return tsm_yaml_fail(value, work->error, "%s '%.100s' is not supported", key, value->text);
}

static tsm_status blame(const translator *work, const tsm_yaml *node, tsm_status status) {
    if (status != TSM_OK)
        tsm_error_prefix(work->error, "%s:%d: in '%.200s': ", node->file, node->line, node->text);
    return status;
}

/* Kernel Tuner's max(p) and min(p) are over the values of a parameter. */
static bool add_extreme(const translator *work, tsm_expr_token name, bool highest, tsm_text *text) {
    const tsm_yaml *parameters = &work->parameters->node;
    for (size_t i = 0; i < parameters->count; i++) {
        if (!tsm_token_is(name, parameters->keys[i]->text)) continue;
        int64_t best = highest ? INT64_MIN : INT64_MAX, value;
        for (size_t j = 0; j < parameters->items[i]->count; j++) {
            if (!tsm_parse_integer(parameters->items[i]->items[j]->text, &value)) return false;
            if (highest == (value > best)) best = value;
        }
        tsm_text_format(text, "(%" PRId64 ")", best);
        return true;
    }
    return false;
}

static void substitute(const translator *work, const char *text, tsm_text *result) {
    for (tsm_expr_token next[4]; (next[0] = tsm_token_at(text)).kind != TSM_TOKEN_END;) {
        for (size_t i = 1; i < TSM_COUNT(next); i++)
            next[i] = tsm_token_at(next[i - 1].start + next[i - 1].length);
        const bool highest = tsm_token_is(next[0], "max");
        const unsigned axis = (unsigned)(*next[2].start - '0');
        size_t last = 3;
        tsm_text_add_bytes(result, text, (size_t)(next[0].start - text));
        if (tsm_token_is(next[0], "ProblemSize") && tsm_token_is(next[1], "[") &&
            next[2].length == 1 && axis < AXES && work->sizes[axis] && tsm_token_is(next[3], "]")) {
            tsm_text_add(result, work->sizes[axis]);
        } else if (!((highest || tsm_token_is(next[0], "min")) && tsm_token_is(next[1], "(") &&
                     tsm_token_is(next[3], ")") && add_extreme(work, next[2], highest, result))) {
            tsm_text_add_bytes(result, next[0].start, next[0].length);
            last = 0;
        }
        text = next[last].start + next[last].length;
    }
}

/* Writes the node's expression to work->text. */
static tsm_status write_expression(translator *work, const tsm_yaml *node, tsm_python_use use) {
    const char *python = "";
    TSM_TRY(tsm_yaml_text(node, "an expression", &python, work->error));
    if (strlen(python) > TSM_EXPR_MAX_LENGTH || work->text.length > TSM_EXPR_MAX_LENGTH)
        return tsm_yaml_fail(node, work->error,
                             "the expression is longer than the limit of %d characters",
                             TSM_EXPR_MAX_LENGTH);
    tsm_text plain = {0};
    substitute(work, python, &plain);
    work->failed |= plain.failed;
    const tsm_status status =
        tsm_python_expression(tsm_text_string(&plain), use, &work->text, work->error);
    tsm_text_free(&plain);
    return blame(work, node, status);
}

static tsm_status write_factor(translator *work, const tsm_yaml *node) {
    tsm_text_add(&work->text, "(");
    TSM_TRY(write_expression(work, node, TSM_PYTHON_SIZE));
    tsm_text_add(&work->text, ")");
    return TSM_OK;
}

static tsm_status put_size(translator *work, collection *into, const char *key,
                           const tsm_yaml *node) {
    if (!node) return TSM_OK;
    TSM_TRY(write_expression(work, node, TSM_PYTHON_SIZE));
    put(work, into, key, written(work, node));
    return TSM_OK;
}

static tsm_status translate_values(translator *work, const tsm_yaml **node) {
    const tsm_value *values;
    size_t count;
    if ((*node)->kind == TSM_YAML_LIST) return TSM_OK;
    TSM_TRY(blame(work, *node,
                  tsm_python_list((*node)->text, work->arena, &values, &count, work->error)));
    collection *list = make(work, *node, TSM_YAML_LIST, count);
    for (size_t i = 0; i < count; i++) {
        tsm_value_format(values[i], &work->text);
        put(work, list, NULL, written(work, *node));
    }
    *node = &list->node;
    return TSM_OK;
}

static bool is_listed(const tsm_yaml *value, const tsm_yaml *values) {
    for (size_t i = 0; value && i < values->count; i++)
        if (tsm_value_of(value->text).number == tsm_value_of(values->items[i]->text).number)
            return true;
    return false;
}

/* Real files give defaults that are not among the values; the first value stands in for those. */
static tsm_status translate_parameters(translator *work, const tsm_yaml *list, bool with_default) {
    const size_t count = tsm_yaml_length(list);
    size_t value_count = 0;
    if (count > TSM_MAX_PARAMETERS)
        return tsm_yaml_fail(list, work->error, "more than the limit of %d parameters",
                             TSM_MAX_PARAMETERS);
    work->parameters = put_new(work, work->spec, "parameters", list, TSM_YAML_MAPPING, count);
    collection *defaults = make(work, list, TSM_YAML_MAPPING, count);
    for (size_t i = 0; i < count; i++) {
        const tsm_yaml *item = tsm_yaml_item(list, i), *name, *values;
        const tsm_yaml *chosen = tsm_yaml_get(item, "Default");
        TSM_TRY(tsm_yaml_require(item, "a tuning parameter", "Name", &name, work->error));
        TSM_TRY(tsm_yaml_require(item, "a tuning parameter", "Values", &values, work->error));
        TSM_TRY(translate_values(work, &values));
        if ((value_count += values->count) > TSM_YAML_MAX_NODES)
            return tsm_yaml_fail(values, work->error, "more than the limit of %d values in all",
                                 TSM_YAML_MAX_NODES);
        put(work, work->parameters, name->text, values);
        if (values->count)
            put(work, defaults, name->text, is_listed(chosen, values) ? chosen : values->items[0]);
    }
    if (with_default) put(work, work->spec, "default", &defaults->node);
    return TSM_OK;
}

static tsm_status translate_conditions(translator *work, const tsm_yaml *list) {
    if (!list) return TSM_OK;
    collection *constraints =
        put_new(work, work->spec, "constraints", list, TSM_YAML_LIST, tsm_yaml_length(list));
    for (size_t i = 0; i < tsm_yaml_length(list); i++) {
        const tsm_yaml *text;
        TSM_TRY(tsm_yaml_require(tsm_yaml_item(list, i), "a condition", "Expression", &text,
                                 work->error));
        TSM_TRY(write_expression(work, text, TSM_PYTHON_CONDITION));
        put(work, constraints, NULL, written(work, text));
    }
    return TSM_OK;
}

/* The numbers of ProblemSize become the shape, so that --shape can change them. */
static tsm_status translate_shape(translator *work) {
    static const char *const names[AXES] = {"size_x", "size_y", "size_z"};
    const tsm_yaml *list = tsm_yaml_get(work->kernel, "ProblemSize");
    if (!list) return TSM_OK;
    if (tsm_yaml_length(list) > AXES)
        return tsm_yaml_fail(list, work->error, "ProblemSize has more than three entries");
    collection *shape = put_new(work, work->spec, "shapes", list, TSM_YAML_MAPPING, AXES);
    for (size_t i = 0; i < tsm_yaml_length(list); i++) {
        const tsm_yaml *size = tsm_yaml_item(list, i);
        const char *letter = names[i] + strlen("size_");
        if (tsm_value_of(size->text).word) {
            TSM_TRY(write_factor(work, size));
            work->sizes[i] = written(work, size)->text;
        } else {
            work->sizes[i] = tsm_yaml_get(&work->parameters->node, letter) ? names[i] : letter;
            put(work, shape, work->sizes[i], size);
        }
    }
    return TSM_OK;
}

/* Where a file has both, Kernel Tuner goes by ProblemSize and GridDiv, and not by GlobalSize. */
static tsm_status write_grid(translator *work, size_t axis, const char *key,
                             const tsm_yaml *block) {
    static const char *const divisor_keys[AXES] = {"GridDivX", "GridDivY", "GridDivZ"};
    const tsm_yaml *divisors = tsm_yaml_get(work->kernel, divisor_keys[axis]);
    const tsm_yaml *global = tsm_yaml_get(tsm_yaml_get(work->kernel, "GlobalSize"), key);
    const bool by_problem =
        work->sizes[axis] && (divisors || !global || tsm_yaml_get(work->kernel, "GridDivX"));
    if (!by_problem && !global) {
        tsm_text_add(&work->text, "1");
        if (axis) return TSM_OK;
        return tsm_yaml_fail(work->kernel, work->error,
                             "KernelSpecification needs 'GlobalSize' with 'X', or 'ProblemSize'");
    }
    if (!by_problem && !is(work->kernel, "GlobalSizeType", "OpenCL"))
        return write_expression(work, global, TSM_PYTHON_SIZE);
    if (!by_problem || !divisors) divisors = block;
    tsm_text_format(&work->text, "ceil_div(%s", by_problem ? work->sizes[axis] : "");
    if (!by_problem) TSM_TRY(write_factor(work, global));
    for (size_t i = 0; i < tsm_yaml_length(divisors); i++) {
        tsm_text_add(&work->text, i ? " * " : ", ");
        TSM_TRY(write_factor(work, tsm_yaml_item(divisors, i)));
    }
    tsm_text_add(&work->text, tsm_yaml_length(divisors) ? ")" : ", 1)");
    return TSM_OK;
}

static tsm_status translate_launch(translator *work) {
    static const char *const keys[AXES] = {"X", "Y", "Z"};
    const tsm_yaml *local;
    TSM_TRY(
        tsm_yaml_require(work->kernel, "KernelSpecification", "LocalSize", &local, work->error));
    TSM_TRY(tsm_yaml_check_keys(local, "LocalSize", NULL, work->error));
    collection *launch = put_new(work, work->spec, "launch", local, TSM_YAML_MAPPING, SMALL);
    collection *block = put_new(work, launch, "block", local, TSM_YAML_LIST, AXES);
    collection *grid = put_new(work, launch, "grid", local, TSM_YAML_LIST, AXES);
    const tsm_yaml *global = tsm_yaml_get(work->kernel, "GlobalSize");
    for (size_t i = 0; i < AXES; i++) {
        const tsm_yaml *size = tsm_yaml_get(local, keys[i]);
        TSM_TRY(put_size(work, block, NULL, size ? size : scalar(work, local, "1")));
        TSM_TRY(write_grid(work, i, keys[i], size));
        put(work, grid, NULL, written(work, global ? global : work->kernel));
    }
    return put_size(work, launch, "shared_bytes", tsm_yaml_get(work->kernel, "SharedMemory"));
}

static tsm_status translate_fill(translator *work, const tsm_yaml *item, collection *buffer) {
    const tsm_yaml *value = tsm_yaml_get(item, "FillValue");
    double bound;
    if (is(item, "FillType", "BinaryRaw")) {
        TSM_TRY(tsm_yaml_require(item, "BinaryRaw", "DataSource", &value, work->error));
        put(work, put_new(work, buffer, "fill", value, TSM_YAML_MAPPING, 1), "file", value);
    } else if (is(item, "FillType", "Random")) {
        if (!value || !tsm_parse_real(value->text, &bound) || bound <= 0) return TSM_OK;
        collection *range = put_new(work, buffer, "fill", value, TSM_YAML_LIST, 2);
        put(work, range, NULL, scalar(work, value, "0"));
        put(work, range, NULL, value);
    } else if (!tsm_yaml_get(item, "FillType") || is(item, "FillType", "Constant")) {
        put(work, buffer, "fill", value ? value : scalar(work, item, "zero"));
    } else {
        return unsupported(work, item, "FillType");
    }
    return TSM_OK;
}

/* An output is inout, since T1 gives it contents that the kernel may count on. */
static tsm_status translate_argument(translator *work, const tsm_yaml *item, collection *arguments,
                                     collection *symbols) {
    const tsm_yaml *name = tsm_yaml_get(item, "Name"), *type, *amount;
    collection *argument = make(work, item, TSM_YAML_MAPPING, SMALL);
    TSM_TRY(tsm_yaml_require(item, "an argument", "Type", &type, work->error));
    if (!name) tsm_text_format(&work->text, "argument%zu", arguments->node.count + 1);
    put(work, argument, "name", name ? name : written(work, item));
    put(work, argument, "type", type);
    const bool is_symbol = is(item, "MemoryType", "Symbol");
    put(work, is_symbol ? symbols : arguments, NULL, &argument->node);
    if (is(item, "MemoryType", "Scalar") || (is_symbol && !tsm_yaml_get(item, "Size"))) {
        TSM_TRY(tsm_yaml_require(item, "a scalar", "FillValue", &amount, work->error));
        double real;
        const bool is_float = strpbrk(type->text, "fd") && !strstr(type->text, "unsigned");
        if (tsm_parse_real(amount->text, &real))
            put(work, argument, "value", amount);
        else if (is_float && strchr(amount->text, '/'))
            return unsupported(work, item, "FillValue");
        else
            TSM_TRY(put_size(work, argument, "value", amount));
        return TSM_OK;
    }
    if (tsm_yaml_get(item, "MemoryType") && !is_symbol && !is(item, "MemoryType", "Vector"))
        return unsupported(work, item, "MemoryType");
    TSM_TRY(tsm_yaml_require(item, "a vector", "Size", &amount, work->error));
    TSM_TRY(put_size(work, argument, "count", amount));
    if (is(item, "AccessType", "WriteOnly") || is(item, "AccessType", "ReadWrite") ||
        is(item, "Output", "1") || is(item, "Output", "true") ||
        (!is_symbol && !tsm_yaml_get(item, "AccessType")))
        put(work, argument, "role", scalar(work, item, "inout"));
    if (is(item, "MemType", "Constant") && !is_symbol) put(work, symbols, NULL, &argument->node);
    return translate_fill(work, item, argument);
}

static tsm_status translate_references(translator *work, const tsm_yaml *list) {
    if (!tsm_yaml_length(list)) return TSM_OK;
    collection *verify = put_new(work, work->spec, "verify", list, TSM_YAML_MAPPING, SMALL);
    collection *files =
        put_new(work, verify, "expected", list, TSM_YAML_MAPPING, tsm_yaml_length(list));
    for (size_t i = 0; i < tsm_yaml_length(list); i++) {
        const tsm_yaml *item = tsm_yaml_item(list, i), *target, *file;
        TSM_TRY(tsm_yaml_require(item, "a reference", "TargetName", &target, work->error));
        if (tsm_yaml_get(item, "FillType") && !is(item, "FillType", "BinaryRaw"))
            return tsm_yaml_fail(item, work->error,
                                 "in ReferenceArguments, FillType '%.100s' is not supported",
                                 tsm_yaml_get(item, "FillType")->text);
        TSM_TRY(tsm_yaml_require(item, "a reference", "DataSource", &file, work->error));
        put(work, files, target->text, file);
        if (i) continue;
        put(work, verify,
            is(item, "ValidationMethod", "SideBySideRelativeComparison") ? "rtol" : "atol",
            tsm_yaml_get(item, "ValidationThreshold"));
    }
    return TSM_OK;
}

/* Some files write [""] for no options. */
static void translate_options(translator *work, const tsm_yaml *list) {
    if (!list || list->kind != TSM_YAML_LIST) {
        put(work, work->spec, "options", list);
        return;
    }
    collection *options = put_new(work, work->spec, "options", list, TSM_YAML_LIST, list->count);
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i]->kind != TSM_YAML_SCALAR || *list->items[i]->text)
            put(work, options, NULL, list->items[i]);
}

static tsm_status translate_kernel(translator *work) {
    const tsm_yaml *kernel = work->kernel, *list = tsm_yaml_get(kernel, "Arguments"), *node;
    if (tsm_yaml_get(kernel, "Language") && !is(kernel, "Language", "CUDA") &&
        !is(kernel, "Language", "HIP"))
        return unsupported(work, kernel, "Language");
    TSM_TRY(tsm_yaml_require(kernel, "KernelSpecification", "KernelName", &node, work->error));
    TSM_TRY(tsm_yaml_require(kernel, "KernelSpecification", "KernelFile", &node, work->error));
    put(work, work->spec, "source", node);
    translate_options(work, tsm_yaml_get(kernel, "CompilerOptions"));
    TSM_TRY(translate_launch(work));
    const size_t count = tsm_yaml_length(list);
    collection *arguments = put_new(work, work->spec, "arguments", kernel, TSM_YAML_LIST, count);
    collection *symbols = put_new(work, work->spec, "symbols", kernel, TSM_YAML_LIST, count);
    for (size_t i = 0; i < count; i++)
        TSM_TRY(translate_argument(work, tsm_yaml_item(list, i), arguments, symbols));
    return translate_references(work, tsm_yaml_get(kernel, "ReferenceArguments"));
}

static tsm_status translate(translator *work, const tsm_yaml *root, bool space_only) {
    const tsm_yaml *space, *parameters, *kernel;
    TSM_TRY(tsm_yaml_require(root, "a T1 file", "ConfigurationSpace", &space, work->error));
    TSM_TRY(tsm_yaml_check_keys(space, "ConfigurationSpace",
                                (const char *const[]){"TuningParameters", "Conditions", NULL},
                                work->error));
    TSM_TRY(tsm_yaml_require(space, "ConfigurationSpace", "TuningParameters", &parameters,
                             work->error));
    put(work, work->spec, "kernel", tsm_yaml_get(work->kernel, "KernelName"));
    TSM_TRY(translate_parameters(work, parameters, !space_only));
    TSM_TRY(translate_shape(work));
    TSM_TRY(translate_conditions(work, tsm_yaml_get(space, "Conditions")));
    if (space_only) return TSM_OK;
    TSM_TRY(tsm_yaml_require(root, "a T1 file", "KernelSpecification", &kernel, work->error));
    return translate_kernel(work);
}

bool tsm_is_t1(const tsm_yaml *root) {
    return tsm_yaml_get(root, "ConfigurationSpace") || tsm_yaml_get(root, "KernelSpecification");
}

tsm_status tsm_t1_translate(const tsm_yaml *root, bool space_only, tsm_arena *arena,
                            const tsm_yaml **spec, tsm_error *error) {
    translator work = {arena, error, .kernel = tsm_yaml_get(root, "KernelSpecification")};
    work.spare_node = work.spare.node = (tsm_yaml){.file = root->file, .text = ""};
    work.spec = make(&work, root, TSM_YAML_MAPPING, SMALL);
    tsm_status status = translate(&work, root, space_only);
    if (work.failed || work.text.failed) status = tsm_fail_memory(error);
    tsm_text_free(&work.text);
    *spec = status == TSM_OK ? &work.spec->node : NULL;
    return status;
}
