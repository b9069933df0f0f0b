find_package(Threads REQUIRED)

regproof_layer(proving FOLDERS . LAYERS prove judge lower copy_format os LIBRARIES Threads::Threads UNSANITIZED)
