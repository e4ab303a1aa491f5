#include "tuner/compiler/cpu/compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/file.h"
#include "tuner/compiler/attempts.h"
#include "tuner/compiler/cpu/headers.h"
#include "tuner/compiler/cpu/library.h"
#include "tuner/compiler/cpu/rewrite.h"
#include "tuner/driver/cpu/object.h"
#include "tuner/driver/elf.h"

/* Raise it when a change to the C code here gives other binaries for the same source. */
enum { REVISION = 2 };

static const char language_flags[] = "-x c++ -std=c++17 -w -fno-exceptions -fno-rtti -fPIC";

/* Kernels pun types and overflow integers freely, and a GPU's char is signed. */
static const char code_flags[] =
    "-c -pipe -O1 -fsigned-char -fno-strict-aliasing -fwrapv -fno-math-errno -ffp-contract=off "
    "-fno-threadsafe-statics -fno-stack-protector -fno-asynchronous-unwind-tables "
    "-fvisibility=hidden -ffunction-sections -fdata-sections -Wno-narrowing -Wno-register";

static const char link_flags[] = "-shared -s --gc-sections -Bsymbolic -z noexecstack";

typedef struct toolchain {
    tsm_text driver; /* a command line */
    tsm_text linker, support_library;
    bool is_clang;
    tsm_attempts attempts;
} toolchain;

/* One compile under way. A step that fails clears `going` and leaves its reasons in `log`. */
typedef struct job {
    const toolchain *tools;
    const tsm_compile_request *request;
    const tsm_unit *unit;
    int lanes;
    bool going;
    tsm_text preprocessed, log;
    tsm_cpu_file object;
} job;

/* Appends the first line that the compiler prints when given `flag`. */
static tsm_status ask(const toolchain *tools, const char *flag, tsm_text *answer,
                      tsm_error *error) {
    tsm_text command = {0}, log = {0};
    bool succeeded = false;
    tsm_text_add_bytes(&command, tools->driver.data, tools->driver.length);
    tsm_cpu_command_add_words(&command, flag);
    tsm_status status = tsm_cpu_command_run(&command, "", answer, &log, &succeeded, error);
    if (!status && (!succeeded || !answer->length))
        status = tsm_fail(error, TSM_ERROR_UNAVAILABLE, "%s does not answer to %s",
                          tools->driver.data, flag);
    if (!status) tsm_text_truncate(answer, strcspn(answer->data, "\n"));
    tsm_text_free(&command);
    tsm_text_free(&log);
    return status;
}

static tsm_status find_driver(toolchain *tools, tsm_text *banner, tsm_error *error) {
    const char *chosen = getenv("CXX");
    const bool is_chosen = chosen && chosen[strspn(chosen, " \t")];
    const char *const names[] = {is_chosen ? chosen : "c++", "g++", "clang++"};
    for (size_t i = 0; i < (is_chosen ? 1 : TSM_COUNT(names)); i++) {
        tsm_text_truncate(&tools->driver, 0);
        tsm_text_truncate(banner, 0);
        tsm_cpu_command_add_words(&tools->driver, names[i]);
        TSM_TRY(tsm_text_status(&tools->driver, error));
        const tsm_status status = ask(tools, "--version", banner, error);
        if (status != TSM_ERROR_UNAVAILABLE) return status;
    }
    if (is_chosen)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE,
                        "CXX names '%s', which is not a C++ compiler that runs", chosen);
    return tsm_fail(error, TSM_ERROR_UNAVAILABLE,
                    "no C++ compiler was found: none of c++, g++ and clang++ is on the PATH; "
                    "install g++, or set CXX");
}

static void describe(const toolchain *tools, const char *banner, const char *number,
                     char version[64]) {
    tsm_hash hash = {0};
    tsm_hash_add_number(&hash, REVISION);
    tsm_hash_add_string(&hash, banner);
    tsm_hash_add_string(&hash, tools->support_library.data); /* its path names the machine */
    tsm_hash_add_string(&hash, code_flags);
    tsm_cpu_library_hash(&hash);
    snprintf(version, 64, "%s %s (%08x)", tools->is_clang ? "Clang" : "GCC", number,
             (unsigned)hash.low);
}

static void cpu_compiler_close(tsm_compiler *compiler) {
    toolchain *tools = compiler;
    if (!tools) return;
    tsm_text_free(&tools->driver);
    tsm_text_free(&tools->linker);
    tsm_text_free(&tools->support_library);
    free(tools);
}

static bool blames_machine(const char *log) {
    static const char *const signs[] = {
        "No space left on device", "Cannot allocate memory",    "out of memory allocating",
        "memory exhausted",        "signal terminated program", "cannot execute '",
        "Too many open files",     "File size limit exceeded",  "LLVM ERROR: out of memory"};
    for (size_t i = 0; i < TSM_COUNT(signs); i++)
        if (strstr(log, signs[i])) return true;
    return false;
}

/* Frees the command. */
static tsm_status run_step(job *self, tsm_text *command, const tsm_text *input, tsm_text *output,
                           tsm_error *error) {
    tsm_text_truncate(&self->log, 0);
    tsm_status status = tsm_text_status(input, error);
    if (!status)
        status = tsm_cpu_command_run(command, tsm_text_string(input), output, &self->log,
                                     &self->going, error);
    const char *log = tsm_text_string(&self->log);
    if (!status && !self->going && (!*log || blames_machine(log)))
        status = tsm_fail(error, TSM_ERROR_IO, "%s could not do its work: %s", command->data, log);
    tsm_text_free(command);
    return status;
}

static void start_command(const job *self, tsm_text *command) {
    tsm_text_add_bytes(command, self->tools->driver.data, self->tools->driver.length);
    tsm_cpu_command_add_words(command, language_flags);
    tsm_cpu_command_add_words(command, self->tools->is_clang
                                           ? "-fno-caret-diagnostics -ferror-limit=8"
                                           : "-fno-diagnostics-show-caret -fmax-errors=8");
    for (size_t i = 0; i < self->request->options.count; i++)
        if (strstr(self->request->options.items[i], "-std=c++2"))
            tsm_cpu_command_add(command, "-std=c++2a");
}

/* Of a GPU compiler's options, only the preprocessor's mean anything here. */
static void add_preprocessor_options(const job *self, tsm_text *command) {
    const tsm_compile_request *request = self->request;
    const tsm_string_list *options = &self->unit->options;
    for (size_t i = 0; i < options->count; i++) {
        const char *option = options->items[i];
        if (strncmp(option, "--define-macro=", 15) == 0) {
            tsm_text_add(command, "-D");
            tsm_cpu_command_add(command, option + 15);
        } else if (option[0] == '-' && option[1] && strchr("DUI", option[1])) {
            tsm_text_add_bytes(command, option, 2);
            if (!option[2] && i + 1 < options->count)
                option = options->items[++i];
            else
                option += 2 + strspn(option + 2, " ");
            tsm_cpu_command_add(command, option);
        }
    }
    tsm_text_add(command, "-iquote");
    tsm_path_beside(command, request->path, ".");
    tsm_cpu_command_add(command, "");
    for (size_t i = 0; i < request->include_dirs.count; i++) {
        tsm_text_add(command, "-I");
        tsm_cpu_command_add(command, request->include_dirs.items[i]);
    }
}

/* The names go through the preprocessor, since a template's arguments may be parameters. */
static void add_exports(const tsm_compile_request *request, tsm_text *text, tsm_text *names) {
    static const char start[] = "extern \"C\" __attribute__((__visibility__(\"default\"), "
                                "__used__, __externally_visible__))";
    tsm_text_add(text, "\n");
    for (size_t i = 0; i < request->kernels.count; i++) {
        const char *name = request->kernels.items[i];
        tsm_text_format(text,
                        "#line 1 \"<kernel name>\"\n%s const tsm_cpu_kernel tsm_kernel_%zu = "
                        "tsm_cpu_describe<(%s)>(%s);\n",
                        start, i, name, name);
        tsm_text_format(names, "tsm_kernel_%zu%c", i, 0);
    }
    for (size_t i = 0; i < request->symbols.count; i++) {
        const char *name = request->symbols.items[i];
        tsm_text_format(text,
                        "#line 1 \"<symbol name>\"\n%s const tsm_cpu_symbol tsm_symbol_%zu = "
                        "{&%s, sizeof(%s)};\n",
                        start, i, name, name);
        tsm_text_format(names, "tsm_symbol_%zu%c", i, 0);
    }
}

static tsm_status preprocess(job *self, tsm_text *names, tsm_error *error) {
    tsm_cpu_headers headers = {self->request, self->unit};
    tsm_text source = {0}, input = {0}, command = {0};
    tsm_cpu_library_macros(self->lanes, &source);
    tsm_text_format(&source, "%s%s", tsm_text_string(&self->unit->headers), self->unit->body.data);
    tsm_status status = tsm_text_status(&source, error);
    if (!status) status = tsm_cpu_headers_redirect(&headers, source.data, &input, error);
    if (!status) {
        add_exports(self->request, &input, names);
        start_command(self, &command);
        add_preprocessor_options(self, &command);
        tsm_cpu_command_add_words(&command, "-E -");
        status = run_step(self, &command, &input, &self->preprocessed, error);
    }
    tsm_cpu_headers_free(&headers);
    tsm_text_free(&source);
    tsm_text_free(&input);
    return status;
}

static tsm_status translate(job *self, tsm_error *error) {
    TSM_TRY(tsm_cpu_file_create(&self->object, "", 0, error));
    tsm_text input = {0}, command = {0};
    tsm_cpu_library_for(tsm_text_string(&self->preprocessed), self->lanes, &input);
    tsm_cpu_rewrite(tsm_text_string(&self->preprocessed), &input);
    start_command(self, &command);
    tsm_cpu_command_add_words(&command, code_flags);
    /* With this, GCC does not generate the file's other kernels. */
    if (!self->tools->is_clang) tsm_cpu_command_add(&command, "-fwhole-program");
    tsm_cpu_command_add_words(&command, "- -o");
    tsm_cpu_command_add(&command, self->object.path);
    const tsm_status status = run_step(self, &command, &input, &self->log, error);
    tsm_text_free(&input);
    return status;
}

/* The linker is run directly: through the compiler's driver it would make temporary files. */
static tsm_status link_object(job *self, tsm_text *code, tsm_error *error) {
    tsm_cpu_file linked = {0};
    tsm_text script = {0}, command = {0};
    tsm_status status = tsm_cpu_file_create(&linked, "", 0, error);
    tsm_text_format(&script,
                    "SECTIONS { .tsm_shared (NOLOAD) : ALIGN(%d) { . += %d; tsm_static_shared = .; "
                    "*(.bss.*tsm_shared_*) . += %d; } } INSERT BEFORE .bss;\n",
                    TSM_CPU_SHARED_MARGIN, TSM_CPU_SHARED_MARGIN, TSM_CPU_SHARED_MARGIN);
    if (!status) {
        tsm_cpu_command_add(&command, self->tools->linker.data);
        tsm_cpu_command_add_words(&command, link_flags);
        tsm_cpu_command_add_words(&command, "-T /proc/self/fd/0 -o");
        tsm_cpu_command_add(&command, linked.path);
        tsm_cpu_command_add(&command, self->object.path);
        tsm_cpu_command_add(&command, self->tools->support_library.data);
        status = run_step(self, &command, &script, &self->log, error);
    }
    if (!status && self->going) status = tsm_cpu_file_read(&linked, code, error);
    tsm_cpu_file_close(&linked);
    tsm_text_free(&script);
    return status;
}

/* Keeps the errors and what led to them, without notes on the library's candidates. */
static void keep_errors(const char *log, tsm_text *kept) {
    for (const char *line = log, *end; *line; line = end + (*end == '\n')) {
        end = strchrnul(line, '\n');
        const size_t length = (size_t)(end - line);
        if (memmem(line, length, "error: ", 7) || memmem(line, length, "from here", 9))
            tsm_text_format(kept, "%s%.*s", kept->length ? "\n" : "", (int)length, line);
    }
    if (!kept->length) tsm_text_add(kept, log);
}

/* A GPU's feature is blamed only on a guess, so the compiler's own words follow. */
static void explain_failure(const job *self, tsm_binary *binary) {
    const char *log = tsm_text_string(&self->log), *feature = NULL;
    const char *unlinked = tsm_cpu_unlinked_feature(log);
    if (unlinked)
        feature = unlinked;
    else if (self->object.descriptor)
        feature = tsm_cpu_gpu_feature(tsm_text_string(&self->preprocessed), log);
    binary->unsupported = feature;
    if (feature) tsm_text_format(&binary->log, TSM_NOT_RUNNABLE ": the kernel needs %s", feature);
    if (!unlinked) keep_errors(log, &binary->log);
}

static tsm_status compile_unit(tsm_compiler *compiler, const tsm_compile_request *request,
                               const tsm_unit *unit, tsm_binary *binary, tsm_error *error) {
    job self = {compiler, request, unit, strcmp(request->target, "cpu64") == 0 ? 64 : 32};
    tsm_status status = preprocess(&self, &binary->names, error);
    if (!status && self.going) status = translate(&self, error);
    if (!status && self.going) status = link_object(&self, &binary->code, error);
    if (!status && self.going) {
        binary->compiled = true;
        binary->resources.shared_bytes =
            (int32_t)tsm_cpu_static_shared_bytes(binary->code.data, binary->code.length);
        tsm_hash_add(&binary->identity, binary->code.data, binary->code.length);
    } else if (!status) {
        explain_failure(&self, binary);
    }
    if (!status && (binary->names.failed || binary->log.failed)) status = tsm_fail_memory(error);
    tsm_text_free(&self.preprocessed);
    tsm_text_free(&self.log);
    tsm_cpu_file_close(&self.object);
    return status;
}

static tsm_status cpu_compile(tsm_compiler *compiler, const tsm_compile_request *request,
                              tsm_binary *binary, tsm_error *error) {
    toolchain *tools = compiler;
    if (strcmp(request->target, "cpu64") != 0 && strcmp(request->target, "cpu32") != 0)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE,
                        "the cpu back end has the targets cpu32 and cpu64, but not %s",
                        request->target);
    return tsm_attempts_compile(&tools->attempts, tools, request, binary, error);
}

static tsm_status cpu_compiler_open(tsm_compiler **compiler, char version[64], tsm_error *error) {
    toolchain *tools = calloc(1, sizeof *tools);
    if (!tools) return tsm_fail_memory(error);
    tools->attempts = (tsm_attempts){TSM_DIALECT_CPU, compile_unit};
    tsm_text banner = {0}, number = {0};
    tsm_status status = find_driver(tools, &banner, error);
    if (!status) status = ask(tools, "-dumpversion", &number, error);
    if (!status) status = ask(tools, "-print-prog-name=ld", &tools->linker, error);
    if (!status) status = ask(tools, "-print-libgcc-file-name", &tools->support_library, error);
    if (!status) {
        tools->is_clang = strstr(tsm_text_string(&banner), "clang");
        describe(tools, banner.data, number.data, version);
        *compiler = tools;
    } else {
        cpu_compiler_close(tools);
    }
    tsm_text_free(&banner);
    tsm_text_free(&number);
    return status;
}

const tsm_toolchain tsm_toolchain_cpu = {cpu_compiler_open, cpu_compiler_close, cpu_compile};
