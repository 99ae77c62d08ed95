ecache_test(properties_test LABEL props SOURCES machine_test.cpp exhaustive_test.cpp LIBRARIES ecache_lockstep)
