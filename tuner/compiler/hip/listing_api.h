/* The parts of comgr that disassemble. tests/driver/hip_abi.cpp compares them with AMD's header. */
#ifndef TSM_COMPILER_HIP_LISTING_API_H
#define TSM_COMPILER_HIP_LISTING_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { COMGR_EXECUTABLE = 8 };

typedef uint64_t comgr_handle;
typedef void comgr_printer(const char *text, void *user);

#define COMGR_FUNCTIONS(ROW)                                                                       \
    ROW(amd_comgr_create_data, int, comgr_handle *)                                                \
    ROW(amd_comgr_set_data, comgr_handle, size_t, const char *)                                    \
    ROW(amd_comgr_release_data, comgr_handle)                                                      \
    ROW(amd_comgr_create_symbolizer_info, comgr_handle, comgr_printer *, comgr_handle *)           \
    ROW(amd_comgr_symbolize, comgr_handle, uint64_t, bool, void *)                                 \
    ROW(amd_comgr_destroy_symbolizer_info, comgr_handle)                                           \
    ROW(amd_comgr_create_disassembly_info, const char *,                                           \
        uint64_t (*)(uint64_t, char *, uint64_t, void *), comgr_printer *,                         \
        void (*)(uint64_t, void *), comgr_handle *)                                                \
    ROW(amd_comgr_disassemble_instruction, comgr_handle, uint64_t, void *, uint64_t *)             \
    ROW(amd_comgr_destroy_disassembly_info, comgr_handle)

#endif
