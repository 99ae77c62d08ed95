file(GLOB sources CONFIGURE_DEPENDS *.cpp)
ecache_test(commands_test LABEL props SOURCES ${sources} LIBRARIES fmt::fmt)
add_dependencies(commands_test ecache)
target_compile_definitions(commands_test PRIVATE ECACHE_PROGRAM="$<TARGET_FILE:ecache>")

# The tests of bad and odd input, for the preset `asan`. That sanitizer cannot start under a limit on memory.
add_test(NAME bad_input COMMAND commands_test --gtest_filter=Refusals.*:Formats.*:*Refused*-*WhenMemoryRunsOut)
set_tests_properties(bad_input PROPERTIES LABELS input ENVIRONMENT "ASAN_OPTIONS=abort_on_error=1;UBSAN_OPTIONS=abort_on_error=1")
add_custom_target(input_tests DEPENDS commands_test)
