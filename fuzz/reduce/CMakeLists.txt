regproof_layer(reduce FOLDERS . LAYERS generate UNGUIDED)
