add_test(NAME mutants.patches_apply COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/apply.py)
