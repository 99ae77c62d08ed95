add_subdirectory(model)
add_subdirectory(generate)
add_subdirectory(conform)
