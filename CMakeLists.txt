cmake_minimum_required(VERSION 3.22)
project(regproof VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Fuzzing and verification harness for GPU register allocation")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

string(COMPARE EQUAL "${CMAKE_CXX_COMPILER_ID}" Clang have_libfuzzer)
option(REGPROOF_FUZZERS "Build the libFuzzer binaries, under ASan and UBSan (needs clang)" ${have_libfuzzer})
option(REGPROOF_TESTS "Build the test suite" ON)
option(REGPROOF_UNITY "Compile each layer as one unit: quicker from scratch, slower after an edit" ON)
set(REGPROOF_UNITY_EXCEPT "" CACHE STRING "Layers whose twins for fuzzing are compiled file by file all the same")
option(REGPROOF_FUZZ_ASSERTIONS "Let the allocator check its own invariants in the harnesses too" ON)
option(REGPROOF_COVERAGE "Count the lines of alloc/ that regproof runs, for fuzz/coverage" OFF)
option(REGPROOF_WERROR "Treat warnings as errors" OFF)
set(REGPROOF_FUZZING_ENGINE "" CACHE STRING
    "Links the harnesses in place of libFuzzer, and leaves the sanitizers to CMAKE_CXX_FLAGS")
set(REGPROOF_MESA "" CACHE PATH "A source tree of Mesa, for the tests that build its ACO")
set(REGPROOF_REAL_DATA "" CACHE PATH "Folder with aco/, copies/ and llvm/ data for the real-data tests")

set(CMAKE_UNITY_BUILD ${REGPROOF_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wold-style-cast
                    -Wno-missing-field-initializers $<$<BOOL:${REGPROOF_WERROR}>:-Werror>)
# In a unity build g++ takes each source for a header, and warns of its anonymous namespace.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

# Nearly every loop here runs one to three times, which unrolling and vectorising only slow down.
add_compile_options(-fno-unroll-loops -fno-tree-vectorize)

find_package(fmt REQUIRED)

if(NOT REGPROOF_FUZZING_ENGINE)
  set(REGPROOF_SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all)
endif()

# regproof_layer(NAME FOLDERS ... [LAYERS ...] [LIBRARIES ...] [PUBLIC_HEADERS ...]
#                [UNGUIDED | READER | UNSANITIZED])
#
# Makes the library regproof_NAME from the sources in FOLDERS, and its twin regproof_NAME_fuzz under
# the sanitizers. PUBLIC_HEADERS are installed, with all that they include. The twin's coverage steers
# libFuzzer unless it is UNGUIDED, and the comparisons of a READER do too. The twin of an UNSANITIZED
# layer, which no harness is meant to test, reuses the plain objects.
function(regproof_layer name)
  cmake_parse_arguments(layer "UNGUIDED;READER;UNSANITIZED" "" "FOLDERS;LAYERS;LIBRARIES;PUBLIC_HEADERS" ${ARGN})
  list(TRANSFORM layer_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${layer_FOLDERS})
  list(TRANSFORM layer_LAYERS PREPEND regproof_)

  add_library(regproof_${name} STATIC ${sources})
  target_include_directories(regproof_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(regproof_${name} PUBLIC ${layer_LAYERS} ${layer_LIBRARIES})
  set_target_properties(regproof_${name} PROPERTIES REGPROOF_LAYERS "${layer_LAYERS}"
                        REGPROOF_PUBLIC_HEADERS "${layer_PUBLIC_HEADERS}")
  set_property(GLOBAL APPEND PROPERTY REGPROOF_LAYERS regproof_${name})
  if(NOT REGPROOF_FUZZERS)
    return()
  endif()

  set(twin regproof_${name}_fuzz)
  if(layer_UNSANITIZED)
    set(sources $<TARGET_OBJECTS:regproof_${name}>)
  endif()
  list(TRANSFORM layer_LAYERS APPEND _fuzz)
  add_library(${twin} STATIC EXCLUDE_FROM_ALL ${sources})
  set_target_properties(${twin} PROPERTIES EXPORT_COMPILE_COMMANDS OFF LINKER_LANGUAGE CXX)
  if(name IN_LIST REGPROOF_UNITY_EXCEPT)
    set_target_properties(${twin} PROPERTIES UNITY_BUILD OFF)
  endif()
  target_include_directories(${twin} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${twin} PUBLIC ${layer_LAYERS} ${layer_LIBRARIES})
  target_compile_options(${twin} PUBLIC -O2 -gline-tables-only -fno-omit-frame-pointer ${REGPROOF_SANITIZERS})
  # Vectors are reused from one program to the next, so ASan sees few of the reads past their ends.
  target_compile_definitions(${twin} PUBLIC _GLIBCXX_ASSERTIONS)
  target_link_options(${twin} PUBLIC ${REGPROOF_SANITIZERS})
  if(layer_READER)
    target_compile_options(${twin} PRIVATE -fsanitize=fuzzer-no-link)
  elseif(NOT layer_UNGUIDED)
    # Inputs are mutated as programs, so tracing comparisons would only cost time.
    target_compile_options(${twin} PRIVATE -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
  elseif(REGPROOF_FUZZING_ENGINE)
    target_compile_options(${twin} PRIVATE -fno-sanitize=fuzzer-no-link)
  endif()
endfunction()

# Each folder with a CMakeLists.txt is one layer.
foreach(top IN ITEMS alloc verifier fuzz)
  file(GLOB_RECURSE layers CONFIGURE_DEPENDS ${top}/CMakeLists.txt)
  list(FILTER layers EXCLUDE REGEX "/adapter/CMakeLists.txt$") # It is built against a user's tree.
  foreach(layer IN LISTS layers)
    cmake_path(GET layer PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endforeach()

if(REGPROOF_FUZZERS AND NOT REGPROOF_FUZZ_ASSERTIONS)
  target_compile_definitions(regproof_alloc_fuzz PRIVATE REGPROOF_NO_ASSERTIONS)
  target_compile_definitions(regproof_lower_fuzz PRIVATE REGPROOF_NO_ASSERTIONS)
endif()

if(REGPROOF_COVERAGE)
  foreach(layer IN ITEMS regproof_ir regproof_alloc regproof_lower)
    # Workers end by a signal, so the counters must lie in the profile itself.
    target_compile_options(${layer} PRIVATE -O0 -fprofile-instr-generate -fcoverage-mapping
                           "SHELL:-mllvm -runtime-counter-relocation")
    target_link_options(${layer} INTERFACE -fprofile-instr-generate)
    set_target_properties(${layer} PROPERTIES UNITY_BUILD ON)
  endforeach()
endif()

include(install.cmake)

if(REGPROOF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
