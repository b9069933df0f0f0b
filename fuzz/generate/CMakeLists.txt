regproof_layer(generate FOLDERS . LAYERS ir check UNGUIDED)
