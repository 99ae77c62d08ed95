add_executable(faulty_port faulty_port.cpp)
target_link_libraries(faulty_port PRIVATE ecache_stories ecache_model)

# A copy of the model, with each misreading behind a switch.
get_target_property(model_sources ecache_model SOURCES)
list(TRANSFORM model_sources PREPEND ${PROJECT_SOURCE_DIR}/proptests/model/)
set(woven ${CMAKE_CURRENT_BINARY_DIR}/misread_model.cpp)
add_custom_command(
  OUTPUT ${woven}
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/ci/mutants
          python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/misread.py ${woven} ${model_sources}
  DEPENDS misread.py misreadings.toml ${model_sources})
add_library(ecache_misread_model STATIC EXCLUDE_FROM_ALL ${woven})
target_compile_options(ecache_misread_model PRIVATE -w)
target_link_libraries(ecache_misread_model PUBLIC nlohmann_json::nlohmann_json PRIVATE fmt::fmt)
set_target_properties(ecache_misread_model PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # It is not for linting.

ecache_test(coverage_test LABEL coverage SOURCES coverage_test.cpp faults_test.cpp LIBRARIES ecache_stories ecache_misread_model)
add_dependencies(coverage_test ecache-conform faulty_port)
target_compile_definitions(coverage_test PRIVATE
  ECACHE_CONFORM="$<TARGET_FILE:ecache-conform>" ECACHE_FAULTY_PORT="$<TARGET_FILE:faulty_port>")
