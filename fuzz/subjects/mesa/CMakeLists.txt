regproof_layer(mesa FOLDERS . LAYERS formats judge os LIBRARIES ${CMAKE_DL_LIBS} UNSANITIZED)

# regproof builds the adapter from the sources beside itself, with the compiler that built libFuzzer.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  cmake_path(GET CMAKE_CXX_COMPILER FILENAME clang)
else()
  set(clang clang++)
endif()
target_compile_definitions(regproof_mesa PRIVATE REGPROOF_CLANG="${clang}")
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/sources)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/fuzz ${PROJECT_BINARY_DIR}/sources/fuzz SYMBOLIC)
