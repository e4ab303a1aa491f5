# The example application and the benchmarks in C. None needs a GPU toolkit to build.

add_executable(example_transpose tools/examples/transpose.c)
target_link_libraries(example_transpose PRIVATE Tilesmith::tilesmith ${CMAKE_DL_LIBS})

foreach(name launch lookup store)
  add_executable(bench_${name} tools/bench/${name}.c)
  target_link_libraries(bench_${name} PRIVATE Tilesmith::tilesmith tsm_db)
endforeach()

# They find the library beside them, wherever the build folder is moved.
set_target_properties(example_transpose bench_launch bench_lookup bench_store PROPERTIES
                      BUILD_RPATH_USE_ORIGIN ON)

add_executable(bench_search_large tools/bench/search_large.c)
target_link_libraries(bench_search_large PRIVATE tsm_search tsm_spec)

add_executable(bench_slice tools/bench/slice.c)
target_link_libraries(bench_slice PRIVATE tsm_source)

add_executable(bench_launch_once tools/bench/launch_once.c)
target_link_libraries(bench_launch_once PRIVATE tsm_evaluator)
