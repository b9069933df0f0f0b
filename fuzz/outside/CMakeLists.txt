regproof_layer(outside FOLDERS . LAYERS campaign UNSANITIZED)
