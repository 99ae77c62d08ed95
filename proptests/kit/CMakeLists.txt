# Whoever links this finds RapidCheck, and Relacy if they include kit/relacy.hpp. Nobody else needs them.
add_library(ecache_kit INTERFACE)
add_library(ecache::kit ALIAS ecache_kit)
set_target_properties(ecache_kit PROPERTIES EXPORT_NAME kit)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.hpp)
target_sources(ecache_kit INTERFACE FILE_SET HEADERS BASE_DIRS .. FILES ${headers})
target_link_libraries(ecache_kit INTERFACE ecache::core rapidcheck)
