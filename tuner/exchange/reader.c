#include "tuner/exchange/reader.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "tuner/base/number.h"

/* Tuners write 1e20 or the largest float for a failure. No kernel runs for eleven days. */
static const double longest_time_us = 1e12;

/* Canonical text has no outer spaces. Returns NULL when memory runs out. */
static const char *trimmed(tsm_collector *collector, const char *text) {
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ') length--;
    return text[length] ? tsm_arena_text(&collector->arena, text, length) : text;
}

tsm_status tsm_collect_text(tsm_collector *collector, const char *name, const char *text,
                            tsm_error *error) {
    name = trimmed(collector, name);
    text = trimmed(collector, text);
    if (!name || !text) return tsm_fail_memory(error);
    if (!*name) return tsm_fail(error, TSM_ERROR_INPUT, "a parameter has no name");
    if (tsm_settings_find(&(tsm_settings){collector->items, collector->count}, name))
        return tsm_fail(error, TSM_ERROR_INPUT, "'%.80s' is given twice", name);
    if (collector->count == TSM_MAX_PARAMETERS)
        return tsm_fail(error, TSM_ERROR_INPUT, "there are more than %d parameters",
                        TSM_MAX_PARAMETERS);
    collector->items[collector->count++] = (tsm_setting){name, tsm_value_of(text)};
    return TSM_OK;
}

/* A list or a tuple may be a parameter's value. It becomes one word, such as [2,4]. */
static void spell(const tsm_node *node, tsm_text *word) {
    if (node->kind == TSM_NODE_NULL || node->text) {
        tsm_text_add(word, node->text ? node->text : "null");
        return;
    }
    tsm_text_add(word, "[");
    for (const tsm_node *item = node->first; item; item = item->next) {
        tsm_text_format(word, "%s%s%s", item == node->first ? "" : ",", item->key,
                        *item->key ? ":" : "");
        spell(item, word);
    }
    tsm_text_add(word, "]");
}

tsm_status tsm_collect_node(tsm_collector *collector, const tsm_node *node, tsm_error *error) {
    if (node->text) return tsm_collect_text(collector, node->key, node->text, error);
    tsm_text word = {0};
    spell(node, &word);
    const char *kept = word.failed ? NULL : tsm_arena_copy(&collector->arena, word.data);
    tsm_text_free(&word);
    return kept ? tsm_collect_text(collector, node->key, kept, error) : tsm_fail_memory(error);
}

tsm_status tsm_collector_finish(tsm_collector *collector, tsm_status status, tsm_text *text,
                                tsm_error *error) {
    if (status == TSM_OK) {
        tsm_text_truncate(text, 0);
        tsm_settings_format(&(tsm_settings){collector->items, collector->count}, text);
        status = tsm_text_status(text, error);
    }
    tsm_arena_free(&collector->arena);
    return status;
}

tsm_status tsm_read_settings(const tsm_node *object, tsm_text *text, tsm_error *error) {
    tsm_collector collector = {0};
    tsm_status status = TSM_OK;
    for (const tsm_node *member = object->first; member && status == TSM_OK; member = member->next)
        status = tsm_collect_node(&collector, member, error);
    return tsm_collector_finish(&collector, status, text, error);
}

static tsm_status read_problem_size(const tsm_node *size, tsm_arena *arena, const char **shape,
                                    tsm_error *error) {
    static const char *const names[] = {"x", "y", "z"};
    const tsm_node *item = size->kind == TSM_NODE_ARRAY ? size->first : size;
    if (!item || !item->text || !strcmp(item->text, "callable")) return TSM_OK;
    tsm_collector collector = {0};
    tsm_text text = {0};
    tsm_status status = TSM_OK;
    for (size_t i = 0; item && item->text && i < TSM_COUNT(names) && status == TSM_OK; i++) {
        status = tsm_collect_text(&collector, names[i], item->text, error);
        item = item == size ? NULL : item->next;
    }
    status = tsm_collector_finish(&collector, status, &text, error);
    if (status == TSM_OK && !(*shape = tsm_arena_copy(arena, text.data)))
        status = tsm_fail_memory(error);
    tsm_text_free(&text);
    return status;
}

tsm_status tsm_read_names(const tsm_node *object, tsm_arena *arena, tsm_record *record,
                          tsm_error *error) {
    tsm_key *key = &record->problem.key;
    const char *kernel = tsm_node_text(object, "kernel_name");
    const char *device = tsm_node_text(object, "device_name");
    const tsm_node *size = tsm_node_member(object, "problem_size");
    if (kernel && *kernel) key->kernel = kernel;
    if (device && device[strspn(device, " ")]) key->device = device;
    return size ? read_problem_size(size, arena, &key->shape, error) : TSM_OK;
}

long double tsm_time_unit(const char *text) {
    static const struct {
        const char *symbol, *start;
        long double microseconds;
    } units[] = {{"ms", "mil", 1e3L}, /* published files spell it "miliseconds" */
                 {"us", "micro", 1},
                 {"\xc2\xb5s", "\xce\xbcs", 1},
                 {"ns", "nano", 1e-3L},
                 {"s", "sec", 1e6L}};
    for (size_t i = 0; text && i < TSM_COUNT(units); i++)
        if (!strcasecmp(text, units[i].symbol) ||
            !strncasecmp(text, units[i].start, strlen(units[i].start)))
            return units[i].microseconds;
    return 0;
}

tsm_status tsm_read_time_unit(const char *text, long double *unit_us, tsm_error *error) {
    if (!text || !*text) return TSM_OK;
    *unit_us = tsm_time_unit(text);
    if (*unit_us) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT, "the unit of time '%.40s' is not s, ms, us or ns",
                    text);
}

/* TSM_TRIAL_OK if the word suggests no failure. The more telling parts come first. */
static tsm_verdict failure_in(const char *word) {
    static const struct {
        const char *part;
        tsm_verdict verdict;
    } hints[] = {
        {"compil", TSM_TRIAL_COMPILE_FAILED},
        {"timeout", TSM_TRIAL_TIMEOUT},
        {"crash", TSM_TRIAL_CRASHED},
        {"wrong", TSM_TRIAL_WRONG_RESULT},
        {"correctness", TSM_TRIAL_WRONG_RESULT},
        {"verification", TSM_TRIAL_WRONG_RESULT},
        {"fail", TSM_TRIAL_LAUNCH_FAILED},
        {"error", TSM_TRIAL_LAUNCH_FAILED},
        {"invalid", TSM_TRIAL_LAUNCH_FAILED},
        {"runtime", TSM_TRIAL_LAUNCH_FAILED},
        {"constraint", TSM_TRIAL_LAUNCH_FAILED},
    };
    for (size_t i = 0; i < TSM_COUNT(hints); i++)
        if (strcasestr(word, hints[i].part)) return hints[i].verdict;
    return TSM_TRIAL_OK;
}

bool tsm_is_failure_word(const char *word) {
    return failure_in(word) != TSM_TRIAL_OK;
}

tsm_status tsm_read_status(const char *word, tsm_verdict *verdict, tsm_error *error) {
    static const char *const good[] = {"ok", "correct", "success", "passed", "valid"};
    *verdict = TSM_TRIAL_OK;
    for (size_t i = 0; i < TSM_COUNT(good); i++)
        if (!strcasecmp(word, good[i])) return TSM_OK;
    if (tsm_verdict_parse(word, verdict)) return TSM_OK;
    *verdict = failure_in(word);
    if (*verdict != TSM_TRIAL_OK) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT,
                    "the status '%.80s' is neither ok nor a failure; write ok or failed", word);
}

void tsm_record_fail(tsm_record *record, const char *word) {
    record->verdict = tsm_is_failure_word(word) ? failure_in(word) : TSM_TRIAL_LAUNCH_FAILED;
    record->timing = TSM_TIMING_NONE;
    if (!record->message) record->message = word;
}

void tsm_record_set_time(tsm_record *record, const char *text, long double unit_us) {
    double time_us;
    if (!text || !*text)
        tsm_record_fail(record, "the file gives no time");
    else if (!tsm_scaled_parse(text, unit_us, &time_us))
        tsm_record_fail(record, text);
    else if (!(time_us > 0 && time_us < longest_time_us))
        tsm_record_fail(record, "the file marks a failure with an impossible time");
    else
        record->timing.time_us = time_us;
}

double tsm_record_set_samples(tsm_record *record, const tsm_node *samples, double unit_us) {
    double mean = 0, squares = 0, value;
    int32_t count = 0;
    for (const tsm_node *sample = tsm_node_first(samples); sample; sample = sample->next) {
        if (!sample->text || !tsm_scaled_parse(sample->text, 1, &value)) continue;
        const double step = value * unit_us - mean;
        mean += step / ++count;
        squares += step * (value * unit_us - mean);
    }
    tsm_timing *timing = &record->timing;
    timing->samples = count;
    if (count >= 5 && isfinite(squares)) {
        const double freedom = count - 1;
        /* Student's t at 97.5%, to within 1% from four degrees of freedom. */
        const double t = 1.96 + 2.37 / freedom + 3.5 / (freedom * freedom);
        const double margin = t * sqrt(squares / freedom / count);
        timing->low_us = fmax(timing->time_us - margin, 0);
        timing->high_us = timing->time_us + margin;
    }
    return count ? mean : NAN;
}

void tsm_record_note_rate(tsm_record *record, const char *name, const char *text) {
    static const struct {
        const char *name;
        bool is_flops;
        double per_us;
    } rates[] = {{"GFLOP/s", true, 1e3}, {"GFLOPS", true, 1e3}, {"GFLOPS/s", true, 1e3},
                 {"TFLOP/s", true, 1e6}, {"TFLOPS", true, 1e6}, {"GB/s", false, 1e3}};
    double rate;
    const int initial = toupper((unsigned char)*name);
    if (!text || (initial != 'G' && initial != 'T')) return;
    for (size_t i = 0; i < TSM_COUNT(rates); i++) {
        if (strcasecmp(name, rates[i].name) != 0 || !tsm_parse_real(text, &rate)) continue;
        const double work = round(rate * rates[i].per_us * record->timing.time_us);
        if (work > 0 && isfinite(work))
            *(rates[i].is_flops ? &record->problem.flops : &record->problem.bytes) = work;
    }
}
