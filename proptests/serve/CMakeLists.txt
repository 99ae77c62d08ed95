# Both mostly wait, so they are two tests that can run side by side.
foreach(part IN ITEMS ServeTest PreemptTest)
  add_test(NAME serve_test.${part} COMMAND ${CMAKE_COMMAND} -E env ECACHE=$<TARGET_FILE:ecache>
    PYTHONPATH=${PROJECT_SOURCE_DIR}/ci/kube:${PROJECT_SOURCE_DIR}/stress/live
    python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/serve_test.py ${part})
  set_tests_properties(serve_test.${part} PROPERTIES LABELS props)
endforeach()
add_dependencies(props_tests ecache)
