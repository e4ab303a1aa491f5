# Each fuzz_NAME.c is a libFuzzer target, with its seeds in seeds/NAME. With TILESMITH_FUZZ it is the
# real fuzzer; otherwise replay.c drives it. Either way a test runs it on the seeds.

file(GLOB fuzzers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR}
     ${CMAKE_CURRENT_LIST_DIR}/fuzz_*.c)
list(TRANSFORM fuzzers REPLACE "^fuzz_(.*)[.]c$" "\\1")
foreach(name IN LISTS fuzzers)
  add_executable(fuzz_${name} ${CMAKE_CURRENT_LIST_DIR}/fuzz_${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE tsm_all
                        $<TARGET_NAME_IF_EXISTS:tilesmith_static>)
  target_compile_options(fuzz_${name} PRIVATE -Wno-missing-prototypes)
  if(TILESMITH_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE ${CMAKE_CURRENT_LIST_DIR}/replay.c)
  endif()
  file(GLOB seeds CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/seeds/${name}/*)
  if(seeds OR NOT TILESMITH_FUZZ)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${seeds})
    set_tests_properties(fuzz_${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 120)
  endif()
endforeach()
