regproof_layer(generate FOLDERS . LAYERS alloc check UNGUIDED)
