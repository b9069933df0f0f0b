find_package(Threads REQUIRED)

regproof_layer(proving FOLDERS . LAYERS prove lower harness LIBRARIES Threads::Threads UNSANITIZED)
regproof_harness(prove entry/prove.cpp LAYERS proving NOT_STANDALONE)
