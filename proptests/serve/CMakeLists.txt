add_test(NAME serve_test COMMAND ${CMAKE_COMMAND} -E env ECACHE=$<TARGET_FILE:ecache>
  PYTHONPATH=${PROJECT_SOURCE_DIR}/ci/kube:${PROJECT_SOURCE_DIR}/stress/live
  python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/serve_test.py)
set_tests_properties(serve_test PROPERTIES LABELS props)
add_dependencies(props_tests ecache)
