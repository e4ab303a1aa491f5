# Each tests/MODULE/test_NAME.c is a cmocka program. Each test_NAME.py runs under pytest against the
# built program. A folder that needs more targets describes them in its own targets.cmake.

set(TILESMITH_STATIC_DEPENDENCIES OFF) # cmocka ships no archive
tsm_dependency(cmocka HEADER cmocka.h NAMES cmocka PACKAGE libcmocka-dev)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(environment TILESMITH_BUILD=${PROJECT_BINARY_DIR} TILESMITH_SOURCE=${PROJECT_SOURCE_DIR}
    TILESMITH_DATA=${PROJECT_SOURCE_DIR} PYTHONDONTWRITEBYTECODE=1)

add_library(sanitizer_defaults OBJECT support/sanitizers.c)
if(TILESMITH_SANITIZE)
  foreach(program tilesmith_program example_transpose bench_launch)
    target_sources(${program} PRIVATE $<TARGET_OBJECTS:sanitizer_defaults>)
  endforeach()
endif()

file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source IN LISTS programs)
  string(REGEX REPLACE "(.*)/test_(.*)[.]c" "\\1_\\2" name ${source})
  add_executable(test_${name} ${source})
  target_link_libraries(test_${name} PRIVATE tsm_all tsm::cmocka
                        sanitizer_defaults $<TARGET_NAME_IF_EXISTS:tilesmith_static>)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300)
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX REPLACE "(.*)/test_(.*)[.]py" "\\1_\\2.py" name ${script})
  add_test(NAME ${name} COMMAND Python3::Interpreter -m pytest -q tests/${script}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600)
endforeach()

# The longest starts first, so that it does not run alone at the end.
set_tests_properties(templates_templates.py PROPERTIES COST 100)

file(GLOB extras CONFIGURE_DEPENDS */targets.cmake)
foreach(extra IN LISTS extras)
  include(${extra})
endforeach()
