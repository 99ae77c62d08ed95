ecache_test(stories_test LABEL props LIBRARIES ecache_lockstep
  SOURCES invalidation_test.cpp reuse_test.cpp keys_test.cpp queue_test.cpp race_test.cpp memory_test.cpp rules_test.cpp
          pinned_test.cpp preemption_test.cpp each_rule_test.cpp)
ecache_test(pages_test LABEL props LIBRARIES ecache_lockstep SOURCES tour_test.cpp spec_test.cpp scale_test.cpp)
