file(GLOB sources CONFIGURE_DEPENDS *.cpp)
ecache_test(commands_test LABEL props SOURCES ${sources} LIBRARIES fmt::fmt)
add_dependencies(commands_test ecache)
target_compile_definitions(commands_test PRIVATE ECACHE_PROGRAM="$<TARGET_FILE:ecache>")
