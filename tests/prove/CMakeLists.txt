regproof_tests(prove regproof_proving regproof_campaign)
add_dependencies(prove_tests regproof)

find_program(REGPROOF_LLVM_MC llvm-mc-22)
target_compile_definitions(prove_tests PRIVATE
  REGPROOF_LLVM_MC="$<$<BOOL:${REGPROOF_LLVM_MC}>:${REGPROOF_LLVM_MC}>")
