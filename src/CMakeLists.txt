file(GLOB_RECURSE rules CONFIGURE_DEPENDS rules/*.cpp)
add_library(ecache_rules STATIC ${rules})
target_link_libraries(ecache_rules PUBLIC ecache::core Boost::headers fmt::fmt)

file(GLOB_RECURSE kube CONFIGURE_DEPENDS kube/*.cpp)
list(FILTER kube EXCLUDE REGEX "/kube/(api/[^/]*|engine.cpp)$")
add_library(ecache_kube STATIC ${kube})
target_link_libraries(ecache_kube PUBLIC ecache_rules simdjson::simdjson Boost::json PRIVATE PkgConfig::YAML)
# Or GCC stops inlining part of the way through a large unit, and reading slows.
target_compile_options(ecache_kube PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200>)

# A change to the core or to a rule recompiles this file alone.
add_library(ecache_engine OBJECT kube/engine.cpp)
set_target_properties(ecache_engine PROPERTIES UNITY_BUILD OFF)
target_link_libraries(ecache_engine PRIVATE ecache_rules simdjson::simdjson Boost::json)
target_sources(ecache_kube PRIVATE $<TARGET_OBJECTS:ecache_engine>)
# With its loops vectorised and unrolled, it runs nearly as fast this way as at -O3, and compiles a third sooner.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_BUILD_TYPE STREQUAL Release)
  target_compile_options(ecache_engine PRIVATE -O2 -fvect-cost-model=dynamic -fpeel-loops --param=inline-unit-growth=20)
endif()

find_package(CURL 7.80 REQUIRED)
file(GLOB api CONFIGURE_DEPENDS kube/api/*.cpp)
add_library(ecache_api STATIC ${api})
target_link_libraries(ecache_api PUBLIC ecache_kube PRIVATE CURL::libcurl)

# The allocator of the optimised programs. The tests keep the system's, which sanitizers and heap counts can see into.
add_library(ecache_allocator INTERFACE)
if(CMAKE_BUILD_TYPE STREQUAL Release)
  find_package(mimalloc REQUIRED)
  target_sources(ecache_allocator INTERFACE cli/allocator.cpp)
  target_link_libraries(ecache_allocator INTERFACE mimalloc)
endif()

file(GLOB cli CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli EXCLUDE REGEX allocator)
add_executable(ecache ${cli})
target_link_libraries(ecache PRIVATE ecache_allocator ecache_api CLI11::CLI11)
target_compile_definitions(ecache PRIVATE ECACHE_VERSION="${PROJECT_VERSION}")
