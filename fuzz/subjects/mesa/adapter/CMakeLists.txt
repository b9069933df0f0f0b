# Builds the passes of one Mesa tree's ACO, and the adapter, into libaco.so. This is a project of
# its own: regproof configures it in a cache folder, with -DMESA=TREE, and never writes to the tree.
cmake_minimum_required(VERSION 3.22)
project(regproof-mesa-adapter LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(amd ${MESA}/src/amd)
set(aco ${amd}/compiler)
set(generated ${PROJECT_BINARY_DIR}/generated)
cmake_path(SET regproof NORMALIZE ${PROJECT_SOURCE_DIR}/../../../..)

include(versions.cmake)
file(STRINGS ${MESA}/VERSION version LIMIT_COUNT 1)
string(REGEX MATCH "^[0-9A-Za-z.+~-]*" version "${version}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${MESA}/VERSION)
file(GENERATE OUTPUT ${generated}/probes.h CONTENT "${probes}#define MESA_VERSION \"${version}\"\n")

# The modules are often those of the system's Python, which need not be the first on the path.
foreach(python IN ITEMS /usr/bin/python3 python3)
  execute_process(COMMAND ${python} -c "import mako, yaml" RESULT_VARIABLE failed ERROR_QUIET)
  if(NOT failed)
    set(PYTHON ${python})
  endif()
endforeach()
if(NOT PYTHON)
  message(FATAL_ERROR "Mesa's generators need python3 with mako and yaml (python3-mako, python3-yaml)")
endif()

# Makes FILE from what a script of the tree prints, unless this version lacks the script. A file
# that comes out the same keeps its date, so that nothing is compiled for it.
function(generate file script)
  if(NOT EXISTS ${script})
    return()
  endif()
  cmake_path(GET script PARENT_PATH folder)
  file(GLOB inputs ${folder}/*.py ${folder}/*.json ${folder}/*.yaml ${folder}/*.xml)
  set(output ${generated}/${file})
  cmake_path(GET output PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  add_custom_command(OUTPUT ${output} DEPENDS ${inputs} COMMENT "Generating ${file}" VERBATIM
    COMMAND ${PYTHON} -B ${script} ${ARGN} > ${output}.new
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${output}.new ${output}
    WORKING_DIRECTORY ${folder})
  set(outputs ${outputs} ${output} PARENT_SCOPE)
endfunction()

file(READ ${amd}/common/meson.build meson)
string(REGEX MATCHALL "\\.\\./registers/[a-z0-9_-]+\\.json" registers "${meson}")
list(REMOVE_DUPLICATES registers)
generate(aco_opcodes.h ${aco}/aco_opcodes_h.py)
generate(aco_opcodes.cpp ${aco}/aco_opcodes_cpp.py)
generate(aco_builder.h ${aco}/aco_builder_h.py)
generate(amdgfxregs.h ${amd}/registers/makeregheader.py ${registers} --sort address --guard AMDGFXREGS_H)
if(EXISTS ${MESA}/src/util/format/u_format.yaml)
  generate(util/format/u_format_gen.h ${MESA}/src/util/format/u_format_table.py u_format.yaml --enums)
endif()
generate(util/shader_stats.h ${MESA}/src/util/process_shader_stats.py shader_stats.rnc shader_stats.xml)
foreach(generation IN ITEMS gfx11 gfx12)
  generate(amd_cp_packets_${generation}.h ${amd}/packets/parse_cp_pm4_table_data_json.py
           cp_pm4_table_data_gfx11.json pm4_it_opcodes_gfx11.h
           cp_pm4_table_data_gfx12.json pm4_it_opcodes_gfx12.h ${generation} packets_h)
endforeach()

# The sources of these passes that this version has.
function(passes variable)
  list(TRANSFORM ARGN REPLACE ".+" "${aco}/aco_\\0.cpp")
  foreach(source IN LISTS ARGN)
    if(EXISTS ${source})
      list(APPEND ${variable} ${source})
    endif()
  endforeach()
  set(${variable} ${${variable}} PARENT_SCOPE)
endfunction()

# Only the coverage of the passes under test steers libFuzzer.
passes(tested register_allocation spill lower_to_hw_instr lower_to_cssa live_var_analysis ssa_elimination)
passes(others validate print_ir ir dominance dead_code_analysis reindex_ssa lower_phis
       insert_exec_mask reduce_assign lower_subdword repair_ssa)
set(ours descriptor.cpp guard.cpp passes.cpp stubs.cpp translate.cpp)
add_library(aco MODULE ${tested} ${others} ${ours} ${outputs})
set_source_files_properties(${tested} ${others} ${outputs} PROPERTIES COMPILE_OPTIONS -w)
set_property(SOURCE ${tested} APPEND PROPERTY COMPILE_OPTIONS
             -fsanitize-coverage=inline-8bit-counters,pc-table)
set_source_files_properties(${ours} PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-Wshadow")

target_compile_options(aco PRIVATE -O1 -fno-strict-aliasing -fno-semantic-interposition -ferror-limit=5)
target_compile_definitions(aco PRIVATE _GNU_SOURCE _GLIBCXX_ASSERTIONS HAVE_PTHREAD HAVE_STRUCT_TIMESPEC
  HAVE_ENDIAN_H HAVE_SECURE_GETENV HAVE_FUNC_ATTRIBUTE_PACKED HAVE___BUILTIN_CLZ HAVE___BUILTIN_CLZLL
  HAVE___BUILTIN_FFS HAVE___BUILTIN_FFSLL HAVE___BUILTIN_POPCOUNT HAVE___BUILTIN_POPCOUNTLL
  HAVE___BUILTIN_UNREACHABLE)
target_include_directories(aco PRIVATE ${regproof})
target_include_directories(aco SYSTEM PRIVATE $<${ACO_INCLUDES_NIR}:${PROJECT_SOURCE_DIR}/shadow>
  ${generated} ${generated}/util/format ${aco} ${amd} ${amd}/common ${MESA}/src ${MESA}/include
  ${MESA}/src/util ${MESA}/src/compiler ${MESA}/src/gallium/include)

set(wrapped malloc calloc realloc free abort __assert_fail _ZSt21__glibcxx_assert_failPKciS0_S0_)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(aco PRIVATE ${wrapped} LINKER:--no-undefined
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/exports.map)
