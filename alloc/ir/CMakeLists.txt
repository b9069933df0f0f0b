regproof_layer(ir FOLDERS . LIBRARIES fmt::fmt UNGUIDED)
