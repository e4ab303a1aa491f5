cmake_minimum_required(VERSION 3.21)
project(Tilesmith VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "An autotuner for GPU kernels on NVIDIA and AMD")

option(TILESMITH_BUILD_TUNER "Build the tilesmith program, and not only the lookup library"
       ${PROJECT_IS_TOP_LEVEL})
option(TILESMITH_BUILD_TESTS "Build the tests" OFF)
option(TILESMITH_STATIC_DEPENDENCIES "Link third-party libraries statically" OFF)
option(TILESMITH_WERROR "Treat compiler warnings as errors" OFF)
option(TILESMITH_FUZZ "Instrument everything for libFuzzer (needs clang)" OFF)
set(TILESMITH_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
endif()

include(GNUInstallDirs)
include(tools/cmake/modules.cmake)

include(db/runtime/runtime.cmake OPTIONAL)
if(TILESMITH_BUILD_TUNER)
  include(tools/cmake/tuner.cmake)
  include(tuner/capture/capture.cmake)
  include(tools/cmake/programs.cmake OPTIONAL)
  if(SKBUILD OR TILESMITH_BUILD_TESTS)
    include(tools/python/python.cmake)
  endif()
  if(TILESMITH_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
include(tools/cmake/package.cmake OPTIONAL)
