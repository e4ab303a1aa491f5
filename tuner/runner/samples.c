#include "tuner/runner/samples.h"

#include <math.h>

static const double throttled_below = 0.75, late_above = 0.03;

/* One sample settles a trial this far behind the best. The slack covers a first launch's cold
 * instruction cache, which matters for the shortest kernels. */
static const double clear_loss = 1.2, slack_us = 2;

/* The best trials are raced again, so a trial stops at this precision, or after this much time. */
static const double trial_precision = 0.01, trial_us = 10e3, long_trial_us = 500e3;
enum { FEWEST = 3, MOST = 24 };

static const double race_precision = 0.003, race_overrun = 4;
enum { FEWEST_ROUNDS = 7, SETTLED_ROUNDS = 15, MOST_ROUNDS = 61 };

void tsm_samples_add(tsm_samples *samples, tsm_sample sample) {
    if (samples->count < TSM_MAX_SAMPLES) samples->items[samples->count++] = sample;
}

static size_t sorted_times(const tsm_samples *samples, bool clean_only, double *times) {
    size_t count = 0;
    for (size_t i = 0; i < samples->count; i++) {
        const tsm_sample *sample = &samples->items[i];
        const bool clean =
            sample->clock >= throttled_below && sample->late_us <= late_above * sample->time_us;
        if (!isfinite(sample->time_us) || sample->time_us <= 0 || isinf(sample->late_us)) continue;
        if (clean_only && !clean) continue;
        size_t at = count++;
        for (; at && times[at - 1] > sample->time_us; at--) times[at] = times[at - 1];
        times[at] = sample->time_us;
    }
    return count;
}

/* The interval runs between order statistics, so it assumes nothing of the distribution. Each end
 * moves inwards while the binomial tail beyond it stays within 2.5%. Under six samples even the
 * whole range falls short of 95%. */
static tsm_timing summarize(const double *times, size_t count) {
    if (!count) return TSM_TIMING_NONE;
    size_t trim = 0;
    for (double term = ldexp(1, -(int)count), tail = term;; trim++) {
        term *= (double)(count - trim) / (double)(trim + 1);
        tail += term;
        if (tail > 0.025) break;
    }
    return (tsm_timing){(times[(count - 1) / 2] + times[count / 2]) / 2, times[trim],
                        times[count - 1 - trim], (int32_t)count};
}

static tsm_timing timing_of(const tsm_samples *samples, bool clean_only) {
    double times[TSM_MAX_SAMPLES] = {0};
    return summarize(times, sorted_times(samples, clean_only, times));
}

tsm_timing tsm_samples_timing(const tsm_samples *samples) {
    const tsm_timing clean = timing_of(samples, true);
    return clean.samples ? clean : timing_of(samples, false);
}

static bool is_within(tsm_timing timing, double precision) {
    return timing.high_us - timing.low_us <= 2 * precision * timing.time_us;
}

size_t tsm_samples_wanted(const tsm_samples *samples, double best_us) {
    const tsm_timing clean = timing_of(samples, true), all = timing_of(samples, false);
    const double spent_us = all.samples ? all.time_us * all.samples : 0;
    if (clean.samples && clean.low_us > clear_loss * best_us + slack_us) return 0;
    if (samples->count >= MOST || (samples->count > 1 && spent_us > long_trial_us)) return 0;
    if (samples->count < FEWEST) return spent_us > trial_us ? 1 : FEWEST - samples->count;
    if (spent_us > trial_us) return 0;
    const bool behind = clean.low_us > (1 + 3 * trial_precision) * best_us;
    if (clean.samples >= FEWEST && (behind || is_within(clean, trial_precision))) return 0;
    return samples->count < MOST / 2 ? samples->count : MOST - samples->count;
}

bool tsm_race_is_over(const tsm_samples *entrants, size_t count, double elapsed, double seconds) {
    size_t rounds = MOST_ROUNDS;
    bool settled = true;
    for (size_t i = 0; i < count; i++) {
        if (entrants[i].count < rounds) rounds = entrants[i].count;
        settled = settled && is_within(tsm_samples_timing(&entrants[i]), race_precision);
    }
    if (rounds >= MOST_ROUNDS || (settled && rounds >= SETTLED_ROUNDS)) return true;
    return elapsed >= (rounds >= FEWEST_ROUNDS ? seconds : race_overrun * seconds);
}
