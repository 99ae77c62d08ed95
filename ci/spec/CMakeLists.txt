find_package(Python3 3.11 REQUIRED)

add_executable(declared_reads reads.cpp)
target_link_libraries(declared_reads PRIVATE ecache_rules)
add_custom_target(spec_tests DEPENDS declared_reads)

add_test(NAME spec COMMAND Python3::Interpreter
  ${CMAKE_CURRENT_SOURCE_DIR}/check.py ${PROJECT_SOURCE_DIR} $<TARGET_FILE:declared_reads>)
add_test(NAME spec_self_test COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_test.py)
add_test(NAME mutants_self_test COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/ci/mutants/mutate_test.py)
set_tests_properties(spec spec_self_test mutants_self_test PROPERTIES LABELS spec)

# The first block of C++ on each of these pages is a rule, which examples.cpp includes.
foreach(page tour manual/library)
  set(path ${PROJECT_SOURCE_DIR}/spec/${page}.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(REGEX MATCH "```cpp\n([^`]*)```" block "${text}")
  set(code "${CMAKE_MATCH_1}")
  cmake_path(GET page FILENAME name)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "@code@" @ONLY)
endforeach()
ecache_test(examples_test LABEL spec SOURCES examples.cpp LIBRARIES ecache::core)
target_include_directories(examples_test PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(examples_test SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
