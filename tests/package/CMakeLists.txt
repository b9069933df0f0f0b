# Not built here, but named so that it is linted.
add_executable(embed EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/docs/example/embed.cpp)
target_link_libraries(embed PRIVATE regproof::alloc regproof::verifier)

# Each script takes the folders of the sources and of the build, and exits with 77 to be skipped.
function(regproof_script_test name script)
  add_test(NAME package.${name}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${ARGN})
  set_tests_properties(package.${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endfunction()

regproof_script_test(install installed.sh prefix)

option(REGPROOF_DELIVERY_TESTS "Also test the .deb, the Slurm script, the ClusterFuzzLite build, and each source alone" OFF)
if(REGPROOF_DELIVERY_TESTS)
  regproof_script_test(deb installed.sh deb)
  regproof_script_test(slurm slurm.sh)
  regproof_script_test(clusterfuzzlite clusterfuzzlite.sh)
  add_test(NAME package.compile_alone COMMAND python3 ${PROJECT_SOURCE_DIR}/tests/compile_alone.py ${PROJECT_BINARY_DIR})
endif()
