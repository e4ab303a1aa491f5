/* What a slice keeps and drops, how parameters enter it, and what its hash follows. No compiler
 * runs. */
#include <stdio.h>

#include "tests/db/scratch.h"
#include "tuner/base/file.h"
#include "tuner/base/random.h"
#include "tuner/source/read.h"
#include "tuner/source/render.h"
#include "tuner/source/slice_text.h"

/* The slice of the kernel k, with the parameters N=8 and OP=twice. */
typedef struct sliced {
    tsm_arena arena;
    const tsm_program *program;
    tsm_text defines, text;
    tsm_hash hash;
} sliced;

static void put(const char *path, const char *text) {
    scratch_write(path, text, strlen(text));
}

static tsm_status try_read(const char *source, sliced *result, tsm_error *error) {
    static tsm_value values[2];
    static const tsm_parameter parameters[] = {{"N", &values[0], 1}, {"OP", &values[1], 1}};
    values[0] = tsm_value_of("8");
    values[1] = tsm_value_of("twice");
    put("k.cu", source);
    char *path = realpath("k.cu", NULL);
    const tsm_program_request request = {path, .parameters = {parameters, 2},
                                         .first_shape_value = 2};
    *result = (sliced){0};
    const tsm_status status = tsm_program_read(&request, &result->arena, &result->program, error);
    free(path);
    return status;
}

static sliced slice_of(const char *source) {
    sliced result;
    tsm_error error;
    tsm_slice slice;
    tsm_setting settings[] = {{"N", tsm_value_of("8")}, {"OP", tsm_value_of("twice")}};
    tsm_slice_request request = {{(const char *const[]){"k"}, 1}};
    assert_ok(try_read(source, &result, &error), &error);
    assert_ok(tsm_slice_make(result.program, &request, &slice, &error), &error);
    assert_ok(tsm_slice_hash(&slice, &result.hash, &error), &error);
    tsm_slice_free(&slice);
    request.values = &(tsm_settings){settings, 2};
    assert_ok(tsm_render(result.program, &request, &result.defines, &result.text, &error), &error);
    return result;
}

static void free_sliced(sliced *result) {
    tsm_arena_free(&result->arena);
    tsm_text_free(&result->defines);
    tsm_text_free(&result->text);
}

/* Each name that starts with `kept` must be in the slice, and none that starts with `lost`. */
static void assert_marks(const char *source) {
    sliced result = slice_of(source);
    const char *text = tsm_text_string(&result.text);
    if (result.program->unsliced) fail_msg("%s\n%s", result.program->unsliced, source);
    size_t length, marks = 0;
    for (const char *next = source; (next = tsm_next_name(next, &length)); next += length) {
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)length, next);
        const bool is_kept = strncmp(name, "kept", 4) == 0;
        if (!is_kept && strncmp(name, "lost", 4) != 0) continue;
        marks++;
        if (tsm_text_has_name(text, name) != is_kept)
            fail_msg("%s is wrong in the slice of\n%s\nwhich is\n%s", name, source, text);
    }
    assert_true(marks > 0);
    free_sliced(&result);
}

#define HOST "#include <iostream>\n"
#define KERNEL(body) "\n__global__ void k(int rows) { " body " }\n"

static void a_slice_keeps_what_the_kernel_reaches_and_no_more(void **state) {
    static const char *const sources[] = {
        "__device__ void a() { kept; } __device__ void b() { lost; }" KERNEL("a();"),
        "__global__ void other() { lost; }" KERNEL("kept; int other;"),
        "void k(float *p) { lost<<<1, 1>>>(p); }" KERNEL("kept;"),
        HOST "int rows = lost; const int cols = kept;" KERNEL("rows + cols;"),
        HOST "const int rows = kept;" KERNEL("::rows;"),
        HOST "const int size = lost;" KERNEL("p.size; q->size;"),
        HOST
        "void init() { lost; } void fill() { std::cout << lost2; }" KERNEL("int init; fill();"),
        HOST "void a() { exit(lost); } void b() { a(lost2); }" KERNEL("b();"),
        HOST "#ifdef _MSC_VER\n#define E 1\n#else\nconst int E = kept;\n#endif" KERNEL("E;"),
        "int plain() { return kept; }" KERNEL("plain();"),
        "#define A B\n#define B f()\n#define C lost\n__device__ void f() { kept; }" KERNEL("A;"),
        "enum { X = kept, Y }; enum Other { Z = lost }; enum class E { W = lost2 };" KERNEL(
            "Y; W;"),
        "typedef struct { int kept; } S, *P; typedef float (*F)(kept2); int lost;" KERNEL(
            "P p; F f;"),
        "struct __align__(8) S { kept x; }; const int a = 1, b[2] = {kept2};" KERNEL("S s; b;"),
        "namespace a { namespace b::c { __device__ int f(kept); } } namespace lost { int g; "
        "}" KERNEL("a::b::c::f();"),
        "extern \"C\" { __device__ int f(kept); void lost(); }" KERNEL("f();"),
        HOST "struct S { int n; void show() { std::cout << lost; } __device__ int f() { kept; }\n"
             "S(int lost2) : n{1} {} };" KERNEL("S s;"),
        "struct S { __device__ int f(); }; __device__ int S::f() { kept; }\n"
        "struct U { __device__ int f(); }; __device__ int U::f() { lost; }" KERNEL("S().f();"),
        "struct S {}; struct U {}; __device__ S operator+(S, S) { kept; }\n"
        "__device__ U operator<(U, U) { lost; } __device__ float2 operator*(float2, int) { kept2; "
        "}" KERNEL("S s;"),
        HOST "template <class V> struct W {}; template <> struct W<float> { kept x; };\n"
             "template <> struct W<c10::Half> { lost x; }; typedef at::Half H;\n"
             "template <> struct W<H> { lost2 x; };" KERNEL("W<float> w;"),
        HOST
        "__device__ void f(int) { kept; } __device__ void f(std::string) { lost; }" KERNEL("f(1);"),
        "template <int M> __global__ void k() { kept; } template __global__ void k<lost>();",
        "#define CAT(a, b) a##b\n#define LOAD(n) CAT(load_, n)\n__device__ void load_8() { kept; "
        "}\n"
        "__device__ void store_8() { lost; }" KERNEL("LOAD(N)();"),
        "__device__ int twice(int) { kept; } __device__ int thrice(int) { lost; }" KERNEL("OP(1);"),
        "#define MAKE(name) __global__ void name() { kept; } void go() { name<<<lost, 1>>>(); }\n"
        "MAKE(k)\nMAKE(lost2)",
        "#define OPEN(name) __device__ int name[] = {\n#define CLOSE };\n"
        "OPEN(a) kept CLOSE\nOPEN(b) lost CLOSE" KERNEL("a;"),
        HOST "REGISTER(lost)\n__global__ void k() { kept; }\nMODULE(lost2, m) { m.def(lost3); }",
        HOST "#ifdef __HIP__\n#define HD __device__\n#else\n#define HD\n#endif\n"
             "HD int f() { exit(kept); }" KERNEL("f();"),
        "void host() {\n#pragma unroll lost\nfor (;;); }\n#pragma pack(kept)\n#pragma omp "
        "lost2" KERNEL("\n#pragma unroll kept2\nfor (;;);"),
        HOST "const int T = N * 2; static_assert(T < 9, kept); struct S {};\n"
             "static_assert(sizeof(S), lost);\n#if N > 4\n#error kept2\n#endif\n"
             "#ifndef HAS_GL\n#error lost2\n#endif" KERNEL(""),
        "const char *lost = R\"x(\" } )x\"; char lost2 = '}'; // } \\\n } \n/* } */" KERNEL(
            "kept; 1'0;"),
    };
    (void)state;
    for (size_t i = 0; i < TSM_COUNT(sources); i++) assert_marks(sources[i]);
    sliced result = slice_of("#define __CUDA_NO_HALF_OPERATORS__\n#define OTHER" KERNEL(""));
    assert_contains(tsm_text_string(&result.text), "#define __CUDA_NO_HALF_OPERATORS__");
    assert_null(strstr(tsm_text_string(&result.text), "OTHER"));
    free_sliced(&result);
}

static void a_namespace_that_nothing_names_is_passed_over(void **state) {
    (void)state;
    assert_marks(
        "#include <vector>\n"
        "namespace lost1 { struct half { int lost2; };\n"
        "__device__ half operator+(half a, half lost3); }\n"
        "template <class T> struct Limits {};\n"
        "template <> struct Limits<lost1::half> { int lost4; };\n"
        "using Sixteen = lost1::half; template <> struct Limits<Sixteen *> { int lost5; };\n"
        "namespace types { using real = float; }\n"
        "template <> struct Limits<types::real> { int kept6; };\n"
        "namespace opened { struct A { int kept1; }; } using namespace opened;\n"
        "inline namespace v1 { struct B { int kept2; }; }\n"
        "namespace { struct C { int kept3; }; }\n"
        "namespace late { struct D; __device__ int f(D *) { return kept4; } }\n"
        "using E = late::D;\n"
        "namespace far { struct F { int kept5; }; } namespace near = far;\n"
        "using namespace near;" KERNEL("E *e; Limits<half> l; A a; B b; C c; F g; f(e);"));
}

static void every_branch_counts_however_it_cuts_the_brackets(void **state) {
    static const char *const sources[] = {
        "#if kept\n__device__ int f() { kept2; }\n#else\n__device__ int f() { kept3; }\n#endif\n"
        "#if lost\nvoid g() {}\n#endif" KERNEL("f();"),
        "#if 0\nit's lost {\n#else\n__device__ int f() { kept; }\n#endif" KERNEL("f();"),
        "#if A\n__device__ int f(kept) {\n#else\n__device__ int f(kept2) {\n#endif\nkept3; }\n"
        "void lost() {}" KERNEL("f();"),
        "__device__ int f() {\n#if A\nkept; }\n#else\nkept2; }\n#endif\nvoid lost() {}" KERNEL(
            "f();"),
        "void g() {\n#ifdef A\nif (a) {\n#endif\n#ifndef A\nif (b) {\n#endif\nlost; } }" KERNEL(
            "kept;"),
        "#ifdef kept\nextern \"C\" {\n#endif\n__device__ int f();\nvoid lost();\n#ifdef "
        "kept2\n}\n#endif" KERNEL("f();"),
        "#if A\nnamespace kept {\n#else\nnamespace kept2 {\n#endif\n__device__ int f();\n}" KERNEL(
            "f();"),
        "__device__ int f()\n#if A\n{ kept; }\n#else\n{ kept2; }\n#endif\nvoid lost();" KERNEL(
            "f();"),
    };
    (void)state;
    for (size_t i = 0; i < TSM_COUNT(sources); i++) assert_marks(sources[i]);
}

static size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}

static void a_header_stands_wherever_a_compiler_may_first_meet_it(void **state) {
    (void)state;
    put("once.h", "#pragma once\n#include \"guard.h\"\n__device__ int f() { return g(); }\n");
    put("guard.h",
        "#ifndef GUARD\n#define GUARD\n#include \"once.h\"\n__device__ int g();\n#endif\n");
    sliced result =
        slice_of("#include \"once.h\"\n#if A\n#include \"once.h\"\n#endif" KERNEL("f();"));
    assert_int_equal(count_of(result.text.data, "int f()"), 1);
    assert_int_equal(count_of(result.text.data, "int g()"), 1);
    free_sliced(&result);
    result = slice_of("#if A\n#include \"once.h\"\n#endif\n#include \"once.h\"" KERNEL("f();"));
    assert_int_equal(count_of(result.text.data, "int f()"), 2);
    assert_int_equal(count_of(result.text.data, "#ifndef TSM_ONCE_"), 2);
    free_sliced(&result);
}

static void what_cannot_be_sliced_goes_whole_with_the_reason(void **state) {
    static const char *const cases[][2] = {
        {"\nvoid f() {\n" KERNEL(""), "k.cu:2: a bracket on this line is never closed"},
        {"\n\n}" KERNEL(""), "k.cu:3: a bracket on this line matches none"},
        {"#if A" KERNEL(""), "k.cu:1: this line has no #endif"},
        {"#include \"k.cu\"\n", "includes itself"},
        {"#define S(x) #x\n#define H(x) S(x.h)\n#include H(OP)\n",
         "k.cu:3: the name of this header"},
    };
    (void)state;
    put("twice.h", "// a header that only a parameter names\n");
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        sliced result = slice_of(cases[i][0]);
        require(result.program->unsliced);
        assert_contains(result.program->unsliced, cases[i][1]);
        assert_contains(result.text.data, cases[i][0]);
        assert_string_equal(result.defines.data, "#define N 8\n#define OP twice\n");
        assert_int_equal(result.program->files.count, strstr(cases[i][0], "H(OP)") ? 3 : 2);
        free_sliced(&result);
    }
}

/* The text without its #line lines and blanks. */
static void squeeze(tsm_text *text) {
    char *end = text->data;
    for (const char *next = text->data; *next; next++) {
        if (strncmp(next, "#line", 5) == 0) next = strchr(next, '\n');
        if (!strchr(" \n", *next)) *end++ = *next;
    }
    *end = '\0';
}

static void a_parameter_replaces_the_definition_of_its_name(void **state) {
    static const char *const cases[][2] = {
        {"#define N 4U" KERNEL("N;"), "#defineN8U"},
        {"#if A\n#define N (1 + 1)\n#else\n#define N 2\n#endif" KERNEL("N;"),
         "#defineN8#else#undefN#defineN8"},
        {"#ifndef N\n#define N 4\n#endif" KERNEL("N;"), "#ifndefN#defineN4#endif"},
        {"#if N == 0\n#undef N\n#define N 4\n#endif" KERNEL("N;"), "#defineN4"},
        {"constexpr int M = 1, N = f<1, 2>(), P = 3;" KERNEL("N;"), "intM=1,N=8,P=3;"},
        {"static const size_t N{4};" KERNEL("N;"),
         "#undefN#defineTSM_DECLARED_Nstaticconstsize_tN{8};"},
        {"enum { M, N = 4 };" KERNEL("N;"), "M,N=8}"},
        {"struct C { static constexpr int N = 4; };" KERNEL("C::N;"), "intN=8;"},
        {KERNEL("const int N = 4; N;"), "N=8;N;}#undefN#ifndefTSM_DECLARED_N#defineN8"},
        {"template <int N = 4> __global__ void k() { N; }", "#undefNtemplate<intN=8>"},
        {"using OP = float;" KERNEL("OP x;"), "usingOP=twice;"},
        {"typedef unsigned int OP;" KERNEL("OP x;"), "typedeftwiceOP;"},
        {"__device__ int f(int N) { return N; }" KERNEL("f(N);"), "#undefN__device__intf(intN)"},
        {KERNEL("const OP x = N; const int y = a ? N : b, z = c * N;"),
         "{constOPx=N;constinty=a?N:b,z=c*N;}"},
    };
    (void)state;
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        sliced result = slice_of(cases[i][0]);
        require(result.text.data);
        squeeze(&result.text);
        assert_contains(result.text.data, cases[i][1]);
        assert_true(result.defines.length > 0);
        free_sliced(&result);
    }
}

static void only_a_parameter_that_is_read_is_defined(void **state) {
    (void)state;
    sliced result =
        slice_of("void host() { OP; }\n__device__ int f(int OP) { return OP; }" KERNEL("f(N);"));
    assert_string_equal(tsm_text_string(&result.defines), "#define N 8\n");
    free_sliced(&result);
}

static void a_librarys_constant_keeps_its_value(void **state) {
    (void)state;
    put("lib.h", "namespace lib { constexpr int N = 3; __device__ int f() { return N; } }\n");
    sliced result = slice_of("#include <lib.h>" KERNEL("lib::f() + N;"));
    squeeze(&result.text);
    assert_contains(result.text.data, "#undefNconstexprintN=3;");
    assert_contains(result.text.data,
                    "#undefN__device__intf(){returnN;}#undefN#ifndefTSM_DECLARED_N#defineN8");
    free_sliced(&result);
}

static bool hashes_alike(const char *one, const char *other) {
    sliced a = slice_of(one), b = slice_of(other);
    const bool alike = tsm_hash_equal(a.hash, b.hash);
    free_sliced(&a);
    free_sliced(&b);
    return alike;
}

static void the_hash_follows_the_code_that_is_compiled(void **state) {
    (void)state;
#define PROGRAM(more, size, helper)                                                                \
    HOST more "\n#define N " size "\n__device__ int f() { " helper " }" KERNEL("f() + N;")
    const char *base = PROGRAM("", "4", "return 1;");
    assert_true(hashes_alike(base, PROGRAM("// a comment\n\n", "4", "return  1 ;")));
    assert_true(hashes_alike(base, PROGRAM("", "16", "return 1;")));
    assert_true(hashes_alike(base, PROGRAM("#include <cstdio>\n#define RUNS 3\nint rows;\n"
                                           "namespace host { int main() { return RUNS; } }",
                                           "4", "return 1;")));
    assert_false(hashes_alike(base, PROGRAM("", "4", "return 2;")));
    assert_false(hashes_alike(base, PROGRAM("#pragma pack(1)", "4", "return 1;")));
    assert_false(hashes_alike("#define F(x) y" KERNEL("F(1);"), "#define F (x) y" KERNEL("F(1);")));
    assert_false(hashes_alike(KERNEL("a++ + b;"), KERNEL("a + ++b;")));

    /* Any value that is added to the list later may name such a function. */
    assert_false(hashes_alike("__device__ int twice(); __device__ int g() { 1; }" KERNEL("OP();"),
                              "__device__ int twice(); __device__ int g() { 2; }" KERNEL("OP();")));

    /* Databases hold this: it must stay the same in every release. */
    char text[TSM_HASH_TEXT_SIZE];
    sliced result = slice_of(base);
    tsm_hash_format(result.hash, text);
    assert_string_equal(text, "f7f993c09a2e91b3a930f8b61b08ba80");
    free_sliced(&result);
}

enum { FUNCTIONS = 24 };

/* Function i is `fI`, and holds `at_L` on each line L. It calls earlier ones, directly or through a
 * macro, among noise and branches. */
static void write_random_program(tsm_random *random, tsm_text *source, bool calls[][FUNCTIONS]) {
    static const char *const noise[] = {"", "/* } */", "void host() { puts(\"{\"); }", "// {",
                                        "struct Unused { std::string s; };"};
    int line = 1;
    for (int i = 0; i < FUNCTIONS; i++) {
        const bool is_branched = tsm_random_below(random, 3) == 0;
        for (uint64_t gap = tsm_random_below(random, 8); gap > 0; gap--, line++)
            tsm_text_format(source, "%s\n", noise[tsm_random_below(random, TSM_COUNT(noise))]);
        tsm_text_format(source, "#define CALL_%d f%d()\n%s\n__device__ void f%d() { at_%d;\n", i, i,
                        is_branched ? "#ifdef UNKNOWN" : "", i, line + 2);
        line += 3;
        for (int j = 0; j < i; j++) {
            calls[i][j] = tsm_random_below(random, 10) == 0;
            if (!calls[i][j]) continue;
            tsm_text_format(source,
                            tsm_random_below(random, 2) ? "f%d(); at_%d;\n" : "CALL_%d; at_%d;\n",
                            j, line++);
        }
        tsm_text_format(source, "}\n%s\n", is_branched ? "#endif" : "");
        line += 2;
    }
    tsm_text_format(source, "__global__ void k() { f%d(); at_%d; }\n", FUNCTIONS - 1, line);
}

/* Reads the text as a compiler that skips every branch, or one that takes them all. */
static void assert_true_lines(const char *text, bool takes_branches) {
    bool is_skipping = false;
    for (long line = 1; *text; text = strchr(text, '\n') + 1, line++) {
        const char *mark = strstr(text, "at_");
        if (strncmp(text, "#ifdef", 6) == 0) is_skipping = !takes_branches;
        if (strncmp(text, "#endif", 6) == 0) is_skipping = false;
        if (is_skipping) continue;
        if (strncmp(text, "#line", 5) == 0) line = strtol(text + 5, NULL, 10) - 1;
        if (mark && mark < strchr(text, '\n')) assert_int_equal(strtol(mark + 3, NULL, 10), line);
    }
}

static void a_random_programs_slice_is_its_call_graph_on_the_true_lines(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        bool calls[FUNCTIONS][FUNCTIONS] = {0}, reached[FUNCTIONS] = {[FUNCTIONS - 1] = true};
        tsm_text source = {0};
        write_random_program(&(tsm_random){seed}, &source, calls);
        sliced result = slice_of(source.data);
        for (int i = FUNCTIONS - 1; i >= 0; i--) {
            char head[32];
            snprintf(head, sizeof head, "void f%d()", i);
            assert_int_equal(count_of(result.text.data, head), reached[i]);
            for (int j = 0; j < i; j++) reached[j] |= reached[i] && calls[i][j];
        }
        assert_null(strstr(result.text.data, "host"));
        assert_true_lines(result.text.data, false);
        assert_true_lines(result.text.data, true);
        free_sliced(&result);
        tsm_text_free(&source);
    }
}

static void input_past_a_limit_is_refused_and_runaway_macros_end(void **state) {
    (void)state;
    char name[32], text[64];
    for (int i = 0; i <= TSM_MAX_INCLUDE_DEPTH; i++) {
        snprintf(name, sizeof name, "%d.h", i);
        snprintf(text, sizeof text, "#include \"%d.h\"\n", i + 1);
        put(name, text);
    }
    sliced result;
    tsm_error error;
    assert_int_equal(try_read("#include \"0.h\"\n", &result, &error), TSM_ERROR_INPUT);
    assert_contains(error.message, "nested 200 deep");
    free_sliced(&result);

    tsm_text source = {0};
    for (int i = 0; i < 60; i++) tsm_text_format(&source, "#define M%d M%d M%d\n", i, i + 1, i + 1);
    tsm_text_add(&source, "#define M60 kept\n#define OTHER lost" KERNEL("M0;"));
    assert_marks(source.data);
    tsm_text_free(&source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_slice_keeps_what_the_kernel_reaches_and_no_more),
        scratch_test(a_namespace_that_nothing_names_is_passed_over),
        scratch_test(every_branch_counts_however_it_cuts_the_brackets),
        scratch_test(a_header_stands_wherever_a_compiler_may_first_meet_it),
        scratch_test(what_cannot_be_sliced_goes_whole_with_the_reason),
        scratch_test(a_parameter_replaces_the_definition_of_its_name),
        scratch_test(only_a_parameter_that_is_read_is_defined),
        scratch_test(a_librarys_constant_keeps_its_value),
        scratch_test(the_hash_follows_the_code_that_is_compiled),
        scratch_test(a_random_programs_slice_is_its_call_graph_on_the_true_lines),
        scratch_test(input_past_a_limit_is_refused_and_runaway_macros_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
