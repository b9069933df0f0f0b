regproof_layer(mir FOLDERS . LAYERS ir check READER)
