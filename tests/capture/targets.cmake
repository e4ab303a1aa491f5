# One library stands for both the CUDA driver and CUPTI.
add_library(capture_cuda_double SHARED capture/cuda_double.c)
set(folder ${CMAKE_CURRENT_BINARY_DIR}/cuda_double)
set_target_properties(capture_cuda_double PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${folder} C_VISIBILITY_PRESET default)
target_link_libraries(capture_cuda_double PRIVATE ${CMAKE_DL_LIBS})
file(MAKE_DIRECTORY ${folder})
file(CREATE_LINK libcuda.so.1 ${folder}/libcupti.so.13 SYMBOLIC)

add_executable(capture_cuda_program capture/cuda_program.c)
target_link_libraries(capture_cuda_program PRIVATE capture_cuda_double sanitizer_defaults)

add_executable(capture_hip_program capture/hip_program.c)
target_link_libraries(capture_hip_program PRIVATE tsm_compiler sanitizer_defaults)
target_link_options(capture_hip_program PRIVATE LINKER:--no-as-needed
                    $<TARGET_FILE:hip_double_runtime_6>)
add_dependencies(capture_hip_program hip_double_runtime_6 hip_double_rtc_6)
