find_package(GTest REQUIRED)
include(GoogleTest)

# The real shader dumps are third-party data, so they are unpacked into the build tree only.
set(REGPROOF_DUMPS "")
if(REGPROOF_REAL_DATA)
  set(REGPROOF_DUMPS ${PROJECT_BINARY_DIR}/real-data/dev CACHE PATH "The unpacked shader dumps")
  set(REGPROOF_DUMPS $CACHE{REGPROOF_DUMPS})
  if(NOT EXISTS ${REGPROOF_DUMPS}/baseline.tsv)
    cmake_path(GET REGPROOF_DUMPS PARENT_PATH parent)
    file(ARCHIVE_EXTRACT INPUT ${REGPROOF_REAL_DATA}/aco/dev.tar.xz DESTINATION ${parent})
  endif()
  set(REGPROOF_MESA26_DUMPS ${PROJECT_BINARY_DIR}/real-data/mesa26)
  if(NOT EXISTS ${REGPROOF_MESA26_DUMPS})
    file(ARCHIVE_EXTRACT INPUT ${REGPROOF_REAL_DATA}/aco/mesa26.tar.xz DESTINATION ${PROJECT_BINARY_DIR}/real-data)
  endif()
  set(REGPROOF_KERNELS ${PROJECT_BINARY_DIR}/real-data/kernels)
  if(NOT EXISTS ${REGPROOF_KERNELS}/darktable)
    file(ARCHIVE_EXTRACT INPUT ${REGPROOF_REAL_DATA}/llvm/kernels.tar.xz DESTINATION ${PROJECT_BINARY_DIR}/real-data)
  endif()
endif()

# LLVM's own tools are the oracles of some tests, which skip without them.
find_program(REGPROOF_LLC_22 llc-22)
find_program(REGPROOF_LLVM_MC llvm-mc-22)

# The tests' own tree of Mesa, and the folder in which they have it built.
set(REGPROOF_PLANTED_MESA "")
set(REGPROOF_TEST_CACHE ${PROJECT_BINARY_DIR}/tests/cache)
if(REGPROOF_MESA)
  include(subjects/planted/tree.cmake)
endif()

# regproof_tests(NAME LIBRARY...)
#
# Makes NAME_tests from the sources of the calling folder. They compile as one unit, without
# optimisation, because GoogleTest's headers cost more than the tests do. The data folders and
# the tools are empty strings where they are missing.
function(regproof_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_compile_options(${name}_tests PRIVATE -O0)
  target_compile_definitions(${name}_tests PRIVATE
    REGPROOF_SOURCE_DIR="${PROJECT_SOURCE_DIR}" REGPROOF_BINARY_DIR="${PROJECT_BINARY_DIR}"
    REGPROOF_REAL_DATA="${REGPROOF_REAL_DATA}" REGPROOF_DUMPS="${REGPROOF_DUMPS}"
    REGPROOF_MESA26_DUMPS="${REGPROOF_MESA26_DUMPS}" REGPROOF_KERNELS="${REGPROOF_KERNELS}"
    REGPROOF_PLANTED_MESA="${REGPROOF_PLANTED_MESA}" REGPROOF_TEST_CACHE="${REGPROOF_TEST_CACHE}"
    REGPROOF_LLC_22="$<$<BOOL:${REGPROOF_LLC_22}>:${REGPROOF_LLC_22}>"
    REGPROOF_LLVM_MC="$<$<BOOL:${REGPROOF_LLVM_MC}>:${REGPROOF_LLVM_MC}>")
  if(REGPROOF_MESA AND name STREQUAL subjects)
    set(properties PROPERTIES FIXTURES_REQUIRED mesa)
  endif()
  target_link_libraries(${name}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST ${properties})
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
