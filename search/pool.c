#include "search/pool.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search/neighbour.h"

enum {
    WHOLE_LIMIT = 8192,
    SAMPLE_SIZE = 2048,
    RENEWED_BLOCKS = 4, /* in each step */
    SURVIVORS = 8,      /* of a renewed block */
    BREEDING_ATTEMPTS = 4,
    PARENTS = 16,
    DIRECTORY_SIZE = 1 << 15
};

/* The table of expected improvement runs from 12 deviations behind to 4 ahead. */
enum { TABLE_STEPS = 32, TABLE_ZERO = 12 * TABLE_STEPS, TABLE_SIZE = 16 * TABLE_STEPS };

/* The last percent or two often lie in one parameter's quirk, which no smooth model foresees. So
 * once the broad shape is known, some steps go to a neighbour of the best trial. When that
 * stops paying, the runners-up share them: a better basin may be one change from any of those. */
enum { POLISH_FROM = 40, POLISH_EVERY = 4, STALLED_AFTER = 8, POLISHED_LEADERS = 8 };

static const float vacant = -1;

/* The model treats its fitted weights as certain, so its deviations are a little too small. */
static const float boldness = 1.25f;

struct tsm_pool {
    tsm_search *search;
    const tsm_transfer *transfer;
    size_t blocks, next_block;
    bool whole, filled;
    tsm_config *configs;
    float *merits; /* expected improvement, or vacant */
    float *points, *projections;
    tsm_belief *beliefs;
    uint16_t directory[DIRECTORY_SIZE]; /* by hash, where a configuration was last put */
    float improvement[TABLE_SIZE + 1]; /* of a standard normal, as libm would take most of a step */
};

tsm_status tsm_pool_create(tsm_search *search, const tsm_transfer *transfer, tsm_pool **result,
                           tsm_error *error) {
    tsm_pool *pool = *result = calloc(1, sizeof *pool);
    if (!pool) return tsm_fail_memory(error);
    const size_t listed = tsm_space_listed(search->space);
    pool->search = search;
    pool->transfer = transfer;
    pool->whole = listed && listed <= WHOLE_LIMIT;
    pool->blocks = tsm_blocks_for(pool->whole ? listed : SAMPLE_SIZE);
    const size_t size = pool->blocks * TSM_BLOCK;
    pool->configs = calloc(size, sizeof *pool->configs);
    pool->merits = calloc(size, sizeof *pool->merits);
    pool->beliefs = calloc(pool->blocks, sizeof *pool->beliefs);
    pool->points = tsm_blocks_allocate(size, transfer->kernel.input_count);
    pool->projections = tsm_blocks_allocate(size, TSM_GP_LIMIT);
    if (!pool->configs || !pool->merits || !pool->beliefs || !pool->points || !pool->projections)
        return tsm_fail_memory(error);
    for (size_t b = 0; b < pool->blocks; b++)
        pool->beliefs[b].projections = &pool->projections[b * TSM_BLOCK * TSM_GP_LIMIT];
    for (size_t i = 0; i <= TABLE_SIZE; i++) {
        const double z = ((double)i - TABLE_ZERO) / TABLE_STEPS;
        pool->improvement[i] =
            (float)(z * erfc(-z / M_SQRT2) / 2 + exp(-z * z / 2) / sqrt(2 * M_PI));
    }
    return TSM_OK;
}

void tsm_pool_free(tsm_pool *pool) {
    if (!pool) return;
    free(pool->configs);
    free(pool->merits);
    free(pool->beliefs);
    free(pool->points);
    free(pool->projections);
    free(pool);
}

void tsm_pool_forget(tsm_pool *pool) {
    for (size_t b = 0; b < pool->blocks; b++) pool->beliefs[b].rows = 0;
}

static float *points_of(const tsm_pool *pool, size_t block) {
    return pool->points + tsm_point_offset(&pool->transfer->kernel, block * TSM_BLOCK);
}

static float expected_improvement(const tsm_pool *pool, float lead, float variance) {
    const float deviation = sqrtf(variance > 1e-6f ? variance : 1e-6f) * boldness;
    const float at = lead / deviation * TABLE_STEPS + TABLE_ZERO;
    if (at >= TABLE_SIZE) return lead;
    if (!(at > 0)) return 0;
    const float *cell = &pool->improvement[(int)at];
    return deviation * (cell[0] + (cell[1] - cell[0]) * (at - (float)(int)at));
}

/* Squared, since a regression on ones and zeros is slow to reach either. Never zero, so that
 * candidates keep an order where everything seems to fail. */
static float chance_to_pass(float failure) {
    const float chance = failure < 0 ? 1 : failure > 0.97f ? 0.03f : 1 - failure;
    return chance * chance;
}

static void appraise(tsm_pool *pool, const tsm_outlook *outlook, size_t block) {
    tsm_belief *belief = &pool->beliefs[block];
    float *merits = &pool->merits[block * TSM_BLOCK];
    tsm_gp_believe(outlook->model, points_of(pool, block), belief);
    for (size_t p = 0; p < TSM_BLOCK; p++) {
        if (merits[p] == vacant) continue;
        const float lead = belief->mean[p] - (float)outlook->to_beat;
        merits[p] = expected_improvement(pool, lead, belief->variance[p]) *
                    chance_to_pass(belief->failure[p]);
    }
}

static size_t best_of(const tsm_pool *pool, size_t first, size_t count) {
    size_t best = first;
    for (size_t i = first; i < first + count; i++)
        if (pool->merits[i] > pool->merits[best]) best = i;
    return best;
}

/* Refuses what was tried, and nearly everything that the pool holds already. */
static bool place(tsm_pool *pool, size_t slot, const tsm_config *config) {
    uint16_t *entry = &pool->directory[tsm_config_hash(config).low % DIRECTORY_SIZE];
    if (pool->merits[*entry] != vacant && !memcmp(&pool->configs[*entry], config, sizeof *config))
        return false;
    if (tsm_search_tried(pool->search, config)) return false;
    *entry = (uint16_t)slot;
    pool->configs[slot] = *config;
    pool->merits[slot] = 0;
    return true;
}

/* In random order, so that the space's order breaks no tie. */
static void fill_with_all(tsm_pool *pool) {
    tsm_search *search = pool->search;
    const size_t count = tsm_space_listed(search->space);
    for (size_t i = 0; i < count; i++) {
        const size_t other = tsm_random_below(&search->random, i + 1);
        pool->configs[i] = pool->configs[other];
        tsm_space_get(search->space, i, &pool->configs[other]);
    }
    for (size_t i = 0; i < count; i++)
        if (!tsm_search_tried(search, &pool->configs[i])) pool->merits[i] = 0;
}

/* The priors' fastest are spread over the blocks, so that they do not compete to survive. */
static void fill_with_sample(tsm_pool *pool) {
    tsm_search *search = pool->search;
    for (size_t i = 0; i < SAMPLE_SIZE; i++) {
        const size_t slot = i % pool->blocks * TSM_BLOCK + i / pool->blocks;
        tsm_config config;
        if (!tsm_transfer_fastest(pool->transfer, i, &config) ||
            !tsm_space_contains(search->space, &config))
            tsm_space_sample(search->space, &search->random, &config);
        place(pool, slot, &config);
    }
}

static void fill(tsm_pool *pool) {
    const size_t size = pool->blocks * TSM_BLOCK;
    for (size_t i = 0; i < size; i++) pool->merits[i] = vacant;
    (pool->whole ? fill_with_all : fill_with_sample)(pool);
    tsm_transfer_encode(pool->transfer, pool->configs, size, pool->points);
    pool->filled = true;
}

/* A place in a list of `count`, most often near its head. */
static size_t near_head(tsm_random *random, size_t count) {
    return (size_t)pow((double)count + 1, tsm_random_unit(random)) - 1;
}

/* A tenth are random, and the rest are neighbours: of good trials, of the best candidate, which
 * climbs the expected improvement, and of other good ones, which climb its other peaks. */
static bool breed(tsm_pool *pool, const tsm_outlook *outlook, size_t champion, tsm_config *child) {
    tsm_search *search = pool->search;
    tsm_random *random = &search->random;
    const size_t parents = outlook->leader_count < PARENTS ? outlook->leader_count : PARENTS;
    const double choice = tsm_random_unit(random);
    if (choice < 0.1) {
        tsm_space_sample(search->space, random, child);
        return true;
    }
    if (choice < 0.5 && parents) {
        *child = outlook->leaders[near_head(random, parents)].config;
    } else if (choice < 0.75) {
        *child = pool->configs[champion];
    } else {
        const size_t block = tsm_random_below(random, pool->blocks);
        *child = pool->configs[best_of(pool, block * TSM_BLOCK, TSM_BLOCK)];
    }
    return tsm_step_to_neighbour(search->space, pool->transfer->encoding, random, child);
}

/* Keeps a block's best few, and replaces the others. */
static void renew(tsm_pool *pool, const tsm_outlook *outlook, size_t block, size_t champion) {
    const size_t first = block * TSM_BLOCK;
    float before[TSM_BLOCK];
    memcpy(before, &pool->merits[first], sizeof before);
    for (size_t p = 0; p < TSM_BLOCK; p++) {
        size_t better = 0;
        for (size_t q = 0; q < TSM_BLOCK; q++)
            better += before[q] > before[p] || (before[q] == before[p] && q < p);
        if (better < SURVIVORS && before[p] != vacant) continue;
        tsm_config child;
        for (int attempt = 0; attempt < BREEDING_ATTEMPTS; attempt++)
            if (breed(pool, outlook, champion, &child) && place(pool, first + p, &child)) break;
    }
    tsm_transfer_encode(pool->transfer, &pool->configs[first], TSM_BLOCK, points_of(pool, block));
    pool->beliefs[block].rows = 0;
    appraise(pool, outlook, block);
}

/* The best candidate that differs from a configuration in one parameter, or else `otherwise`. */
static size_t best_beside(const tsm_pool *pool, const tsm_config *config, size_t otherwise) {
    const size_t parameters = pool->transfer->encoding->parameters->count;
    size_t best = otherwise;
    float highest = vacant;
    for (size_t i = 0; i < pool->blocks * TSM_BLOCK; i++) {
        size_t changes = 0;
        if (pool->merits[i] <= highest) continue;
        for (size_t p = 0; p < parameters && changes < 2; p++)
            changes += pool->configs[i].index[p] != config->index[p];
        if (changes < 2) highest = pool->merits[best = i];
    }
    return best;
}

static const tsm_config *leader_to_polish(const tsm_outlook *outlook, tsm_random *random) {
    const size_t count =
        outlook->leader_count < POLISHED_LEADERS ? outlook->leader_count : POLISHED_LEADERS;
    return &outlook->leaders[outlook->idle < STALLED_AFTER ? 0 : near_head(random, count)].config;
}

bool tsm_pool_take(tsm_pool *pool, const tsm_outlook *outlook, tsm_config *config) {
    const size_t size = pool->blocks * TSM_BLOCK;
    if (!pool->filled) fill(pool);
    for (size_t b = 0; b < pool->blocks; b++) appraise(pool, outlook, b);
    size_t best = best_of(pool, 0, size);
    for (int i = 0; !pool->whole && i < RENEWED_BLOCKS; i++) {
        const size_t block = pool->next_block++ % tsm_blocks_for(SAMPLE_SIZE);
        renew(pool, outlook, block, best);
        const size_t rival = best_of(pool, block * TSM_BLOCK, TSM_BLOCK);
        if (pool->merits[rival] > pool->merits[best]) best = rival;
    }
    const size_t step = pool->search->trials.count;
    if (outlook->leader_count && step >= POLISH_FROM && step % POLISH_EVERY == 0)
        best = best_beside(pool, leader_to_polish(outlook, &pool->search->random), best);
    for (; pool->merits[best] != vacant; best = best_of(pool, 0, size)) {
        *config = pool->configs[best];
        pool->merits[best] = vacant;
        if (!tsm_search_tried(pool->search, config)) return true;
    }
    return false;
}
