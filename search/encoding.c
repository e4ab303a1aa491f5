#include "search/encoding.h"

#include <math.h>
#include <stdlib.h>

/* Every point has these inputs; the parameters' own follow. The second and third count odd values:
 * hardware works in powers of two, which matters more to a size than to a small count. */
enum { INPUT_ONE, INPUT_ODD_SIZES, INPUT_ODD_COUNTS, LARGEST_COUNT = 8 };

static const tsm_term shared_terms[] = {
    {TSM_TERM_AMPLITUDE, .usual = 3},
    {TSM_TERM_NOISE, .usual = 0.015f},
    {TSM_TERM_TREND, INPUT_ONE, .usual = 0.1f},
    {TSM_TERM_TREND, INPUT_ODD_SIZES, .usual = 0.03f, .slope = -0.6f},
    {TSM_TERM_TREND, INPUT_ODD_COUNTS, .usual = 0.02f, .slope = -0.15f},
};

/* The usual weights of a parameter's distances, if it were the only parameter. They are shared out
 * among all, so that two random points are as far apart in any space. */
static const float weight_place = 1, weight_odd = 0.5f, weight_value = 0.07f, weight_choice = 0.75f;

/* Those of the products of two sizes, which the pairs share out, and of the product of all. */
static const float weight_pairs = 0.25f, weight_all_sizes = 0.15f;

static bool is_odd(tsm_value value) {
    return !value.word && value.number > 0 && (value.number & (value.number - 1));
}

static int compare_values(const void *left, const void *right, void *values) {
    const tsm_value *a = (const tsm_value *)values + *(const uint16_t *)left;
    const tsm_value *b = (const tsm_value *)values + *(const uint16_t *)right;
    if (!a->word != !b->word) return a->word ? 1 : -1;
    return (a->number > b->number) - (a->number < b->number);
}

static bool sort_axis(tsm_axis *axis, const tsm_parameter *parameter, tsm_arena *arena) {
    axis->place = tsm_arena_array(arena, parameter->count, sizeof *axis->place);
    axis->sorted = tsm_arena_array(arena, parameter->count, sizeof *axis->sorted);
    if (!axis->place || !axis->sorted) return false;
    for (size_t i = 0; i < parameter->count; i++) {
        axis->sorted[i] = (uint16_t)i;
        axis->numbers += !parameter->values[i].word;
    }
    qsort_r(axis->sorted, parameter->count, sizeof *axis->sorted, compare_values,
            (void *)parameter->values);
    for (size_t i = 0; i < parameter->count; i++) axis->place[axis->sorted[i]] = (uint16_t)i;
    return true;
}

static float *add_feature(tsm_space_encoding *encoding, size_t parameter, size_t input) {
    const size_t count = encoding->parameters->items[parameter].count;
    float *table = tsm_arena_array(&encoding->arena, count, sizeof *table);
    encoding->features[encoding->feature_count++] = (tsm_feature){parameter, input, table};
    return table;
}

/* Returns the new input's table to fill, or NULL when memory runs out. */
static float *add_distance(tsm_space_encoding *encoding, size_t parameter, tsm_term_kind kind,
                           float usual) {
    const size_t input = encoding->kernel.input_count;
    usual /= (float)encoding->varied_count;
    tsm_kernel_add(&encoding->kernel, (tsm_term){kind, input, usual});
    return add_feature(encoding, parameter, input);
}

static bool describe_oddness(tsm_space_encoding *encoding, size_t p) {
    const tsm_parameter *parameter = &encoding->parameters->items[p];
    size_t odd = 0;
    for (size_t i = 0; i < parameter->count; i++) odd += is_odd(parameter->values[i]);
    if (!odd || odd == encoding->axes[p].numbers) return true;
    float *own = add_distance(encoding, p, TSM_TERM_GAP, weight_odd);
    float *sizes = add_feature(encoding, p, INPUT_ODD_SIZES);
    float *counts = add_feature(encoding, p, INPUT_ODD_COUNTS);
    if (!own || !sizes || !counts) return false;
    for (size_t i = 0; i < parameter->count; i++) {
        float *kind = parameter->values[i].number > LARGEST_COUNT ? sizes : counts;
        own[i] = kind[i] = is_odd(parameter->values[i]);
    }
    return true;
}

static bool describe(tsm_space_encoding *encoding, size_t p) {
    const tsm_parameter *parameter = &encoding->parameters->items[p];
    const tsm_axis *axis = &encoding->axes[p];
    const bool ordered = axis->numbers > 2;
    if (parameter->count < 2) return true;
    float *identity =
        add_distance(encoding, p, TSM_TERM_DIFFERS, ordered ? weight_value : weight_choice);
    if (!identity) return false;
    for (size_t i = 0; i < parameter->count; i++) identity[i] = axis->place[i];
    if (!ordered) return true;
    float *place = add_distance(encoding, p, TSM_TERM_GAP, weight_place);
    if (!place) return false;
    for (size_t i = 0; i < parameter->count; i++)
        place[i] = parameter->values[i].word ? 0.5f : identity[i] / (float)(axis->numbers - 1);
    return describe_oddness(encoding, p);
}

/* A size has three or more values, all positive numbers. Returns the log of its largest over its
 * smallest, or 0 for any other parameter. */
static double span_of_size(const tsm_space_encoding *encoding, size_t p) {
    const tsm_parameter *parameter = &encoding->parameters->items[p];
    const tsm_axis *axis = &encoding->axes[p];
    if (parameter->count < 3 || axis->numbers < parameter->count) return 0;
    const int64_t least = parameter->values[axis->sorted[0]].number,
                  most = parameter->values[axis->sorted[parameter->count - 1]].number;
    return least > 0 ? log((double)most / (double)least) : 0;
}

/* The log of the product, scaled to spread about as widely as one parameter's place. */
static bool add_product(tsm_space_encoding *encoding, const size_t *sizes, size_t count,
                        float usual) {
    const size_t input = encoding->kernel.input_count;
    double span = 0;
    for (size_t s = 0; s < count; s++) span = hypot(span, span_of_size(encoding, sizes[s]));
    tsm_kernel_add(&encoding->kernel, (tsm_term){TSM_TERM_GAP, input, usual});
    for (size_t s = 0; s < count; s++) {
        const tsm_parameter *parameter = &encoding->parameters->items[sizes[s]];
        float *factor = add_feature(encoding, sizes[s], input);
        if (!factor) return false;
        for (size_t i = 0; i < parameter->count; i++)
            factor[i] = (float)(log((double)parameter->values[i].number) / span);
    }
    return true;
}

/* Hardware feels products: the threads in a block, a tile's area, a thread's registers. Which of
 * them mean anything is left to the fit. */
static bool describe_products(tsm_space_encoding *encoding) {
    size_t sizes[TSM_MAX_PARAMETERS], count = 0;
    for (size_t p = 0; p < encoding->parameters->count; p++)
        if (span_of_size(encoding, p) > 0) sizes[count++] = p;
    if (count < 2) return true;
    const size_t pairs = count * (count - 1) / 2;
    for (size_t a = 0; a < count && pairs <= TSM_MAX_PAIRS; a++)
        for (size_t b = 0; b < a; b++)
            if (!add_product(encoding, (size_t[]){sizes[a], sizes[b]}, 2,
                             weight_pairs / (float)pairs))
                return false;
    return add_product(encoding, sizes, count, weight_all_sizes);
}

tsm_status tsm_encoding_create(tsm_space_encoding *encoding, const tsm_parameters *parameters,
                               tsm_error *error) {
    encoding->parameters = parameters;
    for (size_t t = 0; t < TSM_COUNT(shared_terms); t++)
        tsm_kernel_add(&encoding->kernel, shared_terms[t]);
    for (size_t p = 0; p < parameters->count; p++)
        if (parameters->items[p].count > 1) encoding->varied[encoding->varied_count++] = p;
    for (size_t p = 0; p < parameters->count; p++)
        if (!sort_axis(&encoding->axes[p], &parameters->items[p], &encoding->arena) ||
            !describe(encoding, p))
            return tsm_fail_memory(error);
    encoding->first_product = encoding->kernel.term_count;
    return describe_products(encoding) ? TSM_OK : tsm_fail_memory(error);
}

void tsm_encoding_free(tsm_space_encoding *encoding) {
    tsm_arena_free(&encoding->arena);
}

void tsm_encode(const tsm_space_encoding *encoding, const tsm_config *config, float *point) {
    for (size_t i = 0; i < encoding->kernel.input_count; i++) point[i * TSM_BLOCK] = i == INPUT_ONE;
    for (size_t i = 0; i < encoding->feature_count; i++) {
        const tsm_feature *feature = &encoding->features[i];
        point[feature->input * TSM_BLOCK] += feature->of_value[config->index[feature->parameter]];
    }
}

size_t tsm_encoding_odd_values(const tsm_space_encoding *encoding, const tsm_config *config) {
    float count = 0;
    for (size_t i = 0; i < encoding->feature_count; i++) {
        const tsm_feature *feature = &encoding->features[i];
        if (feature->input == INPUT_ODD_SIZES || feature->input == INPUT_ODD_COUNTS)
            count += feature->of_value[config->index[feature->parameter]];
    }
    return (size_t)count;
}
