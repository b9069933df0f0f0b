regproof_tests(aco regproof_aco)
