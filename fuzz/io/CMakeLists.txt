regproof_layer(io FOLDERS . LAYERS aco check ir UNGUIDED)
