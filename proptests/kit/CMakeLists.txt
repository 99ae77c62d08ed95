# Whoever links this finds RapidCheck. Nobody else needs it.
add_library(ecache_kit INTERFACE)
add_library(ecache::kit ALIAS ecache_kit)
set_target_properties(ecache_kit PROPERTIES EXPORT_NAME kit)
target_sources(ecache_kit INTERFACE FILE_SET HEADERS BASE_DIRS .. FILES properties.hpp)
target_link_libraries(ecache_kit INTERFACE ecache::core rapidcheck)
