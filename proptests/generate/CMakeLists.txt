add_library(ecache_generate STATIC cluster.cpp configuration.cpp pods.cpp preemption.cpp small.cpp world.cpp)
target_include_directories(ecache_generate PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(ecache_generate PUBLIC nlohmann_json::nlohmann_json rapidcheck)

ecache_test(generate_test LABEL props SOURCES generate_test.cpp LIBRARIES ecache_generate ecache_model rapidcheck_gtest)
