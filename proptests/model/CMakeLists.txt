add_library(ecache_model STATIC
  affinity.cpp decode.cpp filters.cpp local.cpp match.cpp migration.cpp model.cpp preempt.cpp profile.cpp replay.cpp
  spread.cpp verdict.cpp volumes.cpp)
target_include_directories(ecache_model PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(ecache_model PUBLIC nlohmann_json::nlohmann_json PRIVATE fmt::fmt)

ecache_test(model_test LABEL props SOURCES model_test.cpp vectors_test.cpp LIBRARIES ecache_model)
