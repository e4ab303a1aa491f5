#include "tuner/compiler/cpu/library.h"

#include <string.h>

#include "tuner/compiler/cpu/token.h"
#include "tuner/compiler/parts.h"

static const char macros[] = {
#include "tuner/compiler/cpu/macros.cuh.inc"
};
static const char interface[] = {
#include "tuner/driver/cpu/interface.cuh.inc"
};
static const char core[] = {
#include "tuner/compiler/cpu/core.cuh.inc"
};
static const char warp[] = {
#include "tuner/compiler/cpu/warp.cuh.inc"
};
static const char atomic[] = {
#include "tuner/compiler/cpu/atomic.cuh.inc"
};
static const char vector[] = {
#include "tuner/compiler/cpu/vector.cuh.inc"
};
static const char math[] = {
#include "tuner/compiler/cpu/math.cuh.inc"
};
static const char intrinsic[] = {
#include "tuner/compiler/cpu/intrinsic.cuh.inc"
};
static const char half[] = {
#include "tuner/compiler/cpu/half.cuh.inc"
};

enum { WARP = 1, ATOMIC = 2, VECTOR = 4, MATH = 8, INTRINSIC = 16, HALF = 32 };

/* In the order of their bits. A part is wanted by a word that starts with one of its `cues`. */
static const struct part {
    const char *text;
    unsigned needs;
    const char *cues;
} parts[] = {
    {warp, 0, "__shfl __ballot __any __all __uni __reduce __syncwarp __active __lane __match"},
    {atomic, 0, "atomic unsafeAtomic tsm_cpu_give_way"},
    {vector, 0, "make_ char uchar short ushort int uint long ulong float double"},
    {math, 0,
     "sqrt cbrt fabs exp log sin cos tan asin acos atan erf lgamma tgamma floor ceil trunc round "
     "rint nearby pow fmin fma fmod fdi hypot copysign remainder nextafter lr llr ilogb ldexp "
     "scalbn frexp modf rsqrt rcbrt norm rnorm rhypot nan abs labs llabs isnan isinf isfinite "
     "signbit min "
     "max umin umax llm ullm"},
    {intrinsic, MATH,
     "__uint __int __float __long __double __hilo __popc __ffs __clz __brev __byte __funnel __mul "
     "__umul __sa __hadd __rhadd __uhadd __urhadd __usad __exp __log __sin __cos __tan __pow __f "
     "__d __ll __ull"},
    {half, VECTOR | MATH | INTRINSIC, ""},
    {"TSM_HALF(__half, half, 10)", HALF, "__half __float2half"},
    {"TSM_HALF(__nv_bfloat16, bfloat16, 7)\n"
     "typedef __nv_bfloat16 nv_bfloat16, __hip_bfloat16;\n"
     "typedef __nv_bfloat162 nv_bfloat162, __hip_bfloat162;",
     HALF, "__nv_bfloat16 __hip_bfloat16"},
};

void tsm_cpu_library_macros(int lanes, tsm_text *text) {
    tsm_text_format(text, "#define TSM_WARP_SIZE %d\n%s", lanes, macros);
}

static bool is_cued(tsm_cpu_token word, const char *cues) {
    while (*cues) {
        const size_t length = strcspn(cues, " ");
        if (*cues == *word.start && strncmp(word.start, cues, length) == 0) return true;
        cues += length + (cues[length] == ' ');
    }
    return false;
}

static unsigned parts_wanted(const char *source) {
    unsigned wanted = 0;
    for (tsm_cpu_token word = tsm_cpu_token_at(source); word.kind;
         word = tsm_cpu_token_after(word)) {
        if (word.kind != TSM_CPU_TOKEN_WORD) continue;
        /* `float` alone is no cue for vectors: their names all end in a length. */
        const unsigned skipped = wanted | (strchr("1234", word.end[-1]) ? 0 : VECTOR);
        for (size_t i = 0; i < TSM_COUNT(parts); i++)
            if (!(skipped >> i & 1) && is_cued(word, parts[i].cues)) wanted |= 1u << i;
    }
    for (size_t i = TSM_COUNT(parts); i-- > 0;)
        if (wanted >> i & 1) wanted |= parts[i].needs;
    return wanted;
}

void tsm_cpu_library_for(const char *source, int lanes, tsm_text *text) {
    const unsigned wanted = parts_wanted(source);
    tsm_text_format(text, "#line 1 \"<built-in>\"\n#define TSM_WARP_SIZE %d\n%s%s", lanes,
                    interface, core);
    for (size_t i = 0; i < TSM_COUNT(parts); i++)
        if (wanted >> i & 1) tsm_text_format(text, "%s\n", parts[i].text);
}

void tsm_cpu_library_hash(tsm_hash *hash) {
    tsm_hash_add_string(hash, macros);
    tsm_parts_hash(TSM_DIALECT_CPU, hash);
    tsm_hash_add_string(hash, interface);
    tsm_hash_add_string(hash, core);
    for (size_t i = 0; i < TSM_COUNT(parts); i++) {
        tsm_hash_add_string(hash, parts[i].text);
        tsm_hash_add_string(hash, parts[i].cues);
    }
}
