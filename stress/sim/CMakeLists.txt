if(ECACHE_SANITIZE) # Fibers switch stacks behind a sanitizer's back.
  return()
endif()
ecache_test(sim_test LABEL sim SOURCES engine.cpp plan.cpp run.cpp search.cpp sim_test.cpp LIBRARIES ecache_oracle)
set_source_files_properties(engine.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
