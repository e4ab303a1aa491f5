/* Builds an index from a database's rows. Recipes, code and configurations recur from row to row,
 * and each is read and parsed once. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "db/checksum.h"
#include "db/runtime/fit.h"
#include "db/runtime/index.h"
#include "tuner/base/array.h"

typedef struct known_item {
    const char *key;
    size_t key_size;
    int64_t number; /* stands for it in other keys, as its address would spoil the fingerprint */
    void *item;     /* NULL until it has been made */
    uint64_t code;  /* the checksum of an image's or a build's code */
    size_t place;   /* a group's, in the index; groups move as they are added */
} known_item;

typedef struct loader {
    tsm_db *db;
    tsm_index *index;
    const tsm_index *previous;
    tsm_arena scratch; /* lasts for the load */
    tsm_arena row;     /* lasts for a few rows */
    tsm_text key;
    tsm_map places; /* from a key's checksum to its known_item's address */
    size_t entry_count;
    tsm_probes probes;          /* room for reading them */
    const tsm_db_build *wanted; /* whose code is being read */
    void *made;                 /* from the content just read, */
    uint64_t checksum;          /* which has this checksum */
} loader;

static tsm_status fail_damaged(const loader *load, const char *why, tsm_error *error) {
    return tsm_db_fail_damaged(load->db, why, error);
}

static void key_start(loader *load, char kind, int64_t first, int64_t second) {
    const int64_t numbers[] = {kind, first, second};
    load->key.length = 0;
    tsm_text_add_bytes(&load->key, numbers, sizeof numbers);
}

static void key_add(loader *load, const char *text) {
    tsm_text_add_bytes(&load->key, text, strlen(text) + 1);
}

/* Finds or adds the item with the key just built. NULL when memory runs out. */
static known_item *recall(loader *load) {
    const tsm_text *key = &load->key;
    if (key->failed) return NULL;
    tsm_hash hash = {0, tsm_checksum(0, key->data, key->length)};
    load->index->fingerprint = tsm_checksum_word(load->index->fingerprint, hash.low);
    for (size_t address; tsm_map_get(&load->places, hash, &address); hash.high++) {
        known_item *known = (known_item *)address;
        if (known->key_size == key->length && !memcmp(known->key, key->data, key->length))
            return known;
    }
    known_item *known = tsm_arena_array(&load->scratch, 1, sizeof *known);
    if (!known) return NULL;
    *known = (known_item){tsm_arena_text(&load->scratch, key->data, key->length), key->length,
                          (int64_t)load->places.count};
    return known->key && tsm_map_put(&load->places, hash, (size_t)known) ? known : NULL;
}

/* Sets `values` in the order of `names`, which the text must set exactly. */
static tsm_status parse_in_order(const loader *load, const char *text, const char *const *names,
                                 size_t count, tsm_arena *arena, tsm_value *values,
                                 tsm_error *error) {
    tsm_settings settings;
    const tsm_status status = tsm_settings_parse(text, arena, &settings, NULL);
    if (status == TSM_ERROR_MEMORY) return tsm_fail_memory(error);
    bool matches = status == TSM_OK && settings.count == count;
    for (size_t i = 0; i < count && matches; i++) {
        const tsm_value *value = tsm_settings_find(&settings, names[i]);
        matches = value != NULL;
        if (value) values[i] = *value;
    }
    return matches ? TSM_OK : fail_damaged(load, "a winner does not match its recipe", error);
}

static bool takes_arguments_as_given(const tsm_operation *operation) {
    for (size_t i = 0; i < operation->plain_count; i++) {
        const tsm_argument *argument = &operation->arguments[i];
        if (argument->kind == TSM_ARGUMENT_STRUCT || tsm_is_cleared(argument)) return false;
    }
    return true;
}

static tsm_status make_build(loader *load, const tsm_recipe *recipe, const char *config,
                             tsm_image *image, tsm_build **made, tsm_error *error) {
    tsm_arena *arena = &load->index->arena;
    tsm_build *build = tsm_arena_array(arena, 1, sizeof *build);
    if (!build) return tsm_fail_memory(error);
    *build = (tsm_build){recipe, tsm_arena_copy(arena, config),
                         tsm_arena_array(arena, recipe->parameter_count, sizeof(tsm_value)), image};
    if (!build->config || !build->values) return tsm_fail_memory(error);
    build->takes_arguments_as_given = takes_arguments_as_given(&recipe->operation);
    *made = build;
    return parse_in_order(load, config, recipe->parameters, recipe->parameter_count, arena,
                          build->values, error);
}

static tsm_status make_plan(void *user, const tsm_db_content *content, tsm_error *error) {
    loader *load = user;
    tsm_index *index = load->index;
    tsm_plan *plan = load->made = tsm_arena_array(&index->arena, 1, sizeof *plan);
    if (!plan) return tsm_fail_memory(error);
    index->fingerprint = tsm_checksum_word(index->fingerprint, content->checksum);
    tsm_recipe *recipe = &plan->recipe;
    const tsm_status status =
        tsm_recipe_parse(content->bytes, content->size, &index->arena, recipe, error);
    if (status == TSM_ERROR_INPUT) return fail_damaged(load, error->message, error);
    TSM_TRY(status);
    for (size_t i = 0; i < recipe->dimension_count; i++) {
        size_t place = 0;
        for (size_t j = 0; j < recipe->dimension_count; j++)
            place += strcmp(recipe->dimensions[j], recipe->dimensions[i]) < 0;
        plan->by_name[place] = (uint8_t)i;
    }
    return TSM_OK;
}

static tsm_winner_terms terms_of(const tsm_db_served *row) {
    return (tsm_winner_terms){row->key.hash, row->arguments, row->check, row->fallback.config};
}

static tsm_status add_rules(loader *load, const tsm_db_served *row, tsm_plan *plan,
                            tsm_error *error) {
    tsm_index *index = load->index;
    const tsm_recipe *recipe = &plan->recipe;
    const tsm_winner_terms terms = terms_of(row);
    TSM_TRY(tsm_db_read_rules(load->db, &row->key, row->spec_path, recipe, &index->arena,
                              &plan->rules, error));
    if (plan->rules)
        index->fingerprint = tsm_checksum_word(index->fingerprint, plan->rules->checksum);
    if (tsm_rules_reject_source(plan->rules, &terms)) return TSM_OK;
    const char *const *defaults = plan->rules ? plan->rules->defaults : recipe->defaults;
    for (size_t i = 0; i < TSM_VENDOR_COUNT; i++)
        if (defaults[i])
            TSM_TRY(make_build(load, recipe, defaults[i], NULL, &plan->defaults[i], error));
    return TSM_OK;
}

static tsm_status find_plan(loader *load, const tsm_db_served *row, const known_item **plan,
                            tsm_error *error) {
    const char *const texts[] = {row->key.kernel, row->key.hash, row->key.arch, row->spec_path,
                                 row->arguments};
    key_start(load, 'r', row->recipe_id, 0);
    for (size_t i = 0; i < TSM_COUNT(texts); i++) key_add(load, texts[i]);
    known_item *known = recall(load);
    if (!known) return tsm_fail_memory(error);
    if (!known->item) {
        TSM_TRY(tsm_db_read_content(load->db, row->recipe_id, make_plan, load, error));
        known->item = load->made;
        TSM_TRY(add_rules(load, row, known->item, error));
    }
    *plan = known;
    return TSM_OK;
}

static tsm_status make_image(void *user, const tsm_db_content *content, tsm_error *error) {
    loader *load = user;
    tsm_index *index = load->index;
    const tsm_index *previous = load->previous;
    const tsm_db_code code = {content->bytes, content->size, load->wanted->names,
                              load->wanted->names_size};
    const tsm_hash key = {tsm_checksum(0, code.names, code.names_size), content->checksum};
    index->fingerprint = tsm_checksum_word(index->fingerprint, content->checksum);
    if (!TSM_RESERVE(index->images, index->image_capacity, index->image_count + 1) ||
        !tsm_map_put(&index->image_places, key, index->image_count))
        return tsm_fail_memory(error);
    size_t place;
    const bool seen = previous && tsm_map_get(&previous->image_places, key, &place);
    load->made = tsm_image_acquire(&code, seen ? previous->images[place] : NULL);
    if (!load->made) return tsm_fail_memory(error);
    index->images[index->image_count++] = load->made;
    load->checksum = content->checksum;
    return TSM_OK;
}

static tsm_status find_image(loader *load, const tsm_db_build *wanted, const known_item **image,
                             tsm_error *error) {
    key_start(load, 'i', wanted->code_id, 0);
    tsm_text_add_bytes(&load->key, wanted->names, wanted->names_size);
    known_item *known = recall(load);
    if (!known) return tsm_fail_memory(error);
    *image = known;
    if (known->item || !wanted->code_id) return TSM_OK;
    load->wanted = wanted;
    TSM_TRY(tsm_db_read_content(load->db, wanted->code_id, make_image, load, error));
    known->item = load->made;
    known->code = load->checksum;
    return TSM_OK;
}

static tsm_status find_build(loader *load, const known_item *plan, const tsm_db_build *wanted,
                             const known_item **found, tsm_error *error) {
    key_start(load, 'b', plan->number, wanted->code_id);
    key_add(load, wanted->config);
    tsm_text_add_bytes(&load->key, wanted->names, wanted->names_size);
    known_item *known = recall(load);
    if (!known) return tsm_fail_memory(error);
    *found = known;
    if (known->item) return TSM_OK;
    const known_item *image;
    tsm_build *build;
    const tsm_recipe *recipe = &((const tsm_plan *)plan->item)->recipe;
    TSM_TRY(find_image(load, wanted, &image, error));
    TSM_TRY(make_build(load, recipe, wanted->config, image->item, &build, error));
    known->item = build;
    known->code = image->code;
    return TSM_OK;
}

/* Rows mostly come group by group, so the newest group is tried before any key is built. */
static bool continues(const tsm_group *group, const tsm_key *key, const tsm_plan *plan) {
    return group->plan == plan && group->key.compute_units == key->compute_units &&
           !strcmp(group->key.hash, key->hash) && !strcmp(group->key.kernel, key->kernel) &&
           !strcmp(group->key.arch, key->arch) && !strcmp(group->key.device, key->device);
}

/* NULL when memory runs out. */
static tsm_group *find_group(loader *load, const tsm_key *key, const tsm_plan *plan) {
    const tsm_recipe *recipe = &plan->recipe;
    tsm_index *index = load->index;
    if (index->group_count && continues(&index->groups[index->group_count - 1], key, plan))
        return &index->groups[index->group_count - 1];
    const char *const texts[] = {key->kernel, key->hash, key->arch, key->device};
    key_start(load, 'g', key->compute_units, recipe->fixed_dimensions);
    for (size_t i = 0; i < TSM_COUNT(texts); i++) key_add(load, texts[i]);

    for (size_t i = 0; i < recipe->dimension_count; i++) key_add(load, recipe->dimensions[i]);
    known_item *known = recall(load);
    if (!known) return NULL;
    if (known->item) return &index->groups[known->place];
    const char *copies[TSM_COUNT(texts)];
    for (size_t i = 0; i < TSM_COUNT(texts); i++)
        if (!(copies[i] = tsm_arena_copy(&index->arena, texts[i]))) return NULL;
    if (!TSM_RESERVE(index->groups, index->group_capacity, index->group_count + 1)) return NULL;
    known->item = index;
    known->place = index->group_count++;
    index->groups[known->place] = (tsm_group){
        {copies[0], copies[1], NULL, copies[2], copies[3], key->compute_units}, plan, INT64_MIN};
    return &index->groups[known->place];
}

/* Reads canonical text whose values are plain letters and digits, without the general parser's
 * copies and searches. False for any other text. */
static bool read_plain_shape(const char *text, const tsm_plan *plan, tsm_value *values) {
    for (size_t i = 0; i < plan->recipe.dimension_count; i++) {
        char value[32];
        size_t length = 0;
        if (i && *text++ != ',') return false;
        for (const char *name = plan->recipe.dimensions[plan->by_name[i]]; *name; name++)
            if (*text++ != *name) return false;
        if (*text++ != '=') return false;
        while (length + 1 < sizeof value && isalnum((unsigned char)*text))
            value[length++] = *text++;
        value[length] = '\0';
        values[plan->by_name[i]].number = tsm_value_of(value).number;
    }
    return !*text;
}

static tsm_status place_entry(loader *load, const char *shape, const tsm_plan *plan,
                              tsm_entry *entry, tsm_error *error) {
    const tsm_recipe *recipe = &plan->recipe;
    const size_t count = recipe->dimension_count;
    tsm_value values[TSM_MAX_DIMENSIONS] = {{0}};
    if (load->entry_count++ % 64 == 0) tsm_arena_free(&load->row);
    if (!read_plain_shape(shape, plan, values))
        TSM_TRY(parse_in_order(load, shape, recipe->dimensions, count, &load->row, values, error));
    tsm_coordinate *point = tsm_arena_array(&load->index->arena, count, sizeof *point);
    entry->shape = tsm_arena_copy(&load->index->arena, shape);
    if (!point || !entry->shape) return tsm_fail_memory(error);
    for (size_t i = 0; i < count; i++) point[i] = tsm_coordinate_of(values[i].number);
    entry->point = point;
    return TSM_OK;
}

/* Notes what the code was compiled for, which must hold at any other shape too. */
static void note_compiled_limits(const tsm_db_served *row, size_t offer, tsm_call *call,
                                 tsm_entry *entry) {
    if (!tsm_call_bind(call, &(tsm_objection){0})) return;
    entry->threads[offer] = call->block_threads;
    if (offer != TSM_WINNER) return;
    const uint32_t dynamic = call->launch.shared_bytes;
    if (row->shared_bytes > dynamic)
        entry->static_shared_bytes = (uint32_t)row->shared_bytes - dynamic;
}

static tsm_status find_probes(loader *load, const known_item *build,
                              const tsm_probe_subject *subject, const tsm_rules *untried,
                              const tsm_probes **probes, tsm_error *error) {
    key_start(load, 'p', build->number, untried != NULL);
    key_add(load, subject->check);
    for (size_t i = 0; i < subject->dimension_count; i++)
        if (subject->fixed_dimensions >> i & 1)
            tsm_text_add_bytes(&load->key, &subject->point.values[i], sizeof(int64_t));
    known_item *known = recall(load);
    if (!known) return tsm_fail_memory(error);
    if ((*probes = known->item)) return TSM_OK;
    TSM_TRY(tsm_db_read_probes(load->db, subject, &load->probes, error));
    TSM_TRY(tsm_probes_add_untried(&load->probes, subject, untried, error));
    const size_t count = load->probes.count;
    tsm_probes *copy = tsm_arena_array(&load->scratch, 1, sizeof *copy);
    tsm_probe *items = tsm_arena_array(&load->scratch, count, sizeof *items);
    if (!copy || !items) return tsm_fail_memory(error);
    for (size_t i = 0; i < count; i++) items[i] = load->probes.items[i];
    *copy = (tsm_probes){items, count};
    *probes = known->item = copy;
    return TSM_OK;
}

static tsm_status add_range(loader *load, const tsm_db_served *row, const known_item *known,
                            size_t offer, tsm_entry *entry, tsm_error *error) {
    tsm_index *index = load->index;
    const tsm_build *build = known->item;
    const tsm_recipe *recipe = build->recipe;
    const size_t count = recipe->dimension_count;
    tsm_probe_subject subject = {
        row->key, build->config,           row->check, known->code, recipe->dimensions,
        count,    recipe->fixed_dimensions};
    for (size_t i = 0; i < count; i++) subject.point.values[i] = entry->point[i].value;
    const bool owes_check_shapes = entry->has_range && offer == TSM_WINNER;
    const tsm_probes *probes;
    TSM_TRY(find_probes(load, known, &subject, owes_check_shapes ? entry->rules : NULL, &probes,
                        error));
    if (!entry->has_range && !probes->count) return TSM_OK;
    tsm_shape_range *range = tsm_arena_array(&index->arena, 1, sizeof *range);
    tsm_dimension_range *dimensions = tsm_arena_array(&index->arena, count, sizeof *dimensions);
    if (!range || !dimensions) return tsm_fail_memory(error);
    *range = (tsm_shape_range){dimensions, count};
    tsm_range_derive(range, probes, &subject.point);
    entry->ranges[offer] = range;
    if (range->fails_at_own_shape) entry->builds[offer] = NULL;
    if (owes_check_shapes && !range->has_other_shapes) entry->exact_only = true;
    const int64_t rest[] = {range->verified_sizes.elements, (int64_t)range->verified_sizes.large,
                            range->allowed_elements};
    index->fingerprint = tsm_checksum(index->fingerprint, dimensions, count * sizeof *dimensions);
    index->fingerprint = tsm_checksum(index->fingerprint, rest, sizeof rest);
    return TSM_OK;
}

/* `call` holds the entry's device and shape. */
static tsm_status add_offer(loader *load, const tsm_db_served *row, const known_item *plan,
                            size_t offer, tsm_call *call, tsm_entry *entry, tsm_error *error) {
    const tsm_winner_terms terms = terms_of(row);
    const known_item *known;
    TSM_TRY(
        find_build(load, plan, offer == TSM_WINNER ? &row->winner : &row->fallback, &known, error));
    tsm_build *build = known->item;
    tsm_fit_parameters(build, call);
    if (tsm_rules_withdraw(entry->rules, build->recipe, &terms, call->slots)) return TSM_OK;
    entry->builds[offer] = build;
    note_compiled_limits(row, offer, call, entry);
    return add_range(load, row, known, offer, entry, error);
}

static tsm_status add_offers(loader *load, const tsm_db_served *row, const known_item *plan,
                             tsm_entry *entry, tsm_error *error) {
    const tsm_recipe *recipe = &((const tsm_plan *)plan->item)->recipe;
    tsm_call call;
    tsm_fit_device(recipe, row->key.arch, tsm_word_code(row->key.arch), row->key.compute_units,
                   &call);
    for (size_t i = 0; i < recipe->dimension_count; i++)
        call.slots[TSM_SLOT_DIMENSIONS + i] = entry->point[i].value;
    if (!row->stale) TSM_TRY(add_offer(load, row, plan, TSM_WINNER, &call, entry, error));
    if (!row->fallback.code_id ||
        !tsm_rules_keep_default(entry->rules, recipe->vendor, row->fallback.config))
        return TSM_OK;
    return add_offer(load, row, plan, TSM_FALLBACK, &call, entry, error);
}

static tsm_status add_region(loader *load, const char *text, const tsm_recipe *recipe,
                             tsm_entry *entry, tsm_error *error) {
    tsm_index *index = load->index;
    if (!*text) return TSM_OK;
    index->fingerprint = tsm_checksum(index->fingerprint, text, strlen(text));
    tsm_region *region = tsm_arena_array(&index->arena, 1, sizeof *region);
    if (!region) return tsm_fail_memory(error);
    entry->region = region;
    const tsm_status status = tsm_region_parse(text, recipe->dimensions, recipe->dimension_count,
                                               &index->arena, region, error);
    return status == TSM_ERROR_INPUT ? fail_damaged(load, error->message, error) : status;
}

static tsm_status add_row(void *user, const tsm_db_served *row, tsm_error *error) {
    loader *load = user;
    const known_item *known;
    TSM_TRY(find_plan(load, row, &known, error));
    const tsm_plan *plan = known->item;
    tsm_entry entry = {.rules = plan->rules,
                       .time_us = row->time_us,
                       .updated = row->updated,
                       .exact_only = row->exact_only,
                       .verified = row->verified,
                       .has_range = *row->check,
                       .is_second = tsm_winner_is_plain(row->kind)};
    TSM_TRY(place_entry(load, row->key.shape, plan, &entry, error));
    TSM_TRY(add_offers(load, row, known, &entry, error));
    TSM_TRY(add_region(load, row->region, &plan->recipe, &entry, error));
    tsm_group *group = find_group(load, &row->key, plan);
    if (!group || !TSM_RESERVE(group->entries, group->capacity, group->count + 1))
        return tsm_fail_memory(error);
    group->entries[group->count++] = entry;
    if (row->updated > group->updated) {
        group->updated = row->updated;
        group->plan = plan;
    }
    const double rest[] = {(double)(group - load->index->groups),
                           row->time_us,
                           (double)row->updated,
                           entry.exact_only,
                           entry.verified,
                           entry.is_second,
                           entry.builds[TSM_WINNER] != NULL,
                           entry.builds[TSM_FALLBACK] != NULL};
    uint64_t *sum = &load->index->fingerprint;
    *sum = tsm_checksum(tsm_checksum(*sum, rest, sizeof rest), entry.shape, strlen(entry.shape));
    return TSM_OK;
}

tsm_status tsm_index_load(tsm_db *db, tsm_objective objective, const tsm_index *previous,
                          tsm_index **index, tsm_error *error) {
    loader load = {db, calloc(1, sizeof(tsm_index)), previous};
    tsm_status status = load.index ? tsm_db_each_served(db, objective, add_row, &load, error)
                                   : tsm_fail_memory(error);
    tsm_arena_free(&load.scratch);
    tsm_arena_free(&load.row);
    tsm_text_free(&load.key);
    tsm_map_free(&load.places);
    free(load.probes.items);
    if (status == TSM_OK &&
        !(tsm_memo_create(&load.index->memo, load.entry_count) && tsm_index_arrange(load.index)))
        status = tsm_fail_memory(error);
    if (status != TSM_OK) tsm_index_free(load.index);
    *index = status == TSM_OK ? load.index : NULL;
    return status;
}
