regproof_layer(subjects FOLDERS . command llvm LAYERS builtin mesa formats os UNSANITIZED)
