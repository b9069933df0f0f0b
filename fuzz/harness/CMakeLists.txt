regproof_layer(harness FOLDERS . LAYERS core os UNGUIDED)

if(REGPROOF_FUZZERS)
  add_library(regproof_driver OBJECT libfuzzer/driver.cpp)
  target_link_libraries(regproof_driver PUBLIC regproof_harness_fuzz)
  # The harnesses that run on a machine with nothing installed.
  add_custom_target(standalone-fuzzers)
endif()

# Adds a binary to those that are built for a campaign and installed. The harnesses of the tests are
# built elsewhere, and stay out of this.
function(regproof_deliver binary)
  if(CMAKE_RUNTIME_OUTPUT_DIRECTORY STREQUAL PROJECT_BINARY_DIR)
    add_dependencies(fuzzers ${binary})
    set_property(GLOBAL APPEND PROPERTY REGPROOF_HARNESSES ${binary})
  endif()
endfunction()

if(REGPROOF_FUZZERS AND NOT REGPROOF_FUZZING_ENGINE)
  # In the heap that a campaign leaves, the C library's malloc would take up to a seventh of the time.
  find_library(REGPROOF_JEMALLOC jemalloc REQUIRED)
  add_library(regproof_fast_driver OBJECT fast/main.cpp fast/coverage.cpp)
  target_link_libraries(regproof_fast_driver PUBLIC regproof_campaign ${REGPROOF_JEMALLOC})
endif()

# regproof_fast_harness(NAME ENTRY [LAYERS ...] [COVERED ...])
#
# Makes regproof-fast-NAME, the same harness without sanitizers, which a campaign then runs most
# inputs in. The COVERED layers are compiled once more, to flag their blocks and check their indices.
function(regproof_fast_harness name entry)
  if(NOT TARGET regproof_fast_driver)
    return()
  endif()
  cmake_parse_arguments(harness "" "" "LAYERS;COVERED" ${ARGN})
  set(binary regproof-fast-${name})
  list(TRANSFORM harness_LAYERS PREPEND regproof_)
  add_executable(${binary} ${entry})
  set_target_properties(${binary} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(${binary} PRIVATE regproof_fast_driver ${harness_LAYERS})
  foreach(layer IN LISTS harness_COVERED)
    set(twin regproof_${layer}_fast)
    get_target_property(sources regproof_${layer} SOURCES)
    add_library(${twin} STATIC EXCLUDE_FROM_ALL ${sources})
    set_target_properties(${twin} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    if(layer IN_LIST REGPROOF_UNITY_EXCEPT)
      set_target_properties(${twin} PROPERTIES UNITY_BUILD OFF)
    endif()
    # The index checks would otherwise keep small functions from being inlined.
    target_compile_options(${twin} PRIVATE -O2 -fsanitize-coverage=bb,inline-bool-flag
                           "SHELL:-mllvm -inline-threshold=700")
    target_compile_definitions(${twin} PRIVATE _GLIBCXX_ASSERTIONS
                               $<$<NOT:$<BOOL:${REGPROOF_FUZZ_ASSERTIONS}>>:REGPROOF_NO_ASSERTIONS>)
    target_link_libraries(${twin} PRIVATE regproof_ir)
    # It comes first, and so keeps the plain objects of its layer out.
    target_link_options(${binary} PRIVATE LINKER:--whole-archive,$<TARGET_FILE:${twin}>,--no-whole-archive)
    set_property(TARGET ${binary} APPEND PROPERTY LINK_DEPENDS $<TARGET_FILE:${twin}>)
    add_dependencies(${binary} ${twin})
  endforeach()
  regproof_deliver(${binary})
endfunction()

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

  regproof_deliver(${binary})
  if(CMAKE_RUNTIME_OUTPUT_DIRECTORY STREQUAL PROJECT_BINARY_DIR AND NOT harness_NOT_STANDALONE)
    add_dependencies(standalone-fuzzers ${binary})
  endif()
endfunction()

regproof_harness(pipeline entry/pipeline.cpp LAYERS builtin rp_format)
regproof_fast_harness(pipeline entry/pipeline.cpp LAYERS builtin rp_format COVERED alloc lower)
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
  target_link_libraries(regproof-mesa-fuzzer PRIVATE ${libfuzzer} ${REGPROOF_JEMALLOC})
  target_link_options(regproof-mesa-fuzzer PRIVATE LINKER:--export-dynamic-symbol=__sanitizer_cov_*)
  regproof_deliver(regproof-mesa-fuzzer)
endif()

# regproof looks for seeds and dictionaries beside itself.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/corpus/seeds ${PROJECT_BINARY_DIR}/seeds SYMBOLIC)
