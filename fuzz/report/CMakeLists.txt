regproof_layer(report FOLDERS . LAYERS outside UNSANITIZED)
