# The compiler's flags, for all that is built here. None reaches a project that only links ecache::core.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off)
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>)
# Both fire inside GCC 12's own library: on std::stable_sort, and on joining strings (GCC bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations> $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

if(NOT CMAKE_BUILD_TYPE AND ECACHE_PROGRAMS AND NOT ECACHE_SANITIZE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
elseif(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Check CACHE STRING "" FORCE)
endif()

# Assertions, the standard library's too. A block has two nodes, so that a tiny cluster spans several.
if(CMAKE_BUILD_TYPE STREQUAL Check)
  add_compile_options(-UNDEBUG)
  add_compile_definitions(ECACHE_BLOCK=2 _GLIBCXX_ASSERTIONS _LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_EXTENSIVE)

  include(CheckLinkerFlag)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    check_linker_flag(CXX -fuse-ld=lld ECACHE_HAS_LLD)
  endif()
  if(ECACHE_HAS_LLD)
    add_link_options(-fuse-ld=lld)
  endif()
endif()

if(ECACHE_SANITIZE STREQUAL thread)
  set(sanitizer -fsanitize=thread)
elseif(ECACHE_SANITIZE STREQUAL address)
  set(sanitizer -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(ECACHE_SANITIZE)
  message(FATAL_ERROR "ECACHE_SANITIZE is \"${ECACHE_SANITIZE}\". It must be thread, address or empty.")
endif()
if(ECACHE_SANITIZE)
  add_compile_options(${sanitizer} -g1) # Line numbers, for the reports.
  add_link_options(${sanitizer})
endif()
