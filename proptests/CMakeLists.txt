if(ECACHE_TESTS)
  add_subdirectory(core)
endif()
if(ECACHE_PROGRAMS)
  add_subdirectory(model)
  add_subdirectory(generate)
  add_subdirectory(conform)
endif()
if(ECACHE_PROGRAMS AND ECACHE_TESTS)
  add_subdirectory(commands)
  add_subdirectory(lockstep)
  add_subdirectory(stories)
  add_subdirectory(properties)
  add_subdirectory(serve)

  # The program itself, against kube-scheduler's recorded answers and against the model.
  set(replay $<TARGET_FILE:ecache> replay -)
  add_test(NAME vectors_cache_on COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/vectors.sh ${replay} --cache on)
  add_test(NAME vectors_cache_off COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/vectors.sh ${replay} --cache off)
  add_test(NAME replay_conforms COMMAND ecache-conform --rules all --cases 150 -- ${replay})
  add_test(NAME replay_queues COMMAND ecache-conform --queue --rules all --cases 41 -- ${replay} --queue)
  add_test(NAME replay_preempts
           COMMAND ecache-conform --rules topology,volumes,extras,preemption --cases 40 -- ${replay} --preempt)
  set_tests_properties(vectors_cache_on vectors_cache_off replay_conforms replay_queues replay_preempts
                       PROPERTIES LABELS props)
  add_dependencies(props_tests ecache ecache-conform)

  ecache_test(kit_test LABEL props SOURCES kit/kit_test.cpp LIBRARIES ecache::kit)
endif()
