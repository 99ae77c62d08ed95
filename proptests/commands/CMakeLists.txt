ecache_test(commands_test LABEL props SOURCES formats.cpp objects.cpp refusals.cpp output.cpp LIBRARIES fmt::fmt)
add_dependencies(commands_test ecache)
target_compile_definitions(commands_test PRIVATE ECACHE_PROGRAM="$<TARGET_FILE:ecache>")
