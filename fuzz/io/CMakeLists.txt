regproof_layer(io FOLDERS . LAYERS aco mir check ir UNGUIDED)
