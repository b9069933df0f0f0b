regproof_layer(llvm FOLDERS . LAYERS mir campaign UNGUIDED)
