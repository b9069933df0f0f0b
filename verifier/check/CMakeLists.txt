regproof_layer(check FOLDERS . LAYERS ir PUBLIC_HEADERS check.h UNGUIDED)
# The hot path crosses many small files, and is inlined only if they compile as one.
set_target_properties(regproof_check PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
