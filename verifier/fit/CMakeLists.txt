regproof_layer(fit FOLDERS . LAYERS ir check UNGUIDED)
