# The test double of HIP (see hip_double/double.h), as the prefixes tests/hip6 and tests/hip7.
add_library(hip_double_rtc OBJECT driver/hip_double/rtc.c)
foreach(version 6 7)
  add_library(hip_double_rtc_${version} MODULE $<TARGET_OBJECTS:hip_double_rtc>)
  add_library(hip_double_runtime_${version} MODULE driver/hip_double/runtime.c
              driver/hip_double/programs.c)
  target_compile_definitions(hip_double_runtime_${version} PRIVATE DOUBLE_HIP_VERSION=${version})
  set_target_properties(hip_double_rtc_${version} PROPERTIES OUTPUT_NAME hiprtc)
  set_target_properties(hip_double_runtime_${version} PROPERTIES OUTPUT_NAME amdhip64)
  foreach(library hip_double_rtc_${version} hip_double_runtime_${version})
    target_link_libraries(${library} PRIVATE tsm_compiler)
    set_target_properties(${library} PROPERTIES SUFFIX .so.${version} LIBRARY_OUTPUT_DIRECTORY
                          ${CMAKE_CURRENT_BINARY_DIR}/hip${version}/lib)
    add_dependencies(test_driver_hip_host ${library})
  endforeach()
endforeach()

add_executable(launch_winner driver/launch_winner.c)
target_link_libraries(launch_winner PRIVATE Tilesmith::tilesmith_static tsm_driver tsm_model
                      sanitizer_defaults)

# Only the prefix of HIP 7 has AMD SMI.
add_library(hip_double_smi MODULE driver/hip_double/smi.c)
set_target_properties(hip_double_smi PROPERTIES OUTPUT_NAME amd_smi LIBRARY_OUTPUT_DIRECTORY
                      ${CMAKE_CURRENT_BINARY_DIR}/hip7/lib)

# A damaged note makes msgpack ask for gigabytes, and it copes with a refusal.
set_property(TEST compiler_gpu_compilers driver_hip_host APPEND PROPERTY ENVIRONMENT
             ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=1024)

# NVIDIA's occupancy calculator is a header, which the occupancy rule is compared with.
find_path(TSM_CUDA_OCCUPANCY_INCLUDE cuda_occupancy.h PATH_SUFFIXES include
          HINTS ENV TILESMITH_CUDA_PATH ENV CUDA_PATH PATHS /usr/local/cuda)
if(TSM_CUDA_OCCUPANCY_INCLUDE)
  target_include_directories(test_spec_arch SYSTEM PRIVATE ${TSM_CUDA_OCCUPANCY_INCLUDE})
endif()
