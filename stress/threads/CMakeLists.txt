ecache_test(threads_test LABEL stress SOURCES threads_test.cpp LIBRARIES ecache::kit)
set_tests_properties(threads_test PROPERTIES TIMEOUT 900) # Ends a deadlock.
if(ECACHE_PROGRAMS)
  target_sources(threads_test PRIVATE soak_test.cpp)
  target_link_libraries(threads_test PRIVATE ecache_oracle)
endif()
