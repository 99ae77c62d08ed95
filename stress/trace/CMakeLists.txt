if(ECACHE_SANITIZE) # Fibers switch stacks behind a sanitizer's back.
  return()
endif()
add_executable(trace_record record.cpp)
target_link_libraries(trace_record PRIVATE ecache::core)
