regproof_layer(mir FOLDERS . execution proof LAYERS ir check READER)
# The loops over the lanes of a wave are long enough for it.
target_compile_options(regproof_mir PRIVATE -ftree-vectorize)
