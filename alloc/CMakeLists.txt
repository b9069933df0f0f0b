regproof_layer(alloc FOLDERS . pressure spill coalesce assign LAYERS ir lower
               PUBLIC_HEADERS allocator.h pressure/pressure_profile.h)

# Nearly every loop here runs one to three times, which unrolling and vectorising only slow down.
target_compile_options(regproof_alloc PRIVATE -fno-unroll-loops -fno-tree-vectorize)
