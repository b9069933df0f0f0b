# Makes a tree of links to REGPROOF_MESA, in which one pass has the faults of faults.inc behind a
# switch. While that is off it is the same ACO, so one build serves all tests.
set(REGPROOF_PLANTED_MESA ${PROJECT_BINARY_DIR}/tests/mesa)
set(pass src/amd/compiler/aco_ssa_elimination.cpp)
foreach(folder IN ITEMS . src src/amd src/amd/compiler)
  file(MAKE_DIRECTORY ${REGPROOF_PLANTED_MESA}/${folder})
  file(GLOB entries RELATIVE ${REGPROOF_MESA} ${REGPROOF_MESA}/${folder}/*)
  list(FILTER entries EXCLUDE REGEX "^(\\./)?(src|src/amd|src/amd/compiler|${pass})$")
  foreach(entry IN LISTS entries)
    file(CREATE_LINK ${REGPROOF_MESA}/${entry} ${REGPROOF_PLANTED_MESA}/${entry} SYMBOLIC)
  endforeach()
endforeach()
file(READ ${REGPROOF_MESA}/${pass} original)
file(CONFIGURE OUTPUT ${REGPROOF_PLANTED_MESA}/${pass} @ONLY CONTENT [[
#define ssa_elimination plain_ssa_elimination
@original@
#undef ssa_elimination
#include "@CMAKE_CURRENT_LIST_DIR@/faults.inc"
]])

# It takes a minute, which no other test has the patience for.
add_test(NAME mesa.builds COMMAND regproof check ${PROJECT_SOURCE_DIR}/corpus/examples/scan.vega10.w64.aco
                                           --mesa ${REGPROOF_PLANTED_MESA})
set_tests_properties(mesa.builds PROPERTIES FIXTURES_SETUP mesa COST 100
                     ENVIRONMENT XDG_CACHE_HOME=${REGPROOF_TEST_CACHE})
