# libtilesmith, shared and static. It compiles its own copy of the few files that it shares with the
# tuner, so that it builds without the tuner's dependencies.

tsm_dependency(sqlite HEADER sqlite3.h NAMES sqlite3 PACKAGE libsqlite3-dev)
tsm_embed(db/*.sql)

file(GLOB TSM_RUNTIME_SOURCES CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/db/runtime/*.c ${PROJECT_SOURCE_DIR}/tuner/expr/*.c
     ${PROJECT_SOURCE_DIR}/tuner/operation/*.c ${PROJECT_SOURCE_DIR}/tuner/driver/cuda/*.c)
foreach(name arena array decode file json map number status suggest text)
  list(APPEND TSM_RUNTIME_SOURCES tuner/base/${name}.c)
endforeach()
list(APPEND TSM_RUNTIME_SOURCES db/connection.c db/served.c db/statement.c
     db/range.c db/region.c db/rules_parse.c db/scope.c
     tuner/driver/elf.c tuner/driver/library.c tuner/driver/hip/api.c tuner/driver/hip/device.c
     tuner/driver/hip/absence.c tuner/driver/hip/driver.c tuner/model/value.c)
list(TRANSFORM TSM_RUNTIME_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/)
set(TSM_RUNTIME_LIBRARIES Threads::Threads ${CMAKE_DL_LIBS} m)

add_library(tilesmith_objects OBJECT ${TSM_RUNTIME_SOURCES})
target_link_libraries(tilesmith_objects PRIVATE tsm::sqlite)
target_compile_options(tilesmith_objects PRIVATE -ffunction-sections -fno-lto -fno-plt)
set_target_properties(tilesmith_objects PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)

# The soname never changes: a later release serves every program built against an earlier one.
add_library(tilesmith_shared SHARED $<TARGET_OBJECTS:tilesmith_objects>)
target_link_libraries(tilesmith_shared PRIVATE tsm::sqlite ${TSM_RUNTIME_LIBRARIES})
target_link_options(tilesmith_shared PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections
                    LINKER:--as-needed)
set_target_properties(tilesmith_shared PROPERTIES EXPORT_NAME tilesmith VERSION ${PROJECT_VERSION}
                      SOVERSION 0)

# The archive holds one object, in which all but the public functions are local, so that none of our
# names can clash with an application's.
set(merged ${PROJECT_BINARY_DIR}/tilesmith_merged.o)
add_custom_command(OUTPUT ${merged}
  COMMAND ${CMAKE_LINKER} -r -o ${merged} $<TARGET_OBJECTS:tilesmith_objects>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${merged}
  DEPENDS tilesmith_objects $<TARGET_OBJECTS:tilesmith_objects> COMMAND_EXPAND_LISTS VERBATIM)
add_library(tilesmith_static STATIC ${merged})
target_link_libraries(tilesmith_static PRIVATE $<BUILD_INTERFACE:tsm::sqlite>
                      $<INSTALL_INTERFACE:SQLite::SQLite3> ${TSM_RUNTIME_LIBRARIES})

foreach(target tilesmith_shared tilesmith_static)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME tilesmith LINKER_LANGUAGE C)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/db/runtime/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()
add_library(Tilesmith::tilesmith ALIAS tilesmith_shared)
add_library(Tilesmith::tilesmith_static ALIAS tilesmith_static)
