# Whoever links it also links a model: the true one, or the one in faults/.
add_library(ecache_stories STATIC
  stories/api_server.cpp stories/cluster_forms.cpp stories/corners.cpp stories/crowds.cpp stories/events.cpp stories/form.cpp stories/plot.cpp
  stories/pod_forms.cpp stories/probe.cpp stories/stage.cpp stories/storage_forms.cpp stories/stories.cpp stories/weave.cpp)
target_link_libraries(ecache_stories PUBLIC ecache_generate PRIVATE fmt::fmt)

add_executable(ecache-conform
  against.cpp answers.cpp blame.cpp counts.cpp judge.cpp main.cpp options.cpp placements.cpp port.cpp report.cpp shrink.cpp)
target_link_libraries(ecache-conform PRIVATE ecache_stories ecache_model CLI11::CLI11 fmt::fmt)

add_subdirectory(history)

if(NOT ECACHE_TESTS)
  return()
endif()
add_subdirectory(faults)

ecache_test(conform_test LABEL props SOURCES conform_test.cpp history/history_test.cpp)
add_dependencies(conform_test ecache-conform engine_player faulty_port)
target_compile_definitions(conform_test PRIVATE
  ECACHE_CONFORM="$<TARGET_FILE:ecache-conform>" ECACHE_FAULTY_PORT="$<TARGET_FILE:faulty_port>"
  ECACHE_ENGINE_PLAYER="$<TARGET_FILE:engine_player>")
