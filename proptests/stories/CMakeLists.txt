ecache_test(stories_test LABEL props LIBRARIES ecache_lockstep
  SOURCES invalidation_test.cpp reuse_test.cpp keys_test.cpp queue_test.cpp race_test.cpp memory_test.cpp rules_test.cpp)
ecache_test(pages_test LABEL props LIBRARIES ecache_lockstep SOURCES tour_test.cpp spec_test.cpp)

# PROMISE-READS. The same command must accept the declared reads, and refuse each undeclared one for that reason.
set(compile ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/src
  ${CMAKE_CURRENT_SOURCE_DIR}/undeclared_read.cpp)
add_test(NAME declared_reads COMMAND ${compile})
add_test(NAME undeclared_node_read COMMAND ${compile} -DNODE_READ=Heat)
add_test(NAME undeclared_key_read COMMAND ${compile} -DKEY_READ=Prices)
set_tests_properties(undeclared_node_read PROPERTIES PASS_REGULAR_EXPRESSION "error.*kDeclared<[a-z:]*Heat>")
set_tests_properties(undeclared_key_read PROPERTIES PASS_REGULAR_EXPRESSION "error.*kDeclared<[a-z:]*Prices>")
set_tests_properties(declared_reads undeclared_node_read undeclared_key_read PROPERTIES LABELS props)
