# The library that `tilesmith capture` puts into a program. It exports only what it marks.

file(GLOB injected_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/injected/*.c)
add_library(tilesmith_capture MODULE ${injected_sources} ${CMAKE_CURRENT_LIST_DIR}/names.c)
target_link_libraries(tilesmith_capture PRIVATE tsm_compiler Threads::Threads)
target_link_options(tilesmith_capture PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections
                    LINKER:--as-needed LINKER:-z,nodelete)
add_dependencies(tilesmith_program tilesmith_capture)

# The program finds it beside itself, or where package.cmake installs it.
file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/tilesmith)
target_compile_definitions(tsm_capture PRIVATE TSM_CAPTURE_LIBRARY_FOLDER="${from_program}")
