regproof_tests(check regproof_check)
