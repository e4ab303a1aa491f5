#include "tuner/tune/probe_shapes.h"

#include <math.h>

enum { LONGEST_SCAN = 4096, MOST_BINDS = 96, LARGEST_STEP = 1 << 24 };
static const double largest_value = 0x1p60;

/* ---- What the spec makes of a shape ---- */

void tsm_chooser_problem(const tsm_shape_chooser *chooser, const tsm_point *point,
                         tsm_problem *problem) {
    const tsm_problem *tuned = chooser->tuned;
    tsm_shape shape = tuned->shape;
    for (size_t i = 0; i < tuned->spec->dimension_count; i++)
        shape.values[i].number = point->values[i];
    tsm_problem_init(problem, tuned->spec, &shape, &tuned->device);
}

/* What a bound call comes to. */
typedef struct call_facts {
    uint32_t threads;
    tsm_buffer_sizes sizes;
    int64_t count; /* of the argument that was asked about, or 0 if that is no buffer */
} call_facts;

static bool bind_at(const tsm_shape_chooser *chooser, const tsm_point *point, size_t argument,
                    call_facts *facts) {
    tsm_problem problem;
    tsm_call call;
    *facts = (call_facts){0};
    tsm_chooser_problem(chooser, point, &problem);
    if (tsm_problem_bind(&problem, chooser->config, &call, NULL) != TSM_OK) return false;
    facts->threads = call.block_threads;
    facts->sizes = tsm_call_buffer_sizes(&call);
    tsm_buffer_size size;
    if (argument < call.operation->argument_count &&
        call.operation->arguments[argument].kind == TSM_ARGUMENT_BUFFER &&
        tsm_call_size(&call, argument, &size, NULL))
        facts->count = (int64_t)size.elements;
    return true;
}

static bool is_allowed(const tsm_shape_chooser *chooser, const tsm_point *point) {
    tsm_problem problem;
    tsm_chooser_problem(chooser, point, &problem);
    return tsm_problem_allows(&problem, chooser->config);
}

tsm_shape_chooser tsm_shape_chooser_of(const tsm_problem *tuned, const tsm_config *config) {
    const tsm_spec *spec = tuned->spec;
    tsm_shape_chooser chooser = {tuned, config};
    for (size_t i = 0; i < spec->dimension_count; i++) {
        chooser.own.values[i] = tuned->shape.values[i].number;
        if (spec->dimensions[i].is_word || spec->dimensions[i].is_define) chooser.fixed |= 1u << i;
    }
    call_facts facts;
    bind_at(&chooser, &chooser.own, 0, &facts);
    chooser.threads = facts.threads;
    return chooser;
}

bool tsm_chooser_can_use(const tsm_shape_chooser *chooser, const tsm_point *point,
                         tsm_buffer_sizes *sizes) {
    call_facts facts;
    if (!is_allowed(chooser, point) || !bind_at(chooser, point, 0, &facts)) return false;
    if (sizes) *sizes = facts.sizes;
    return facts.threads == chooser->threads;
}

/* ---- From a wanted shape to a usable one ---- */

static size_t count_of(const tsm_shape_chooser *chooser) {
    return chooser->tuned->spec->dimension_count;
}

static bool is_free(const tsm_shape_chooser *chooser, size_t dimension) {
    return !(chooser->fixed >> dimension & 1) &&
           fabs((double)chooser->own.values[dimension]) < largest_value;
}

/* `direction` is 1 or -1. */
static int64_t round_to(int64_t value, int64_t step, int direction) {
    return (value + (direction > 0 ? step - 1 : 0)) / step * step;
}

/* Constraints are tried at every value. Where the spec has no meaning the steps grow. */
static bool scan(const tsm_shape_chooser *chooser, size_t dimension, int direction,
                 tsm_point *point) {
    int64_t *value = &point->values[dimension];
    const int64_t wanted = *value;
    int binds = 0;
    for (int i = 0; i < LONGEST_SCAN && binds<MOST_BINDS && * value> 0; i++) {
        int64_t step = 1;
        if (is_allowed(chooser, point)) {
            if (tsm_chooser_can_use(chooser, point, NULL)) return true;
            if (++binds > MOST_BINDS / 2) step = INT64_C(1) << (binds - MOST_BINDS / 2) / 4;
        }
        *value += direction * step;
    }
    for (int64_t step = 2; step <= LARGEST_STEP; step *= 2) {
        *value = round_to(wanted, step, direction);
        if (*value > 0 && tsm_chooser_can_use(chooser, point, NULL)) return true;
    }
    return false;
}

/* For constraints that tie dimensions together, so that none can move alone. */
static bool round_together(const tsm_shape_chooser *chooser, const tsm_point *wanted, int direction,
                           tsm_point *point) {
    for (int64_t step = 2; step <= LARGEST_STEP; step *= 2) {
        *point = *wanted;
        for (size_t i = 0; i < count_of(chooser); i++)
            if (wanted->values[i] != chooser->own.values[i])
                point->values[i] = round_to(wanted->values[i], step, direction);
        if (tsm_chooser_can_use(chooser, point, NULL)) return true;
    }
    return false;
}

static size_t moved(const tsm_shape_chooser *chooser, const tsm_point *point) {
    return tsm_point_differences(point, &chooser->own, count_of(chooser));
}

/* In doublings, roughly. */
static double distance(const tsm_shape_chooser *chooser, const tsm_point *a, const tsm_point *b) {
    double sum = 0;
    for (size_t i = 0; i < count_of(chooser); i++)
        sum += fabs(asinh((double)a->values[i]) - asinh((double)b->values[i]));
    return sum;
}

static bool make_usable(const tsm_shape_chooser *chooser, const tsm_point *wanted, int direction,
                        tsm_point *point) {
    *point = *wanted;
    if (tsm_chooser_can_use(chooser, point, NULL)) return moved(chooser, point) > 0;
    *point = chooser->own;
    for (size_t i = 0; i < count_of(chooser); i++) {
        if (wanted->values[i] == chooser->own.values[i]) continue;
        point->values[i] = wanted->values[i];
        if (!scan(chooser, i, direction, point)) point->values[i] = chooser->own.values[i];
    }
    tsm_point together;
    if (moved(chooser, point) < moved(chooser, wanted) &&
        round_together(chooser, wanted, direction, &together) &&
        (!moved(chooser, point) ||
         distance(chooser, &together, wanted) < distance(chooser, point, wanted)))
        *point = together;
    return moved(chooser, point) > 0;
}

/* ---- The shapes ---- */

static int64_t scaled(int64_t value, double factor) {
    return (int64_t)fmin(fmax(1, (double)value * factor), largest_value);
}

/* The next positive value in this direction that leaves this remainder, or else `own`. */
static int64_t step_to(int64_t own, int direction, int64_t modulus, int64_t remainder) {
    for (int64_t value = own + direction; value > 0; value += direction)
        if (value % modulus == remainder) return value;
    return own;
}

/* With many dimensions, such as batches and heads, those that are small stay so, or the shape as a
 * whole would be vast. */
static bool stays_small(int64_t own, size_t free_count) {
    return free_count > 3 && own < 128;
}

static int64_t prime_for(int64_t own, size_t place, size_t free_count) {
    static const int64_t primes[] = {131, 37, 67}, small_primes[] = {3, 7, 5};
    return (stays_small(own, free_count) ? small_primes : primes)[place % TSM_COUNT(primes)];
}

/* `place` counts the free dimensions before this one, and `is_singled_out` is the form's own. */
static int64_t wanted_value(tsm_shape_form form, int64_t own, size_t place, size_t free_count,
                            bool is_singled_out) {
    const int64_t prime = prime_for(own, place, free_count);
    const int64_t stretch = free_count == 1 ? 8 : 4;
    switch (form) {
    case TSM_FORM_SMALLEST: return 1;
    case TSM_FORM_PRIMES: return prime;
    case TSM_FORM_EVEN: return 2 * prime;
    case TSM_FORM_ALIGNED: return round_to(prime, prime < 16 ? 8 : 128, 1);
    case TSM_FORM_JUST_ABOVE: return own + 1;
    case TSM_FORM_LARGER: return (scaled(own, pow(2, 1 / (double)free_count)) + 2) | 1;
    case TSM_FORM_THIN: return is_singled_out ? 1 : prime;
    case TSM_FORM_LONG:
        return is_singled_out ? (scaled(own, (double)stretch) + 4) | 1 : scaled(own, 0.125) | 1;
    case TSM_FORM_STEP_UP: return is_singled_out ? step_to(own, 1, 2, 1) : own;
    case TSM_FORM_EVEN_STEP_UP: return is_singled_out ? step_to(own, 1, 4, 2) : own;
    case TSM_FORM_STEP_DOWN: return is_singled_out ? step_to(own, -1, 2, 1) : own;
    case TSM_FORM_EVEN_STEP_DOWN: return is_singled_out ? step_to(own, -1, 4, 2) : own;
    }
    return own;
}

static size_t free_count_of(const tsm_shape_chooser *chooser) {
    size_t count = 0;
    for (size_t i = 0; i < count_of(chooser); i++) count += is_free(chooser, i);
    return count;
}

static bool is_aligned(const tsm_shape_chooser *chooser) {
    for (size_t i = 0; i < count_of(chooser); i++)
        if (is_free(chooser, i) && chooser->own.values[i] % 128 != 0) return false;
    return true;
}

bool tsm_choose_form(const tsm_shape_chooser *chooser, tsm_shape_form form, size_t dimension,
                     tsm_point *point) {
    if (form >= TSM_FORM_THIN && !is_free(chooser, dimension)) return false;
    if (form == TSM_FORM_ALIGNED && is_aligned(chooser)) return false;
    const size_t free_count = free_count_of(chooser);
    size_t place = 0;
    tsm_point wanted = chooser->own;
    for (size_t i = 0; i < count_of(chooser); i++)
        if (is_free(chooser, i))
            wanted.values[i] =
                wanted_value(form, chooser->own.values[i], place++, free_count, i == dimension);
    if (form >= TSM_FORM_STEP_DOWN) return make_usable(chooser, &wanted, -1, point);
    if (make_usable(chooser, &wanted, 1, point)) return true;
    /* Where the spec sets a limit short of the wanted size, that limit is the shape to try. */
    const bool grows = form == TSM_FORM_LARGER || form == TSM_FORM_LONG;
    return grows && make_usable(chooser, &wanted, -1, point);
}

bool tsm_choose_check_shape(const tsm_shape_chooser *chooser, size_t index, tsm_point *point) {
    const tsm_shape *shape = &chooser->tuned->spec->check_shapes.items[index];
    *point = chooser->own;
    for (size_t i = 0; i < count_of(chooser); i++)
        if (!(chooser->fixed >> i & 1)) point->values[i] = shape->values[i].number;
    return moved(chooser, point) > 0 && tsm_chooser_can_use(chooser, point, NULL);
}

bool tsm_choose_rounded(const tsm_shape_chooser *chooser, int64_t multiple, int direction,
                        tsm_point *point) {
    tsm_point wanted = chooser->own;
    for (size_t i = 0; i < count_of(chooser); i++) {
        const int64_t own = chooser->own.values[i];
        if (!is_free(chooser, i) || stays_small(own, free_count_of(chooser))) continue;
        wanted.values[i] = own < multiple ? multiple : round_to(own, multiple, direction);
    }
    return make_usable(chooser, &wanted, direction, point);
}

static int64_t halfway(int64_t good, int64_t bad) {
    const int64_t low = good < bad ? good : bad, high = good < bad ? bad : good;
    if (low < 0 || high - low < 2 || (double)high < 1.02 * (double)low) return good;
    const int64_t middle = (int64_t)sqrt(fmax(1, (double)low) * (double)high) | 1;
    if (middle > low && middle < high) return middle;
    return low + 1;
}

bool tsm_choose_between(const tsm_shape_chooser *chooser, const tsm_point *good,
                        const tsm_point *bad, tsm_point *point) {
    const size_t count = count_of(chooser);
    tsm_point wanted = *good;
    for (size_t i = 0; i < count; i++) wanted.values[i] = halfway(good->values[i], bad->values[i]);
    if (!make_usable(chooser, &wanted, 1, point)) return false;
    for (size_t i = 0; i < count; i++) {
        const int64_t value = point->values[i], a = good->values[i], b = bad->values[i];
        if ((value < a && value < b) || (value > a && value > b)) return false;
    }
    return tsm_point_differences(point, good, count) && tsm_point_differences(point, bad, count);
}

/* The dimensions on which the argument's count depends, as bits. */
static uint32_t dimensions_that_size(const tsm_shape_chooser *chooser, size_t argument) {
    call_facts own, other;
    uint32_t found = 0;
    if (!bind_at(chooser, &chooser->own, argument, &own)) return 0;
    for (size_t i = 0; i < count_of(chooser); i++) {
        tsm_point doubled = chooser->own;
        if (!is_free(chooser, i)) continue;
        doubled.values[i] = scaled(doubled.values[i], 2);
        if (bind_at(chooser, &doubled, argument, &other) && other.count > own.count)
            found |= 1u << i;
    }
    return found;
}

/* Applications' large shapes are aligned, and take a kernel's fast path. */
static tsm_point scale_dimensions(const tsm_point *start, uint32_t dimensions, double factor) {
    enum { ALIGNMENT = 64 };
    tsm_point point = *start;
    for (size_t i = 0; i < TSM_MAX_DIMENSIONS; i++) {
        if (!(dimensions >> i & 1)) continue;
        point.values[i] = scaled(start->values[i], factor);
        if (point.values[i] > 4 * ALIGNMENT)
            point.values[i] = round_to(point.values[i], ALIGNMENT, 1);
    }
    return point;
}

bool tsm_choose_by_size(const tsm_shape_chooser *chooser, size_t argument, int64_t elements,
                        const tsm_point *start, tsm_point *point) {
    enum { SMALL_VALUE = 16, HALVINGS = 24 };
    const uint32_t growing = dimensions_that_size(chooser, argument);
    tsm_point base = start ? *start : chooser->own;
    for (size_t i = 0; !start && i < count_of(chooser); i++)
        if (is_free(chooser, i) && !(growing >> i & 1) && base.values[i] > SMALL_VALUE)
            base.values[i] = SMALL_VALUE;
    /* A shape that cannot be bound is taken for too large, as it is past a limit of the device. */
    double low = -32, high = 40;
    call_facts facts;
    for (int i = 0; growing && i < HALVINGS; i++) {
        const double middle = (low + high) / 2;
        const tsm_point tried = scale_dimensions(&base, growing, exp2(middle));
        const bool binds = bind_at(chooser, &tried, argument, &facts);
        if (binds ? facts.count < elements : middle < 0)
            low = middle;
        else
            high = middle;
    }
    const tsm_point wanted = scale_dimensions(&base, growing, exp2(high));
    if (!growing || !make_usable(chooser, &wanted, 1, point)) return false;
    return bind_at(chooser, point, argument, &facts) && facts.count >= elements;
}
