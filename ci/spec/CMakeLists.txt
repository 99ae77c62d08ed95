find_package(Python3 3.11 REQUIRED)

add_executable(declared_reads reads.cpp)
target_link_libraries(declared_reads PRIVATE ecache_rules)
add_custom_target(spec_tests DEPENDS declared_reads)

add_test(NAME spec COMMAND Python3::Interpreter
  ${CMAKE_CURRENT_SOURCE_DIR}/check.py ${PROJECT_SOURCE_DIR} $<TARGET_FILE:declared_reads>)
add_test(NAME spec_self_test COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_test.py)
add_test(NAME mutants_self_test COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/ci/mutants/mutate_test.py)
set_tests_properties(spec spec_self_test mutants_self_test PROPERTIES LABELS spec)
