regproof_layer(outside FOLDERS . LAYERS campaign UNGUIDED)
