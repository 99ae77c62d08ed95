find_package(Threads REQUIRED)

add_library(ecache_core INTERFACE)
add_library(ecache::core ALIAS ecache_core)
set_target_properties(ecache_core PROPERTIES EXPORT_NAME core)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.hpp)
target_sources(ecache_core INTERFACE FILE_SET HEADERS BASE_DIRS .. FILES ${headers})
target_compile_features(ecache_core INTERFACE cxx_std_20)
target_link_libraries(ecache_core INTERFACE Threads::Threads)
# No fused multiply-add, so that scores are the same on every CPU. No traps, so that a loop may compute both arms of a
# condition in vectors; that changes no result.
target_compile_options(ecache_core INTERFACE -ffp-contract=off -fno-trapping-math)
# GCC would clear and copy each block with "rep", which on many CPUs takes longer than the work on the block.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(ecache_core INTERFACE $<$<CXX_COMPILER_ID:GNU>:-mstringop-strategy=libcall>)
endif()
