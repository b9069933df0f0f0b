regproof_layer(harness FOLDERS . LAYERS core os UNGUIDED)

if(REGPROOF_FUZZERS)
  add_library(regproof_driver OBJECT libfuzzer/driver.cpp)
  target_link_libraries(regproof_driver PUBLIC regproof_harness_fuzz)
  # The harnesses that run on a machine with nothing installed.
  add_custom_target(standalone-fuzzers)
endif()

# regproof_harness(NAME ENTRY [LAYERS ...] [GUIDED_BY ...] [NOT_STANDALONE])
#
# Makes the libFuzzer binary regproof-fuzz-NAME, whose source ENTRY defines `make_harness`. The
# layers of GUIDED_BY are compiled once more, so that their coverage and their comparisons steer this
# binary alone. A harness that needs another program or a shared library is NOT_STANDALONE.
function(regproof_harness name entry)
  if(NOT REGPROOF_FUZZERS)
    return()
  endif()
  cmake_parse_arguments(harness "NOT_STANDALONE" "" "LAYERS;GUIDED_BY" ${ARGN})
  set(binary regproof-fuzz-${name})
  list(TRANSFORM harness_LAYERS REPLACE ".+" "regproof_\\0_fuzz")

  file(CONFIGURE OUTPUT ${binary}-name.cpp CONTENT
       "namespace regproof::fuzz {\nextern const char* const kHarnessName = \"${name}\";\n}\n")
  add_executable(${binary} ${entry} ${CMAKE_CURRENT_BINARY_DIR}/${binary}-name.cpp)
  target_compile_options(${binary} PRIVATE -fsanitize=fuzzer-no-link)
  target_link_libraries(${binary} PRIVATE regproof_driver ${harness_LAYERS}
    $<IF:$<BOOL:${REGPROOF_FUZZING_ENGINE}>,${REGPROOF_FUZZING_ENGINE},-fsanitize=fuzzer>)

  foreach(layer IN LISTS harness_GUIDED_BY)
    set(guide regproof_${layer}_guide)
    if(NOT TARGET ${guide})
      get_target_property(sources regproof_${layer} SOURCES)
      add_library(${guide} OBJECT ${sources})
      set_target_properties(${guide} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
      target_compile_options(${guide} PRIVATE -fsanitize=fuzzer-no-link)
      target_link_libraries(${guide} PUBLIC regproof_${layer}_fuzz)
    endif()
    target_link_libraries(${binary} PRIVATE ${guide})
  endforeach()

  # The harnesses of the tests are built elsewhere, and stay out of all this.
  if(CMAKE_RUNTIME_OUTPUT_DIRECTORY STREQUAL PROJECT_BINARY_DIR)
    add_dependencies(fuzzers ${binary})
    set_property(GLOBAL APPEND PROPERTY REGPROOF_HARNESSES ${binary})
    if(NOT harness_NOT_STANDALONE)
      add_dependencies(standalone-fuzzers ${binary})
    endif()
  endif()
endfunction()

regproof_harness(pipeline entry/pipeline.cpp LAYERS builtin rp_format)
regproof_harness(copy entry/copy.cpp LAYERS builtin)
regproof_harness(pressure entry/pressure.cpp LAYERS builtin rp_format)
regproof_harness(parsers entry/parsers.cpp LAYERS builtin GUIDED_BY ir)
regproof_harness(corrupt entry/corrupt.cpp LAYERS corrupt rp_format)
regproof_harness(prove entry/prove.cpp LAYERS proving NOT_STANDALONE)

# Its coverage comes from the build of ACO that it loads. Our own code is not under test there, so it
# has no sanitizer.
if(REGPROOF_FUZZERS AND NOT REGPROOF_FUZZING_ENGINE)
  file(CONFIGURE OUTPUT mesa-name.cpp CONTENT
       "namespace regproof::fuzz {\nextern const char* const kHarnessName = \"mesa\";\n}\n")
  add_executable(regproof-mesa-fuzzer entry/mesa.cpp libfuzzer/driver.cpp ${CMAKE_CURRENT_BINARY_DIR}/mesa-name.cpp)
  target_link_libraries(regproof-mesa-fuzzer PRIVATE regproof_mesa regproof_harness)
  # libFuzzer's archive alone: -fsanitize=fuzzer would add hooks to every memcmp of ours.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -rtlib=compiler-rt -print-libgcc-file-name
                  OUTPUT_VARIABLE builtins OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REPLACE clang_rt.builtins clang_rt.fuzzer libfuzzer ${builtins})
  # In the heap that libFuzzer leaves, the C library's malloc would take a seventh of the time.
  find_library(REGPROOF_MIMALLOC mimalloc REQUIRED)
  target_link_libraries(regproof-mesa-fuzzer PRIVATE ${libfuzzer} ${REGPROOF_MIMALLOC})
  target_link_options(regproof-mesa-fuzzer PRIVATE LINKER:--export-dynamic-symbol=__sanitizer_cov_*)
  add_dependencies(fuzzers regproof-mesa-fuzzer)
  set_property(GLOBAL APPEND PROPERTY REGPROOF_HARNESSES regproof-mesa-fuzzer)
endif()

# regproof looks for seeds and dictionaries beside itself.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/corpus/seeds ${PROJECT_BINARY_DIR}/seeds SYMBOLIC)
