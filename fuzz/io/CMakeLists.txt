regproof_layer(io FOLDERS . LAYERS ir UNGUIDED)
