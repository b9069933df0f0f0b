# What `cmake --install` and `cpack` deliver. docs/embedding.md shows the result.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The program finds its harnesses and seeds beside itself, so they share a folder and bin/ has a link.
set(home ${CMAKE_INSTALL_LIBEXECDIR}/regproof)
get_property(harnesses GLOBAL PROPERTY REGPROOF_HARNESSES)
install(TARGETS regproof ${harnesses} DESTINATION ${home})
install(DIRECTORY corpus/seeds DESTINATION ${home})
# It builds this against a user's tree of Mesa.
install(DIRECTORY fuzz/subjects/mesa/adapter DESTINATION ${home}/sources/fuzz/subjects/mesa)
install(FILES fuzz/formats/aco/shader.h DESTINATION ${home}/sources/fuzz/formats/aco)
# And this for a user's own LLVM.
install(DIRECTORY fuzz/subjects/llvm/adapter DESTINATION ${home}/sources/fuzz/subjects/llvm USE_SOURCE_PERMISSIONS)
if(TARGET regproof-llvm-plugin)
  install(TARGETS regproof-llvm-plugin DESTINATION ${home})
endif()
file(RELATIVE_PATH link ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/regproof/regproof)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
file(CREATE_LINK ${link} ${PROJECT_BINARY_DIR}/package/regproof SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/package/regproof TYPE BIN)

install(PROGRAMS fuzz/array.sbatch fuzz/get-mesa DESTINATION ${CMAKE_INSTALL_DATADIR}/regproof)
install(FILES corpus/llvm/known-causes.txt DESTINATION ${CMAKE_INSTALL_DATADIR}/regproof)
install(DIRECTORY corpus/examples DESTINATION ${CMAKE_INSTALL_DATADIR}/regproof USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs/ TYPE DOC)
install(FILES CHANGELOG.md TYPE DOC)

# Installs a header, given from the top of the sources, and those that it includes. Users include it
# as <regproof/...>, so that no name as plain as alloc/ lands on their path.
function(regproof_publish header)
  get_property(published GLOBAL PROPERTY REGPROOF_PUBLISHED)
  if(header IN_LIST published)
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY REGPROOF_PUBLISHED ${header})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})

  set(pattern "#include \"([^\"]+)\"")
  file(READ ${header} text)
  string(REGEX MATCHALL ${pattern} includes "${text}")
  string(REGEX REPLACE ${pattern} "#include <regproof/\\1>" text "${text}")
  file(GENERATE OUTPUT include/regproof/${header} CONTENT "${text}")
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${PROJECT_BINARY_DIR}/include/regproof/${header}
          DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/regproof/${folder})
  list(TRANSFORM includes REPLACE ${pattern} "\\1")
  foreach(include IN LISTS includes)
    regproof_publish(${include})
  endforeach()
endfunction()

# Installs the archive of a layer, and those that it needs.
function(regproof_export layer)
  get_target_property(exported ${layer} EXPORT_NAME)
  if(exported)
    return()
  endif()
  string(REPLACE regproof_ private_ name ${layer})
  set_target_properties(${layer} PROPERTIES EXPORT_NAME ${name})
  # A driver is a shared object. A build for editing is spared the cost.
  if(REGPROOF_UNITY)
    set_target_properties(${layer} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${layer} PRIVATE -fno-semantic-interposition)
  endif()
  install(TARGETS ${layer} EXPORT regproof DESTINATION ${CMAKE_INSTALL_LIBDIR}/regproof)
  get_target_property(below ${layer} REGPROOF_LAYERS)
  foreach(other IN LISTS below)
    regproof_export(${other})
  endforeach()
endfunction()

# regproof::alloc and regproof::verifier stand for the layers in those folders that have public headers.
foreach(top IN ITEMS alloc verifier)
  add_library(regproof-${top} INTERFACE)
  add_library(regproof::${top} ALIAS regproof-${top})
  set_target_properties(regproof-${top} PROPERTIES EXPORT_NAME ${top})
  target_compile_features(regproof-${top} INTERFACE cxx_std_20)
  target_include_directories(regproof-${top} INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  install(TARGETS regproof-${top} EXPORT regproof)
endforeach()
get_property(layers GLOBAL PROPERTY REGPROOF_LAYERS)
foreach(layer IN LISTS layers)
  get_target_property(headers ${layer} REGPROOF_PUBLIC_HEADERS)
  if(NOT headers)
    continue()
  endif()
  get_target_property(folder ${layer} SOURCE_DIR)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
  foreach(header IN LISTS headers)
    regproof_publish(${folder}/${header})
  endforeach()
  regproof_export(${layer})
  string(REGEX MATCH "^[^/]+" top ${folder})
  target_link_libraries(regproof-${top} INTERFACE ${layer})
endforeach()

set(config ${PROJECT_BINARY_DIR}/package/regproof-config)
file(CONFIGURE OUTPUT ${config}.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(fmt)
include(${CMAKE_CURRENT_LIST_DIR}/regproof-targets.cmake)
]])
write_basic_package_version_file(${config}-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${config}.cmake ${config}-version.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/regproof)
install(EXPORT regproof NAMESPACE regproof:: FILE regproof-targets.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/regproof)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT regproof CACHE STRING "The Maintainer field of the package")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Fuzzes, verifies and reduces register allocations for AMD GPUs, with an allocator built in.
It includes the static libraries and headers for embedding the allocator and the verifier.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libfmt-dev)
if(REGPROOF_FUZZERS)
  # The signature of a crash needs that compiler's symbolizer, and binaries that are not stripped.
  string(REGEX MATCH "^[0-9]+" llvm_version ${CMAKE_CXX_COMPILER_VERSION})
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", llvm-${llvm_version}")
  # What `--mesa` builds ACO with.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-${llvm_version}, cmake, ninja-build, python3-mako, python3-yaml, llvm-22")
endif()
include(CPack)
