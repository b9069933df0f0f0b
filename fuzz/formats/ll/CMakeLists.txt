regproof_layer(ll_format FOLDERS . LAYERS core UNSANITIZED)
