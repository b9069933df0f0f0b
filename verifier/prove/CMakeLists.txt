# Debian's Z3 ships no CMake package.
find_path(Z3_INCLUDE_DIR z3++.h PATH_SUFFIXES z3 REQUIRED)
find_library(Z3_LIBRARY z3 REQUIRED)

regproof_layer(prove FOLDERS . LAYERS ir LIBRARIES ${Z3_LIBRARY} UNSANITIZED)
target_include_directories(regproof_prove SYSTEM PRIVATE ${Z3_INCLUDE_DIR})
