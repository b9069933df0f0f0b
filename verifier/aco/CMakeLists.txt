regproof_layer(aco FOLDERS . LAYERS ir check READER)
