#include "db/downgrade.h"

#include <inttypes.h>

#include "tuner/operation/call.h"

static void add_limits(const tsm_winner_scope *scope, tsm_text *text) {
    for (size_t i = 0; i < scope->range.dimension_count; i++) {
        const char *name = scope->recipe->dimensions[i];
        const tsm_range allowed = scope->range.dimensions[i].allowed;
        if (allowed.low != INT64_MIN)
            tsm_text_format(text, "constraint\t%s >= %" PRId64 "\n", name, allowed.low);
        if (allowed.high != INT64_MAX)
            tsm_text_format(text, "constraint\t%s <= %" PRId64 "\n", name, allowed.high);
    }
}

/* A buffer that is large at the winner's own shape was verified so, if only against the default. */
static void limit_buffers(const tsm_winner_scope *scope, const tsm_call *call, tsm_text *text) {
    const uint64_t verified = scope->range.verified_sizes.large | tsm_call_buffer_sizes(call).large;
    for (size_t i = 0; i < call->operation->plain_count; i++) {
        const tsm_argument *argument = &call->operation->arguments[i];
        if (argument->kind != TSM_ARGUMENT_BUFFER || verified >> i & 1) continue;
        tsm_text_format(text, "constraint\t(%s) < %" PRId64 "\n", argument->count.text,
                        TSM_LARGE_BUFFER);
    }
}

static bool has_constraint(const tsm_recipe *recipe, const char *text) {
    for (size_t i = 0; i < recipe->constraint_count; i++)
        if (!strcmp(recipe->constraints[i].text, text)) return true;
    return false;
}

static void add_rules(const tsm_winner_scope *scope, tsm_text *text) {
    for (size_t i = 0; scope->rules && i < scope->rules->constraint_count; i++) {
        const char *constraint = scope->rules->constraints[i].text;
        if (!has_constraint(scope->recipe, constraint))
            tsm_text_format(text, "constraint\t%s\n", constraint);
    }
}

static bool bind_plain(const char *arch, const tsm_winner_scope *scope, const char *config,
                       tsm_call *call) {
    const tsm_recipe *recipe = scope->recipe;
    *call = (tsm_call){&recipe->operation, recipe->vendor, arch};
    memcpy(call->slots, scope->slots, sizeof call->slots);
    return tsm_numbers_parse(config, recipe->parameters, recipe->parameter_count,
                             call->slots + TSM_SLOT_PARAMETERS, NULL) == TSM_OK &&
           tsm_call_bind(call, &(tsm_objection){0}) && tsm_call_is_plain(call);
}

/* Leaves the names of the launched kernel and of the symbols. False when memory runs out. */
static bool drop_other_kernels(const tsm_call *call, tsm_arena *arena, tsm_db_code *code) {
    const size_t launched = tsm_kernels_before(call->compiled_steps, call->first_step);
    const size_t kernels = tsm_kernels_before(call->compiled_steps, call->operation->step_count);
    char *kept = tsm_arena_array(arena, code->names_size + 1, 1);
    size_t size = 0;
    if (!kept) return false;
    for (size_t at = 0, i = 0; at < code->names_size; i++) {
        const size_t length = strlen(code->names + at) + 1;
        if (i == launched || i >= kernels) {
            memcpy(kept + size, code->names + at, length);
            size += length;
        }
        at += length;
    }
    code->names = code->names ? kept : NULL;
    code->names_size = size;
    return true;
}

static tsm_status downgrade_default(const char *arch, const tsm_winner_scope *scope, size_t step,
                                    tsm_arena *arena, tsm_db_winner *winner, tsm_error *error) {
    const char *config = winner->default_config;
    tsm_call call;
    if (config && tsm_rules_keep_default(scope->rules, scope->recipe->vendor, config) &&
        bind_plain(arch, scope, config, &call) && call.first_step == step)
        return drop_other_kernels(&call, arena, &winner->default_code) ? TSM_OK
                                                                       : tsm_fail_memory(error);
    winner->default_code = (tsm_db_code){0};
    return TSM_OK;
}

tsm_status tsm_downgrade_winner(const char *arch, const tsm_winner_scope *scope, tsm_arena *arena,
                                tsm_db_winner *winner, tsm_error *error) {
    tsm_recipe recipe = *scope->recipe;
    tsm_text text = {0};
    tsm_call call;
    if (scope->rules) memcpy(recipe.defaults, scope->rules->defaults, sizeof recipe.defaults);
    if (!bind_plain(arch, scope, winner->config, &call) ||
        !tsm_recipe_format_plain(&recipe, call.first_step, &text))
        return TSM_ERROR_REFUSED;
    add_rules(scope, &text);
    add_limits(scope, &text);
    if (scope->has_range) limit_buffers(scope, &call, &text);
    winner->exact_only = scope->exact_only;
    winner->recipe = text.failed ? NULL : tsm_arena_copy(arena, text.data);
    tsm_text_free(&text);
    if (!winner->recipe || !drop_other_kernels(&call, arena, &winner->code))
        return tsm_fail_memory(error);
    return downgrade_default(arch, scope, call.first_step, arena, winner, error);
}
