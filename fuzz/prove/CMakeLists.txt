find_package(Threads REQUIRED)

regproof_layer(proving FOLDERS . LAYERS prove lower harness LIBRARIES Threads::Threads UNGUIDED)
regproof_harness(prove entry/prove.cpp LAYERS proving)
