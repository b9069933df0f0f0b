regproof_layer(subjects FOLDERS . command LAYERS builtin llvm mesa formats os UNSANITIZED)
