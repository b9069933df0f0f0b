# Of the static rules it uses only the type of a finding.
regproof_layer(wave FOLDERS . LAYERS check UNGUIDED)
set_target_properties(regproof_wave PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(REGPROOF_FUZZERS)
  set_target_properties(regproof_wave_fuzz PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
