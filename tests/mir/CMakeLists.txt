regproof_tests(mir regproof_llvm)
add_dependencies(mir_tests regproof)
