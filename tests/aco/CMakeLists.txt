regproof_tests(aco regproof_aco regproof_wave)
