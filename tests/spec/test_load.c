#include "tests/db/scratch.h"

#include <math.h>

#include "tuner/model/problem.h"
#include "tuner/spec/load.h"

static const char spec_text[] = "kernel: k\n"
                                "source: src/k.cu\n"
                                "include_dirs: [inc]\n"
                                "options: -DA=1 -I more\n"
                                "shapes: [{n: 64, m: 2, t: f32}]\n"
                                "parameters: {B: [32, 64], L: [row, col]}\n"
                                "default: {B: 32, L: row}\n"
                                "constraints: [n % B == 0]\n"
                                "launch: {block: [B], grid: [ceil_div(n, B)]}\n"
                                "arguments:\n"
                                "- {name: y, type: t, count: n, role: out}\n"
                                "- {name: x, type: f32, count: n * 1000, fill: x.raw}\n"
                                "- {name: s, type: f32, value: 0.5}\n"
                                "symbols: [{name: c, type: i8, count: 4}]\n"
                                "verify: {reference: r, source: r.cu, threads: n}\n";

static const char *const files[][2] = {
    {"p/src/k.cu", "#include \"near.h\"\n  #  include <far.h>\n#include <cuda_fp16.h>\n"},
    {"p/src/near.h", "#define CHOSEN \"chosen.h\"\n#include CHOSEN\n#include \"near.h\"\n"},
    {"p/src/chosen.h", "1"},
    {"p/inc/far.h", "#include \"deep/a.h\"\n"},
    {"p/more/deep/a.h", "#include \"b.h\"\n"},
    {"p/more/deep/b.h", "2"},
    {"p/r.cu", "3"},
    {"p/x.raw", "4"},
};

static void put(const char *path, const char *text) {
    scratch_write(path, text, strlen(text));
}

static void lay_out(void) {
    static const char *const folders[] = {"p/src", "p/inc", "p/more/deep"};
    for (size_t i = 0; i < TSM_COUNT(folders); i++)
        require(tsm_folder_create(folders[i], 0700, NULL) == TSM_OK);
    for (size_t i = 0; i < TSM_COUNT(files); i++) put(files[i][0], files[i][1]);
}

/* Loads the spec above with the first `old` in it replaced. */
static tsm_status try_edit(const char *old, const char *new, tsm_spec **spec, tsm_error *error) {
    const char *place = strstr(spec_text, old);
    tsm_text text = {0};
    require(place);
    tsm_text_format(&text, "%.*s%s%s", (int)(place - spec_text), spec_text, new,
                    place + strlen(old));
    put("p/s.yaml", text.data);
    tsm_text_free(&text);
    return tsm_spec_load("p/s.yaml", spec, error);
}

static tsm_spec *edit(const char *old, const char *new) {
    tsm_spec *spec;
    tsm_error error;
    assert_ok(try_edit(old, new, &spec, &error), &error);
    return spec;
}

static bool same_key(const tsm_spec *base, const char *old, const char *new) {
    tsm_spec *spec = edit(old, new);
    const bool same = !strcmp(base->hash, spec->hash);
    tsm_spec_free(spec);
    return same;
}

static void the_key_covers_what_changes_a_trial(void **state) {
    static const char *const edits[][2] = {
        {"kernel: k", "kernel: k<2>"},
        {"A=1", "A=2"},
        {"-DA=1 -I more", "{nvidia: -DA=1 -I more}"},
        {"shapes", "defines: [m]\nshapes"},
        {"block: [B]", "block: [1, B]"},
        {"n, B)]", "n, B)], shared_bytes: 8"},
        {"n, B)]", "n, B)], registers: B"},
        {"type: f32", "type: i32"},
        {"type: t", "type: f32"},
        {"count: n,", "count: m,"},
        {"role: out", "role: inout"},
        {"x.raw", "zero"},
        {"0.5", "0.25"},
        {"name: c", "name: d"},
        {"count: 4", "count: 4, fill: 1"},
        {"reference: r", "reference: q"},
        {"threads: n", "threads: m"},
        {"threads: n", "threads: n, atol: 1"},
        {"{reference: r, source: r.cu, threads: n}", "none"},
    };
    (void)state;
    lay_out();
    tsm_spec *base = edit("", "");
    for (size_t i = 0; i < TSM_COUNT(edits); i++)
        if (same_key(base, edits[i][0], edits[i][1])) fail_msg("'%s' kept the key", edits[i][1]);
    assert_null(tsm_spec_changed_file(base));
    tsm_spec_free(base);
    for (size_t i = 0; i < TSM_COUNT(files); i++) {
        base = edit("", "");
        put(files[i][0], "changed");
        if (same_key(base, "", "")) fail_msg("%s is not in the key", files[i][0]);
        assert_contains(tsm_spec_changed_file(base), files[i][0]);
        put(files[i][0], files[i][1]);
        tsm_spec_free(base);
    }
}

static void the_key_ignores_the_rest(void **state) {
    static const char *const edits[][2] = {
        {"[32, 64]", "[16, 32]"},
        {"B: 32", "B: 64"},
        {"n % B == 0", "B > 1"},
        {"{n: 64, m: 2, t: f32}", "{t: f16, m: 3, n: 1}"},
        {"ceil_div(n, B)", "\"ceil_div( n,B )\", 1"},
        {"n * 1000", "n*1e3"},
        {"0.5", "'5e-1'"},
        {"block: [B]", "block: B"},
        {"-DA=1 -I more", "[-D A=1, -I./more]"},
        {"kernel: k\n", "\xef\xbb\xbfname: other\r\nwork: {bytes: n}\r\nkernel: k\r\n"},
    };
    (void)state;
    lay_out();
    tsm_spec *base = edit("", ""), *moved;
    tsm_error error;
    /* Databases hold these: they must stay the same in every release. */
    assert_string_equal(base->former_hash, "569d83f1b692868a67a6683dd15ece67");
    assert_string_equal(base->hash, "db8b6bef284c98e4a82700d0a9e25f39");
    put("p/inc/far.h", "\xef\xbb\xbf#include \"deep/a.h\"\r\n");
    for (size_t i = 0; i < TSM_COUNT(edits); i++)
        if (!same_key(base, edits[i][0], edits[i][1]))
            fail_msg("'%s' changed the key", edits[i][1]);
    require(!rename("p", "déjà vu"));
    assert_ok(tsm_spec_load("déjà vu/s.yaml", &moved, &error), &error);
    assert_string_equal(moved->hash, base->hash);
    tsm_spec_free(moved);
    tsm_spec_free(base);
}

static void paths_follow_the_spec_and_not_the_working_folder(void **state) {
    (void)state;
    lay_out();
    require(!mkdir("inc", 0700));
    put("inc/far.h", "a decoy");
    tsm_spec *spec = edit("", "");
    assert_true(*spec->include_dirs.items[0] == '/' && *spec->source.path == '/');
    assert_contains(spec->include_dirs.items[0], "/p/inc");
    assert_contains(spec->include_dirs.items[spec->include_dirs.count - 1], "/templates");
    assert_contains(spec->options[TSM_VENDOR_AMD].items[1], "-I/");
    assert_contains(spec->options[TSM_VENDOR_AMD].items[1], "/p/more");
    put("inc/far.h", "another decoy");
    assert_true(same_key(spec, "", ""));
    tsm_spec_free(spec);
}

static void reads_every_spelling_of_a_fill(void **state) {
    static const struct {
        const char *text;
        tsm_fill_kind kind;
        double low, high;
    } cases[] = {
        {"random", TSM_FILL_RANDOM},
        {"zero", TSM_FILL_CONSTANT},
        {"-2.5", TSM_FILL_CONSTANT, -2.5},
        {"[1, 3]", TSM_FILL_RANGE, 1, 3},
        {"{from: 1, to: 3}", TSM_FILL_RANGE, 1, 3},
        {"{min: 1, max: 3}", TSM_FILL_RANGE, 1, 3},
        {"{range: [1, 3]}", TSM_FILL_RANGE, 1, 3},
        {"{file: x.raw}", TSM_FILL_FILE},
    };
    (void)state;
    lay_out();
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        tsm_spec *spec = edit("x.raw", cases[i].text);
        const tsm_fill *fill = &spec->operation.arguments[1].fill;
        assert_true(fill->kind == cases[i].kind && fill->low == cases[i].low &&
                    fill->high == cases[i].high);
        tsm_spec_free(spec);
    }
}

static void reads_every_spelling_of_verify(void **state) {
    static const struct {
        const char *text;
        tsm_verify_kind kind;
    } cases[] = {
        {"", TSM_VERIFY_DEFAULT},
        {"verify:", TSM_VERIFY_DEFAULT},
        {"verify: default", TSM_VERIFY_DEFAULT},
        {"verify: {reference: default, rtol: 1}", TSM_VERIFY_DEFAULT},
        {"verify: none", TSM_VERIFY_NONE},
        {"verify: {expected: {y: x.raw}}", TSM_VERIFY_FILES},
        {"verify: {reference: r}", TSM_VERIFY_REFERENCE},
    };
    (void)state;
    lay_out();
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        tsm_spec *spec = edit("verify: {reference: r, source: r.cu, threads: n}", cases[i].text);
        assert_int_equal(spec->verify.kind, cases[i].kind);
        assert_true(isnan(spec->verify.atol));
        if (cases[i].kind == TSM_VERIFY_REFERENCE) {
            assert_string_equal(spec->verify.source.path, spec->source.path);
            assert_string_equal(spec->verify.reference.steps->threads.text, "n");
        }
        tsm_spec_free(spec);
    }
}

static void verification_is_never_skipped_in_silence(void **state) {
    tsm_spec *spec;
    tsm_error error;
    (void)state;
    put("k.cu", "");
    put("s.yaml", "kernel: k\nsource: k.cu\nlaunch: {block: 1, grid: 1}\n"
                  "arguments: [{name: y, type: f32, count: 1, role: out}]");
    assert_int_equal(tsm_spec_load("s.yaml", &spec, &error), TSM_ERROR_INPUT);
    assert_contains(error.message, "nothing to verify against");
}

static void vendors_have_their_own_values_and_defaults(void **state) {
    static const size_t counts[TSM_VENDOR_COUNT] = {4, 2, 6};
    static const int64_t defaults[TSM_VENDOR_COUNT] = {32, 64, 32};
    (void)state;
    lay_out();
    tsm_spec *spec = edit("[32, 64], L: [row, col]}\ndefault: {B: 32",
                          "{nvidia: [16, 32], amd: 64}, L: [row, col]}\n"
                          "default: {B: {nvidia: 32, amd: 64}");
    for (int vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++) {
        tsm_problem problem;
        tsm_space *space;
        tsm_config config;
        tsm_error error;
        tsm_problem_init(&problem, spec, spec->shapes.items, &(tsm_device){.vendor = vendor});
        assert_ok(tsm_problem_space(&problem, &space, &error), &error);
        assert_int_equal(tsm_space_listed(space), counts[vendor]);
        require(tsm_problem_default(&problem, &config));
        assert_int_equal(spec->parameters.items[0].values[config.index[0]].number,
                         defaults[vendor]);
        tsm_space_free(space);
    }
    tsm_spec_free(spec);
}

static void an_error_gives_file_line_and_cause(void **state) {
    static const char *const cases[][3] = {
        {"kernel: k\n", "", "s.yaml:1: the spec needs 'kernel'"},
        {"src/k.cu", "k.cu", "s.yaml:2: cannot open /"},
        {"src/k.cu", "src", "is not a regular file"},
        {"[inc]", "[ink]", "s.yaml:3: cannot open"},
        {"-I more", "-I", "s.yaml:4: the option -I needs a value"},
        {"f32}]", "f32}, {n: 1}]", "s.yaml:5: the shape needs a value for m"},
        {"m: 2", "m: {from: 1, to: 999}, k: {from: 1, to: 999}", "limit of 65536 shapes"},
        {"m: 2", "m:2", "s.yaml:5: 'm:2' needs a space after its colon"},
        {"t: f32", "t: f33", "s.yaml:11: a shape has t: f33"},
        {"parameters", "paramters", "s.yaml:6: unknown key 'paramters' in the spec; did you mean"},
        {"L: [", "n: [", "s.yaml:6: n is already the name of a shape's value"},
        {"[32, 64]", "[]", "s.yaml:6: B has no values"},
        {"[32, 64]", "{from: 1, to: 1e12}", "more than the limit of 65535 values"},
        {"[32, 64]", "{from: 1, to: 9, step: 0}", "cannot be 0"},
        {"[32, 64]", "{from: 0, to: 9, times: 2}", "at least 1"},
        {"[32, 64]", "{from: 9, to: 1}", "is empty"},
        {"[32, 64]", "[99999999999999999999]", "overflow"},
        {"B: 32", "B: 33", "s.yaml:7: the default of B, 33, is not one of its values"},
        {"B: 32, ", "", "s.yaml:7: the default needs 'B'"},
        {"n % B", "n % BB", "s.yaml:8: in a constraint, 'n % BB == 0': unknown name 'BB'; did you"},
        {"n % B == 0", "vendor == nvida", "did you mean 'nvidia'?"},
        {"block: [B]", "block: [1, 1, 1, 1]", "s.yaml:9: block must have 1 to 3 entries"},
        {"count: n,", "count: B,", "s.yaml:11: a count cannot use a parameter"},
        {"role: out", "role: otu", "s.yaml:11: a role cannot be 'otu'; did you mean 'out'?"},
        {", role: out", "", "s.yaml:15: there is nothing to verify"},
        {"role: out", "role: out, expected: x.raw", "not both"},
        {"type: f32", "type: f23", "s.yaml:12: unknown type 'f23'"},
        {"x.raw", "zeor", "did you mean 'zero'?"},
        {"name: x", "name: y", "s.yaml:12: the name y was already used on line 11"},
        {"value: 0.5", "value: 1, count: 1", "s.yaml:13: s has a value"},
        {"f32, value: 0.5", "i32, value: 0.5", "not a whole number"},
        {"f32, value: 0.5", "tensor_map, of: z, dims: n, box: 1", "no buffer is named 'z'"},
        {"threads: n", "rtol: -1", "s.yaml:15: rtol cannot be negative"},
        {"reference: r, ", "", "verify needs 'reference'"},
    };
    (void)state;
    lay_out();
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        tsm_spec *spec;
        tsm_error error = {0};
        if (try_edit(cases[i][0], cases[i][1], &spec, &error) != TSM_ERROR_INPUT)
            fail_msg("'%s' was not refused", cases[i][1]);
        assert_contains(error.message, cases[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_key_covers_what_changes_a_trial),
        scratch_test(the_key_ignores_the_rest),
        scratch_test(paths_follow_the_spec_and_not_the_working_folder),
        scratch_test(reads_every_spelling_of_a_fill),
        scratch_test(reads_every_spelling_of_verify),
        scratch_test(verification_is_never_skipped_in_silence),
        scratch_test(vendors_have_their_own_values_and_defaults),
        scratch_test(an_error_gives_file_line_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
