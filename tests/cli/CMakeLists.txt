regproof_tests(cli regproof_campaign)
add_dependencies(cli_tests fuzzers)
