regproof_tests(campaign regproof_campaign regproof_formats)

# It stays out of the folder in which regproof looks for harnesses.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
regproof_harness(faulty faulty/entry.cpp)
regproof_harness(twofold faulty/twofold.cpp LAYERS rp_format)
regproof_fast_harness(twofold faulty/twofold.cpp LAYERS rp_format)
add_dependencies(campaign_tests regproof)
if(REGPROOF_FUZZERS)
  add_dependencies(campaign_tests regproof-fuzz-faulty regproof-fuzz-twofold regproof-fast-twofold
                   fuzzers)
endif()
