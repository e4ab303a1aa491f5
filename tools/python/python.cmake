# The Python package. pip builds it through scikit-build-core, which sets SKBUILD. A build with tests
# lays the same package out in python/, for PYTHONPATH.

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB native_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/native/*.c)
add_library(python_native MODULE ${native_sources})
target_include_directories(python_native SYSTEM PRIVATE ${Python3_INCLUDE_DIRS})
target_link_libraries(python_native PRIVATE Tilesmith::tilesmith_static)
target_link_options(python_native PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
set(package ${PROJECT_BINARY_DIR}/python/tilesmith)
set_target_properties(python_native PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package})
add_custom_target(python_package DEPENDS python_native tilesmith_program)

if(SKBUILD)
  # NVIDIA's wheels of NVRTC and CUPTI lie beside the package, and serve where no toolkit is found.
  set(wheels cu13 cuda_nvrtc cuda_cupti)
  list(TRANSFORM wheels REPLACE "(.+)" "$ORIGIN/../../nvidia/\\1/lib")
  set_target_properties(tilesmith_program tilesmith_capture PROPERTIES INSTALL_RPATH "${wheels}")
  install(TARGETS python_native DESTINATION tilesmith)
  install(TARGETS tilesmith_program tilesmith_capture DESTINATION tilesmith/bin)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/templates ${PROJECT_SOURCE_DIR}/configs
          DESTINATION tilesmith/share/tilesmith)
else()
  file(MAKE_DIRECTORY ${package}/bin)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/tilesmith ${package}/bin/tilesmith SYMBOLIC)
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR}/tilesmith
       ${CMAKE_CURRENT_LIST_DIR}/tilesmith/*.py)
  foreach(name IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_LIST_DIR}/tilesmith/${name} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
