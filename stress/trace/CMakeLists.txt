if(ECACHE_SANITIZE OR NOT ECACHE_PROGRAMS) # It runs on fibers, and only `ci/test model` uses it.
  return()
endif()
add_executable(trace_record record.cpp)
target_link_libraries(trace_record PRIVATE ecache::kit)
