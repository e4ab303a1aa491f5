/* Times reading a source with its headers, and then slicing and writing out its first kernel.
 * Usage: bench_slice [FILE...]. With no file it takes generated programs of growing length. */
#include <string.h>

#include "tools/bench/bench.h"
#include "tuner/source/kernels.h"
#include "tuner/source/read.h"
#include "tuner/source/render.h"

enum { RUNS = 5, LINES_IN_A_PART = 10 };

/* The kernel reaches every device function, and each has a host function beside it. */
static void write_program(int lines, tsm_text *text) {
    const int parts = lines / LINES_IN_A_PART;
    tsm_text_add(text, "#include <vector>\n__device__ float f0(float x) { return x; }\n");
    for (int i = 1; i < parts; i++)
        tsm_text_format(text,
                        "#define SCALE%d(x) ((x) * %d.0f)\n#ifdef FAST\nconstexpr int n%d = 4;\n"
                        "#else\nconstexpr int n%d = 2;\n#endif\n"
                        "__device__ float f%d(float x) {\n    return SCALE%d(f%d(x)) + n%d; }\n"
                        "void host%d(std::vector<float> &v) {\n    v.push_back(SCALE%d(v[0])); }\n",
                        i, i, i, i, i, i, i - 1, i, i, i);
    tsm_text_format(text, "__global__ void k(float *y) { *y = f%d(*y); }\n", parts - 1);
}

static size_t count_lines(const tsm_program *program) {
    size_t lines = 0;
    for (size_t i = 1; i < program->files.count; i++)
        for (const char *next = program->files.items[i].text; (next = strchr(next, '\n')); next++)
            lines++;
    return lines;
}

static void measure(const tsm_program_request *request) {
    double reading[RUNS], slicing[RUNS];
    size_t lines = 0;
    for (int run = 0; run < RUNS; run++) {
        tsm_arena arena = {0};
        tsm_text defines = {0}, text = {0};
        tsm_error error;
        const tsm_program *program;
        tsm_found_kernels kernels;
        double start = cpu_seconds();
        require(!tsm_program_read(request, &arena, &program, &error), error.message);
        reading[run] = cpu_seconds() - start;
        require(!tsm_find_kernels(program, NULL, &arena, &kernels, &error), error.message);
        const tsm_slice_request wanted = {{&kernels.items->instance, 1},
                                          .values = &(tsm_settings){0}};
        start = cpu_seconds();
        require(!tsm_render(program, &wanted, &defines, &text, &error), error.message);
        slicing[run] = cpu_seconds() - start;
        lines = count_lines(program);
        tsm_text_free(&defines);
        tsm_text_free(&text);
        tsm_arena_free(&arena);
    }
    printf("%8zu lines  read %7.1f ms  slice %7.1f ms  %s\n", lines, 1e3 * median(reading, RUNS),
           1e3 * median(slicing, RUNS), request->path);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        char *path = realpath(argv[i], NULL);
        require(path, "no such file");
        measure(&(tsm_program_request){path});
        free(path);
    }
    for (int lines = 5000; argc == 1 && lines <= 500000; lines *= 10) {
        tsm_text text = {0};
        write_program(lines, &text);
        require(!text.failed, "out of memory");
        measure(&(tsm_program_request){"/generated.cu", text.data});
        tsm_text_free(&text);
    }
    return 0;
}
