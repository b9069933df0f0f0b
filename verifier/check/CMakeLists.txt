regproof_layer(check FOLDERS . LAYERS ir UNGUIDED)
