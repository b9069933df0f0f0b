regproof_layer(formats FOLDERS . LAYERS rp_format copy_format mir_format ll_format aco_format aco UNSANITIZED)
