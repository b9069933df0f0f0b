regproof_layer(ir FOLDERS . LIBRARIES fmt::fmt PUBLIC_HEADERS text.h UNGUIDED)
