add_subdirectory(relacy)
add_subdirectory(sim)
add_subdirectory(threads)
add_subdirectory(trace)
