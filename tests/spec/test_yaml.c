#include "tests/support/unit.h"

#include "tuner/base/text.h"
#include "tuner/spec/yaml.h"

static void show(const tsm_yaml *node, tsm_text *text) {
    if (node->kind == TSM_YAML_SCALAR) tsm_text_format(text, "<%s>", node->text);
    if (node->kind == TSM_YAML_NULL) tsm_text_add(text, "~");
    if (node->kind < TSM_YAML_LIST) return;
    tsm_text_add(text, node->kind == TSM_YAML_LIST ? "[" : "{");
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == TSM_YAML_MAPPING) tsm_text_add(text, node->keys[i]->text);
        show(node->items[i], text);
    }
    tsm_text_add(text, node->kind == TSM_YAML_LIST ? "]" : "}");
}

static void builds_the_tree(void **state) {
    static const char *const cases[][2] = {
        {"[ceil_div(n, B), min(a, max(b, 1), 2)]", "[<ceil_div(n, B)><min(a, max(b, 1), 2)>]"},
        {"{count: ceil_div(n, 4) * 2, role: out}", "{count<ceil_div(n, 4) * 2>role<out>}"},
        {"[ceil_div(n,\n   B), 2]", "[<ceil_div(n, B)><2>]"},
        {"a: c ? 1 : d ? 2 : 3\nb: 4", "{a<c ? 1 : d ? 2 : 3>b<4>}"},
        {"{a: v == 'x' ? 1: 2, b: (c ? 3 : 4)}", "{a<v == 'x' ? 1: 2>b<(c ? 3 : 4)>}"},
        {"- !a\n- !(a && b)\n- a != b\n- !!str c", "[<!a><!(a && b)><a != b><c>]"},
        {"- a in [1, 2]", "[<a in [1, 2]>]"},
        {"['a(', \"b)\", 'it''s (', c] # (x, y", "[<a(><b)><it's (><c>]"},
        {"a: it's\nb: [f(1, 2)] # why?\nc: 3", "{a<it's>b[<f(1, 2)>]c<3>}"},
        {"{\"a\":\"x ? (\",\"b\":[1,null]}", "{a<x ? (>b[<1>~]}"},
        {"a: &x {p: 1, q: 2}\nb: {<<: *x, q: 3}", "{a{p<1>q<2>}b{q<3>p<1>}}"},
        {"- &x {p: 1}\n- &y {p: 2, q: 2}\n- <<: [*x, *y]", "[{p<1>}{p<2>q<2>}{p<1>q<2>}]"},
        {"\xef\xbb\xbf---\r\na: 1 # caf\xe9\r\n---\r\n", "{a<1>}"},
        {"a:\xc2\xa0[x +\xc2\xa0y]", "{a[<x + y>]}"},
        {"{a: d/{n}x{m}.npy, b: {n}.npy, c: {n}}", "{a<d/{n}x{m}.npy>b<{n}.npy>c{n~}}"},
        {"# nothing", "~"},
    };
    (void)state;
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        tsm_arena arena = {0};
        tsm_text text = {0};
        tsm_error error;
        const tsm_yaml *root;
        assert_ok(tsm_yaml_parse("f", cases[i][0], strlen(cases[i][0]), &arena, &root, &error),
                  &error);
        show(root, &text);
        assert_string_equal(text.data, cases[i][1]);
        tsm_text_free(&text);
        tsm_arena_free(&arena);
    }
}

static void assert_refused(const char *text, const char *cause) {
    tsm_arena arena = {0};
    tsm_error error;
    const tsm_yaml *root;
    assert_int_equal(tsm_yaml_parse("f", text, strlen(text), &arena, &root, &error),
                     TSM_ERROR_INPUT);
    assert_contains(error.message, cause);
    tsm_arena_free(&arena);
}

static void names_the_line_and_the_cause(void **state) {
    (void)state;
    assert_refused("a: 1\nb: 2\na: 3", "f:3: duplicate key 'a', first given on line 1");
    assert_refused("a:\n\tb: 1", "f:2: YAML is indented with spaces");
    assert_refused("a: 1\nb: [1, 2\nc: 3", "from line 2");
    assert_refused("a: 1\nb: \x01", "f:2: ");
    assert_refused("a: &x [*x]", "f:1: the alias *x has no finished anchor");
    assert_refused("a: {<<: 3}", "must be a mapping");
    assert_refused("a: 1\n---\nb: 2", "f:3: a file holds one document");
}

static void keeps_to_its_limits(void **state) {
    tsm_text deep = {0}, bomb = {0}, wide = {0}, large = {0};
    (void)state;
    for (int i = 0; i < 100000; i++) tsm_text_add(&deep, "[");
    assert_refused(deep.data, "deeper than the limit of 32");
    tsm_text_add(&bomb, "- &a0 [x]\n");
    for (int i = 0; i < 30; i++) tsm_text_format(&bomb, "- &a%d [*a%d, *a%d]\n", i + 1, i, i);
    assert_refused(bomb.data, "aliases expanded");
    for (int i = 0; i <= TSM_YAML_MAX_KEYS; i++) tsm_text_format(&wide, "k%d: 1\n", i);
    assert_refused(wide.data, "limit of 1024 keys");
    tsm_text_format(&large, "#%*s", TSM_YAML_MAX_BYTES, "");
    assert_refused(large.data, "larger than the limit");
    tsm_text_free(&deep);
    tsm_text_free(&bomb);
    tsm_text_free(&wide);
    tsm_text_free(&large);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(builds_the_tree),
        cmocka_unit_test(names_the_line_and_the_cause),
        cmocka_unit_test(keeps_to_its_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
