target_sources(ecache-conform PRIVATE command.cpp read.cpp report.cpp script.cpp search.cpp steps.cpp)

if(NOT ECACHE_TESTS)
  return()
endif()
add_executable(engine_player engine_player.cpp)
target_link_libraries(engine_player PRIVATE ecache_kube nlohmann_json::nlohmann_json)
