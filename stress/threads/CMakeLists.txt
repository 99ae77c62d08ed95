add_library(ecache_oracle STATIC oracle.cpp script.cpp)
target_link_libraries(ecache_oracle PUBLIC ecache_generate ecache_kube ecache_model)
ecache_test(threads_test LABEL stress SOURCES rig.cpp threads_test.cpp LIBRARIES ecache_oracle)
set_tests_properties(threads_test PROPERTIES TIMEOUT 900) # Ends a deadlock.
