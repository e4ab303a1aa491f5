add_executable(operation_application operation/application.c)
target_link_libraries(operation_application PRIVATE Tilesmith::tilesmith_static tsm_driver
                      sanitizer_defaults)

target_compile_definitions(test_operation_binding PRIVATE MOCK_CUDA="$<TARGET_FILE:mock_cuda>")
add_dependencies(test_operation_binding mock_cuda)
