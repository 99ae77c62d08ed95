# How hard the compiler works on each target. Most of a cold run is compiling, and to optimise a unit doubles that. So
# a target is optimised only as far as it then saves more time than it costs.

# These only drive the libraries that do the work.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  foreach(target ecache-conform ecache_generate ecache_lockstep ecache_stories large_test)
    if(TARGET ${target})
      target_compile_options(${target} PRIVATE -O1)
    endif()
  endforeach()
endif()
if(NOT CMAKE_BUILD_TYPE STREQUAL Check)
  return()
endif()

if(ECACHE_SANITIZE STREQUAL address)
  set(optimised "")
elseif(ECACHE_SANITIZE STREQUAL thread)
  set(optimised ecache_engine ecache_model ecache_oracle ecache_rules threads_test)
else()
  set(optimised ecache_engine ecache_generate ecache_kube ecache_lockstep ecache_misread_model ecache_model
    ecache_oracle ecache_rules ecache_stories
    coverage_test properties_test relacy_test sim_test threads_test trace_record)
endif()

# Appends to `targets` all that is compiled in a folder and below it.
function(collect_targets folder)
  get_directory_property(own DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS own)
    get_target_property(type ${target} TYPE)
    if(NOT type MATCHES "INTERFACE_LIBRARY|UTILITY")
      list(APPEND targets ${target})
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    collect_targets(${child})
  endforeach()
  set(targets ${targets} PARENT_SCOPE)
endfunction()
set(targets "")
collect_targets(${PROJECT_SOURCE_DIR})

# Other people's headers are parsed once for each level of optimisation, and not once a unit.
set(precompiles OFF)
if(ECACHE_PROGRAMS AND ECACHE_TESTS AND CMAKE_CXX_COMPILER_ID STREQUAL Clang AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  set(precompiles ON)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp") # Or ccache never finds it again.
  foreach(level O0 O1)
    add_library(precompiled_${level} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
    target_compile_options(precompiled_${level} PRIVATE -${level})
    target_link_libraries(precompiled_${level} PRIVATE
      Boost::headers fmt::fmt GTest::gtest nlohmann_json::nlohmann_json rapidcheck)
    target_precompile_headers(precompiled_${level} PRIVATE ${CMAKE_CURRENT_LIST_DIR}/precompiled.hpp)
  endforeach()
endif()

foreach(target IN LISTS targets)
  set(level O0)
  if(target IN_LIST optimised)
    set(level O1)
  endif()
  target_compile_options(${target} PRIVATE -${level})
  if(precompiles)
    target_precompile_headers(${target} REUSE_FROM precompiled_${level})
  endif()
endforeach()
