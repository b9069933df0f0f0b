regproof_tests(ir regproof_ir)
