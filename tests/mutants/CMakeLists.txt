add_test(NAME mutants.patches_apply COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/apply.sh)
