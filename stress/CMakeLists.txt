add_subdirectory(relacy)
add_subdirectory(threads)
