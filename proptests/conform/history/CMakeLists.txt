target_sources(ecache-conform PRIVATE command.cpp read.cpp report.cpp script.cpp search.cpp steps.cpp)

if(NOT ECACHE_TESTS)
  return()
endif()
add_executable(engine_player engine_player.cpp)
target_link_libraries(engine_player PRIVATE ecache_kube nlohmann_json::nlohmann_json)

add_test(NAME replay_conforms_small
         COMMAND ecache-conform --rules small --queue --cases 10 -- $<TARGET_FILE:ecache> replay --queue -)
set_tests_properties(replay_conforms_small PROPERTIES LABELS props)
