regproof_layer(corrupt FOLDERS . LAYERS harness UNGUIDED)
