regproof_tests(lower regproof_lower)
