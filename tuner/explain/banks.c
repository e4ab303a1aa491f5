#include "tuner/explain/banks.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/spec/arch_file.h"

enum { WORD_BYTES = 4, MAX_WORDS = TSM_MAX_LANES * 8 };

/* Ranges such as "0-3 20-23". */
static uint64_t read_lanes(const char *text) {
    uint64_t lanes = 0;
    for (char *end; *text; text = end) {
        const unsigned long first = strtoul(text, &end, 10);
        if (*end != '-') return 0;
        const unsigned long last = strtoul(end + 1, &end, 10);
        if (first > last || last >= 32) return 0;
        lanes |= tsm_low_bits((unsigned)(last - first + 1)) << first;
    }
    return lanes;
}

/* Listed groups are of the first 32 lanes, and repeat in the next. */
static tsm_status read_groups(const tsm_yaml *node, unsigned warp_size, tsm_bank_rule *rule,
                              tsm_error *error) {
    const tsm_yaml *listed = tsm_yaml_get(node, "groups");
    int64_t size = 0;
    uint64_t covered = 0;
    TSM_TRY(tsm_yaml_integer(tsm_yaml_get(node, "lanes"), "lanes", &size, error));
    if (size < 0 || size > warp_size)
        return tsm_yaml_fail(node, error, "a group is a part of a warp");
    const size_t count = tsm_yaml_length(listed);
    for (size_t i = 0; covered != tsm_low_bits(warp_size); i++) {
        uint64_t group = 0;
        if (count && i < 2 * count)
            group = read_lanes(tsm_yaml_item(listed, i % count)->text) << 32 * (i / count);
        else if (i * (size_t)size < warp_size)
            group = tsm_low_bits((unsigned)size) << i * (size_t)size;
        if (!group || group & covered || i == TSM_MAX_LANE_GROUPS)
            return tsm_yaml_fail(node, error, "each lane must be in one group");
        covered |= group;
        rule->groups[rule->group_count++] = group;
    }
    return TSM_OK;
}

static tsm_status read_rule(const tsm_yaml *node, const tsm_arch_file *file, tsm_bank_rule *rule,
                            tsm_error *error) {
    static const char *const keys[] = {"bytes", "access",      "lanes", "groups",
                                       "banks", "pairs_merge", NULL};
    static const char *const accesses[] = {"any", "read", "write", NULL};
    int64_t bytes = 0, banks = file->unit.shared_banks;
    int access = 0;
    TSM_TRY(tsm_yaml_check_keys(node, "a bank group", keys, error));
    TSM_TRY(tsm_yaml_integer(tsm_yaml_get(node, "bytes"), "bytes", &bytes, error));
    TSM_TRY(tsm_yaml_integer(tsm_yaml_get(node, "banks"), "banks", &banks, error));
    TSM_TRY(tsm_yaml_choice(tsm_yaml_get(node, "access"), "access", accesses, &access, error));
    if (banks != 32 && banks != TSM_MAX_BANKS)
        return tsm_yaml_fail(node, error, "there are 32 or 64 banks");
    *rule = (tsm_bank_rule){(unsigned)bytes, access != 2, access != 1, (unsigned)banks};
    TSM_TRY(
        tsm_yaml_bool(tsm_yaml_get(node, "pairs_merge"), "pairs_merge", &rule->pairs_merge, error));
    return read_groups(node, (unsigned)file->typical.warp_size, rule, error);
}

static tsm_status read_rules(const tsm_arch_file *file, tsm_memory_rules *rules, tsm_error *error) {
    static const char *const keys[] = {"sector_bytes", "older_target", "bank_groups", NULL};
    const tsm_yaml *memory = file->memory, *groups = tsm_yaml_get(memory, "bank_groups");
    const char *older = "";
    int64_t sector = 0;
    TSM_TRY(tsm_yaml_check_keys(memory, "memory", keys, error));
    TSM_TRY(tsm_yaml_integer(tsm_yaml_get(memory, "sector_bytes"), "sector_bytes", &sector, error));
    TSM_TRY(tsm_yaml_text(tsm_yaml_get(memory, "older_target"), "older_target", &older, error));
    if (sector < 32 || tsm_yaml_length(groups) > TSM_MAX_BANK_RULES)
        return tsm_yaml_fail(memory, error,
                             "a sector has 32 bytes or more, and there are at most %d bank groups",
                             TSM_MAX_BANK_RULES);
    rules->sector_bytes = (unsigned)sector;
    tsm_copy_string(rules->older_target, sizeof rules->older_target, older);
    for (size_t i = 0; i < tsm_yaml_length(groups); i++)
        TSM_TRY(read_rule(tsm_yaml_item(groups, i), file, &rules->banks[rules->bank_rule_count++],
                          error));
    return TSM_OK;
}

tsm_status tsm_memory_rules_of(const char *arch, tsm_memory_rules *rules, tsm_error *error) {
    *rules = (tsm_memory_rules){0};
    size_t index = 0;
    while (tsm_arch_file_name(index) && strcmp(tsm_arch_file_name(index), arch) != 0) index++;
    if (!tsm_arch_file_name(index)) return TSM_OK;
    tsm_arena arena = {0};
    tsm_arch_file file;
    tsm_status status = tsm_arch_file_read(index, &arena, &file, error);
    if (status == TSM_OK && file.memory) status = read_rules(&file, rules, error);
    tsm_arena_free(&arena);
    return status;
}

static const tsm_bank_rule *rule_for(const tsm_memory_rules *rules, const tsm_access *access) {
    const tsm_bank_rule *rule = rules->banks, *last = rule + rules->bank_rule_count - 1;
    while (rule < last && (access->bytes > rule->bytes ||
                           !(access->is_write ? rule->for_writes : rule->for_reads)))
        rule++;
    return rule;
}

/* Whether each lane reads what the lane `distance` away does, if that is active. */
static bool reads_in_pairs(const tsm_access *access, unsigned distance) {
    TSM_FOR_LANES(lane, access->lanes) {
        const uint64_t other = lane ^ distance;
        if (access->lanes >> other & 1 && access->addresses[lane] != access->addresses[other])
            return false;
    }
    return true;
}

static unsigned passes_of_group(const tsm_access *access, uint64_t group, unsigned banks) {
    uint32_t words[MAX_WORDS];
    int16_t earlier[MAX_WORDS], latest[TSM_MAX_BANKS]; /* a list of words for each bank */
    unsigned depth[TSM_MAX_BANKS] = {0}, deepest = 0;
    int16_t count = 0;
    memset(latest, -1, sizeof latest);
    TSM_FOR_LANES(lane, group) {
        const uint32_t first = (uint32_t)access->addresses[lane] / WORD_BYTES;
        for (uint32_t word = first;
             (word - first) * WORD_BYTES < access->bytes && count < MAX_WORDS; word++) {
            const unsigned bank = word & (banks - 1);
            int16_t same = latest[bank];
            while (same >= 0 && words[same] != word) same = earlier[same];
            if (same >= 0) continue;
            words[count] = word;
            earlier[count] = latest[bank];
            latest[bank] = count++;
            if (++depth[bank] > deepest) deepest = depth[bank];
        }
    }
    return deepest;
}

tsm_cost tsm_shared_passes(const tsm_memory_rules *rules, const tsm_access *access) {
    const tsm_bank_rule *rule = rule_for(rules, access);
    const bool merges = rule->pairs_merge && !access->is_matrix &&
                        (reads_in_pairs(access, 1) || reads_in_pairs(access, 2));
    tsm_cost cost = {0};
    for (size_t i = 0; i < rule->group_count; i++) {
        uint64_t group = rule->groups[i];
        if (merges && ++i < rule->group_count) group |= rule->groups[i];
        if (!(group & access->lanes)) continue;
        cost.taken += passes_of_group(access, group & access->lanes, rule->banks);
        cost.fewest++;
    }
    return cost;
}

tsm_cost tsm_global_sectors(const tsm_memory_rules *rules, const tsm_access *access) {
    uint64_t sorted[TSM_MAX_LANES];
    size_t count = 0;
    TSM_FOR_LANES(lane, access->lanes) {
        size_t at = count++;
        for (; at && sorted[at - 1] > access->addresses[lane]; at--) sorted[at] = sorted[at - 1];
        sorted[at] = access->addresses[lane];
    }
    const unsigned shift = (unsigned)__builtin_ctz(rules->sector_bytes);
    uint64_t bytes = 0, sectors = 0, bytes_end = 0, sectors_end = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t end = sorted[i] + access->bytes, sector = sorted[i] >> shift;
        const uint64_t past_sector = ((end - 1) >> shift) + 1;
        bytes += end - (sorted[i] > bytes_end ? sorted[i] : bytes_end);
        sectors += past_sector - (sector > sectors_end ? sector : sectors_end);
        bytes_end = end;
        sectors_end = past_sector;
    }
    return (tsm_cost){(unsigned)sectors, (unsigned)((bytes + rules->sector_bytes - 1) >> shift)};
}
