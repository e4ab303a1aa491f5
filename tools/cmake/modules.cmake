# Compiler settings, and the functions that the other CMake files build with.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(TSM_GENERATED ${PROJECT_BINARY_DIR}/generated)

add_compile_definitions(_GNU_SOURCE TSM_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR} ${TSM_GENERATED})
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers
                    $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>
                    $<$<C_COMPILER_ID:GNU>:-Wno-stringop-truncation>)
if(TILESMITH_WERROR)
  add_compile_options(-Werror)
endif()
if(TILESMITH_SANITIZE)
  add_compile_options(-fsanitize=${TILESMITH_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TILESMITH_SANITIZE})
endif()
if(TILESMITH_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
find_package(Threads REQUIRED)

# Makes the target tsm::NAME for a third-party library.
function(tsm_dependency name)
  cmake_parse_arguments(ARG "" "HEADER;PACKAGE" "NAMES" ${ARGN})
  if(TARGET tsm::${name})
    return()
  endif()
  if(TILESMITH_STATIC_DEPENDENCIES)
    set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
  endif()
  find_path(TSM_${name}_INCLUDE ${ARG_HEADER})
  find_library(TSM_${name}_LIBRARY NAMES ${ARG_NAMES})
  if(NOT TSM_${name}_INCLUDE OR NOT TSM_${name}_LIBRARY)
    message(FATAL_ERROR "${name} was not found. On Debian or Ubuntu, install ${ARG_PACKAGE}.")
  endif()
  add_library(tsm::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(tsm::${name} PROPERTIES IMPORTED_LOCATION ${TSM_${name}_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${TSM_${name}_INCLUDE})
endfunction()

# Makes the target tsm_NAME from a folder's C files; further arguments are what it links.
function(tsm_module name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.c)
  list(FILTER sources EXCLUDE REGEX "/(db/runtime|capture/injected)/.*[.]c$")
  if(sources)
    add_library(tsm_${name} STATIC ${sources})
    target_link_libraries(tsm_${name} PUBLIC ${ARGN})
  else()
    add_library(tsm_${name} INTERFACE)
    target_link_libraries(tsm_${name} INTERFACE ${ARGN})
  endif()
endfunction()

# Writes generated/FILE with a line ROW(name) for each name.
function(tsm_registry file)
  list(TRANSFORM ARGN REPLACE "(.+)" "ROW(\\1)")
  list(JOIN ARGN "\n" rows)
  file(CONFIGURE OUTPUT ${TSM_GENERATED}/${file} CONTENT "${rows}\n")
endfunction()

# For each file that matches, writes generated/PATH.inc with its bytes and a closing NUL, to build
# it into the program:  static const char text[] = {
#                       #include "PATH.inc"
#                       };
function(tsm_embed)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${ARGN})
  foreach(file IN LISTS files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
    file(READ ${PROJECT_SOURCE_DIR}/${file} bytes HEX)
    string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
    file(CONFIGURE OUTPUT ${TSM_GENERATED}/${file}.inc CONTENT "${bytes}0\n")
  endforeach()
endfunction()

# The NAME of each path that matches PREFIX*SUFFIX.
function(tsm_names result prefix suffix)
  file(GLOB paths CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
       ${PROJECT_SOURCE_DIR}/${prefix}*${suffix})
  list(TRANSFORM paths REPLACE "^${prefix}(.*)${suffix}$" "\\1")
  set(${result} ${paths} PARENT_SCOPE)
endfunction()
