regproof_layer(alloc FOLDERS . analysis pressure spill coalesce assign tidy LAYERS ir lower
               PUBLIC_HEADERS allocator.h pressure/pressure_profile.h)
