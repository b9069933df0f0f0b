regproof_layer(aco_format FOLDERS . LAYERS core UNSANITIZED)
