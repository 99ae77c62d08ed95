ecache_test(threads_test LABEL stress SOURCES oracle.cpp rig.cpp script.cpp threads_test.cpp
            LIBRARIES ecache_generate ecache_kube ecache_model)
set_tests_properties(threads_test PROPERTIES TIMEOUT 900) # Ends a deadlock.
