find_package(Threads REQUIRED)

regproof_layer(llvm FOLDERS . LAYERS mir wave campaign LIBRARIES Threads::Threads UNGUIDED)
