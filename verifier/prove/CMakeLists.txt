# Debian's Z3 ships no CMake package.
find_path(Z3_INCLUDE_DIR z3++.h PATH_SUFFIXES z3 REQUIRED)
find_library(Z3_LIBRARY z3 REQUIRED)

regproof_layer(prove FOLDERS . LAYERS ir LIBRARIES ${Z3_LIBRARY} UNGUIDED)
foreach(library regproof_prove regproof_prove_fuzz)
  if(TARGET ${library})
    target_include_directories(${library} SYSTEM PRIVATE ${Z3_INCLUDE_DIR})
  endif()
endforeach()
