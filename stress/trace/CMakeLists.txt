add_executable(trace_record record.cpp)
target_link_libraries(trace_record PRIVATE ecache::kit)
