regproof_tests(pressure regproof_harness regproof_llvm)

find_program(REGPROOF_LLC_22 llc-22)
target_compile_definitions(pressure_tests PRIVATE
  REGPROOF_LLC_22="$<$<BOOL:${REGPROOF_LLC_22}>:${REGPROOF_LLC_22}>")
