file(GLOB_RECURSE rules CONFIGURE_DEPENDS rules/*.cpp)
add_library(ecache_rules STATIC ${rules})
target_link_libraries(ecache_rules PUBLIC ecache::core Boost::headers fmt::fmt)

file(GLOB_RECURSE kube CONFIGURE_DEPENDS kube/*.cpp)
add_library(ecache_kube STATIC ${kube})
target_link_libraries(ecache_kube PUBLIC ecache_rules simdjson::simdjson Boost::json PRIVATE PkgConfig::YAML)
# A change to the core or to a rule then recompiles this file alone.
set_source_files_properties(kube/engine.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB cli CONFIGURE_DEPENDS cli/*.cpp)
add_executable(ecache ${cli})
target_link_libraries(ecache PRIVATE ecache_kube CLI11::CLI11)
target_compile_definitions(ecache PRIVATE ECACHE_VERSION="${PROJECT_VERSION}")
