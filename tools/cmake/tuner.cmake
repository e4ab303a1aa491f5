# The modules, lowest level first, and the tilesmith program.

tsm_dependency(xxhash HEADER xxhash.h NAMES xxhash PACKAGE libxxhash-dev)
tsm_dependency(yaml HEADER yaml.h NAMES yaml PACKAGE libyaml-dev)
tsm_dependency(sqlite HEADER sqlite3.h NAMES sqlite3 PACKAGE libsqlite3-dev)
tsm_dependency(gsl HEADER gsl/gsl_version.h NAMES gsl PACKAGE libgsl-dev)
tsm_dependency(gslcblas HEADER gsl/gsl_cblas.h NAMES gslcblas PACKAGE libgsl-dev)
tsm_dependency(json HEADER json-c/json.h NAMES json-c PACKAGE libjson-c-dev)
tsm_dependency(zlib HEADER zlib.h NAMES z PACKAGE zlib1g-dev)
tsm_dependency(msgpack HEADER msgpack.h NAMES msgpackc msgpack-c PACKAGE libmsgpack-dev)

tsm_embed(tuner/*.cu tuner/*.cuh tuner/*.hpp tuner/*.html tuner/*.css tuner/*.js db/*.sql
          configs/arch/*.yaml)
tsm_names(drivers tuner/driver/ /driver.c)
tsm_registry(drivers.inc ${drivers})
tsm_names(commands tools/cli/command_ .c)
tsm_registry(commands.inc ${commands})

# One row {"NAME", text} for each architecture file.
tsm_names(architectures configs/arch/ .yaml)
list(TRANSFORM architectures REPLACE "(.+)"
     "{\"\\1\", (const char[]){\n#include \"configs/arch/\\1.yaml.inc\"\n}},")
list(JOIN architectures "\n" rows)
file(CONFIGURE OUTPUT ${TSM_GENERATED}/architectures.inc CONTENT "${rows}\n")

tsm_module(base tuner/base tsm::xxhash m)
tsm_module(expr tuner/expr tsm_base)
tsm_module(operation tuner/operation tsm_expr)
tsm_module(model tuner/model tsm_operation)
tsm_module(source tuner/source tsm_model)
tsm_module(spec tuner/spec tsm_source tsm::yaml)
tsm_module(driver tuner/driver tsm_model tsm::msgpack ${CMAKE_DL_LIBS})
tsm_module(compiler tuner/compiler tsm_driver tsm_source Threads::Threads)
tsm_module(search search tsm_model tsm::gsl tsm::gslcblas m)
tsm_module(db db tsm_model tsm::sqlite Threads::Threads ${CMAKE_DL_LIBS} m)
tsm_module(worker tuner/worker tsm_compiler)
tsm_module(runner tuner/runner tsm_worker)
tsm_module(evaluator tuner/evaluator tsm_runner tsm_spec)
tsm_module(exchange tuner/exchange tsm_db tsm_spec tsm::json tsm::zlib)
tsm_module(tune tuner/tune tsm_evaluator tsm_search tsm_db)
tsm_module(check tuner/check tsm_evaluator)
tsm_module(cover tuner/cover tsm_tune)
tsm_module(sweep tuner/sweep tsm_cover Threads::Threads)
tsm_module(explain tuner/explain tsm_evaluator Threads::Threads)
tsm_module(report tuner/report tsm_db tsm_explain)
tsm_module(capture tuner/capture tsm_check)

add_library(tsm_all INTERFACE)
target_link_libraries(tsm_all INTERFACE tsm_sweep tsm_explain tsm_capture tsm_exchange tsm_report)

file(GLOB cli_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/cli/*.c)
add_executable(tilesmith_program ${cli_sources})
set_target_properties(tilesmith_program PROPERTIES OUTPUT_NAME tilesmith)
target_link_libraries(tilesmith_program PRIVATE tsm_all
                      $<TARGET_NAME_IF_EXISTS:tilesmith_static>)

# The program finds its templates and specs in the build folder as it does once installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/tilesmith)
foreach(folder templates configs)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/tilesmith/${folder}
       SYMBOLIC)
endforeach()
