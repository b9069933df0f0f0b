regproof_layer(lower FOLDERS . LAYERS ir)
