#include "tuner/capture/names.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static const char unnamed_namespace[] = "(anonymous namespace)::";

/* The C++ runtime is opened and not linked, so that the build needs no C++. */
static char *demangle(const char *linker) {
    if (strncmp(linker, "_Z", 2) != 0) return NULL;
    void *runtime = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!runtime) return NULL;
    char *(*const call)(const char *, char *, size_t *, int *) = dlsym(runtime, "__cxa_demangle");
    char *text = call ? call(linker, NULL, NULL, &(int){0}) : NULL;
    dlclose(runtime);
    return text;
}

static void remove_all(char *text, const char *part) {
    const size_t length = strlen(part);
    for (char *at; (at = strstr(text, part));) memmove(at, at + length, strlen(at + length) + 1);
}

static int nesting(char character) {
    if (strchr("(<[{", character)) return 1;
    return strchr(")>]}", character) ? -1 : 0;
}

/* The bracket that the text's last character closes, or NULL if that is not `closing`. */
static char *opening_of(char *text, char closing) {
    char *at = text + strlen(text);
    if (at == text || at[-1] != closing) return NULL;
    for (int depth = 0; at-- > text;)
        if ((depth += nesting(*at)) == 0) return at;
    return NULL;
}

static bool split_parameters(char *list, tsm_arena *arena, tsm_kernel_name *name) {
    name->parameters = tsm_arena_array(arena, strlen(list) / 2 + 1, sizeof(char *));
    if (!name->parameters) return false;
    if (*list) name->parameters[name->parameter_count++] = list;
    int depth = 0;
    for (char *at = list; *at; at++) {
        depth += nesting(*at);
        if (depth || *at != ',') continue;
        *at = '\0';
        name->parameters[name->parameter_count++] = at + 1 + (at[1] == ' ');
    }
    return true;
}

static bool read_demangled(char *text, tsm_arena *arena, tsm_kernel_name *name) {
    remove_all(text, unnamed_namespace);
    if (!strncmp(text, "void ", strlen("void "))) text += strlen("void ");
    char *list = opening_of(text, ')');
    if (list) {
        text[strlen(text) - 1] = '\0';
        *list = '\0';
        if (!split_parameters(list + 1, arena, name)) return false;
    }
    name->instance = text;
    char *plain = tsm_arena_copy(arena, text);
    if (!plain) return false;
    char *arguments = opening_of(plain, '>');
    if (arguments) *arguments = '\0';
    const char *colon = strrchr(plain, ':');
    name->plain = colon ? colon + 1 : plain;
    return true;
}

bool tsm_kernel_name_of(const char *linker, tsm_arena *arena, tsm_kernel_name *name) {
    const char *kept = tsm_arena_copy(arena, linker);
    *name = (tsm_kernel_name){kept, kept, kept};
    char *demangled = kept ? demangle(kept) : NULL;
    if (!demangled) return kept != NULL;
    char *text = tsm_arena_copy(arena, demangled);
    free(demangled);
    return text && read_demangled(text, arena, name);
}

/* Spaces do not count, and the name's template arguments may be left off. */
static bool starts_name(const char *text, const char *wanted) {
    for (;; text++, wanted++) {
        text += strspn(text, " ");
        wanted += strspn(wanted, " ");
        if (!*wanted) return !*text || *text == '<';
        if (*text != *wanted) return false;
    }
}

bool tsm_kernel_name_matches(const tsm_kernel_name *name, const char *wanted) {
    if (!strcmp(name->linker, wanted) || starts_name(name->instance, wanted)) return true;
    for (const char *at = name->instance; *at && *at != '<'; at++)
        if (at[0] == ':' && at[1] == ':' && starts_name(at + 2, wanted)) return true;
    return false;
}
