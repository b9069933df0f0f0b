regproof_layer(harness FOLDERS . LAYERS alloc lower fit generate io UNGUIDED)

# regproof_harness(NAME ENTRY [LAYERS ...] [GUIDED_BY ...])
#
# Makes the libFuzzer binary regproof-fuzz-NAME, whose source ENTRY defines `make_harness`. The
# layers of GUIDED_BY are compiled once more, so that their coverage and their comparisons steer it.
function(regproof_harness name entry)
  if(NOT REGPROOF_FUZZERS)
    return()
  endif()
  cmake_parse_arguments(harness "" "" "LAYERS;GUIDED_BY" ${ARGN})
  set(binary regproof-fuzz-${name})
  list(TRANSFORM harness_LAYERS REPLACE ".+" "regproof_\\0_fuzz")

  add_library(${binary}-guide OBJECT ${entry})
  foreach(layer IN LISTS harness_GUIDED_BY)
    target_sources(${binary}-guide PRIVATE $<TARGET_PROPERTY:regproof_${layer},SOURCES>)
  endforeach()
  target_compile_options(${binary}-guide PRIVATE -fsanitize=fuzzer-no-link)
  target_link_libraries(${binary}-guide PUBLIC regproof_harness_fuzz ${harness_LAYERS})
  if(harness_GUIDED_BY)
    set_target_properties(${binary}-guide PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()

  add_executable(${binary} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/entry/driver.cpp)
  target_compile_definitions(${binary} PRIVATE REGPROOF_HARNESS_NAME="${name}")
  target_link_libraries(${binary} PRIVATE ${binary}-guide)
  target_link_options(${binary} PRIVATE -fsanitize=fuzzer)
  if(CMAKE_RUNTIME_OUTPUT_DIRECTORY STREQUAL PROJECT_BINARY_DIR)
    add_dependencies(fuzzers ${binary})
  endif()
endfunction()

regproof_harness(pipeline entry/pipeline.cpp)
regproof_harness(copy entry/copy.cpp)
regproof_harness(pressure entry/pressure.cpp)
regproof_harness(parsers entry/parsers.cpp GUIDED_BY ir aco)

# regproof looks for seeds and dictionaries beside itself.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/corpus/seeds ${PROJECT_BINARY_DIR}/seeds SYMBOLIC)
