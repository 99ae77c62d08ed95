add_subdirectory(relacy)
add_subdirectory(threads)
add_subdirectory(trace)
