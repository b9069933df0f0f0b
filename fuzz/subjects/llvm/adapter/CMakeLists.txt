# The plug-in for llc. This is also a project of its own, which the script `build` beside it makes for
# a user's own LLVM.
cmake_minimum_required(VERSION 3.22)
project(regproof-llvm-plugin LANGUAGES CXX)

function(ask_llvm variable option)
  execute_process(COMMAND ${LLVM_CONFIG} ${option} OUTPUT_VARIABLE answer
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${variable} ${answer} PARENT_SCOPE)
endfunction()
ask_llvm(version --version)
ask_llvm(options --cxxflags)
ask_llvm(assertions --assertion-mode)
if(NOT assertions)
  list(APPEND options -DNDEBUG) # Some of LLVM's classes have other members without it.
endif()
string(REGEX MATCH "^[0-9]+" major ${version})
list(TRANSFORM options REPLACE "^-I" "-isystem")
list(FILTER options EXCLUDE REGEX "^-std=")

# It links nothing: llc has all of LLVM already.
add_library(regproof-llvm-plugin MODULE events.cpp observer.cpp snapshot.cpp undefined_parts.cpp)
set_target_properties(regproof-llvm-plugin PROPERTIES PREFIX "" OUTPUT_NAME regproof-llvm-${major})
cmake_path(SET regproof NORMALIZE ${PROJECT_SOURCE_DIR}/../../../..)
target_include_directories(regproof-llvm-plugin PRIVATE ${regproof})
target_compile_features(regproof-llvm-plugin PRIVATE cxx_std_17)
target_compile_options(regproof-llvm-plugin PRIVATE ${options} -O2)
set_target_properties(regproof-llvm-plugin PROPERTIES UNITY_BUILD ON)
