add_subdirectory(relacy)
