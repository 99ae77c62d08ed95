# Installs the library for find_package(ecache), and sets up CPack.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(cmake_dir ${CMAKE_INSTALL_DATADIR}/cmake/ecache)
install(TARGETS ecache_core ecache_kit EXPORT ecache-targets
  FILE_SET HEADERS DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ecache)
install(EXPORT ecache-targets NAMESPACE ecache:: DESTINATION ${cmake_dir})

set(config ${PROJECT_BINARY_DIR}/package/ecache-config)
file(CONFIGURE OUTPUT ${config}.cmake @ONLY CONTENT [[
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/ecache-targets.cmake")
]])
write_basic_package_version_file(${config}-version.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES ${config}.cmake ${config}-version.cmake DESTINATION ${cmake_dir})

install(FILES LICENSE CHANGELOG.md TYPE DOC)
install(DIRECTORY spec/ TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The ecache authors")
  set(CPACK_PACKAGE_DESCRIPTION "A header-only scheduling library, a scheduler for Kubernetes and a checker for ports.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
