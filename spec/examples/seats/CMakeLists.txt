cmake_minimum_required(VERSION 3.25)
project(seats LANGUAGES CXX)

if(ECACHE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(ecache GIT_REPOSITORY ${ECACHE_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(ecache)
elseif(NOT TARGET ecache::core)
  find_package(ecache 0.1 REQUIRED)
endif()

add_executable(seats main.cpp)
target_link_libraries(seats PRIVATE ecache::core)

# The kit's checks, for ctest. With -DCMAKE_CXX_FLAGS=-fsanitize=thread, the threads check runs under ThreadSanitizer.
option(SEATS_CHECKS "Build the kit's checks of the example" OFF)
if(NOT SEATS_CHECKS)
  return()
endif()
enable_testing()
find_package(rapidcheck REQUIRED)
add_executable(check check.cpp)
target_link_libraries(check PRIVATE ecache::kit)
add_test(NAME properties COMMAND check properties)
add_test(NAME threads COMMAND check threads)

if(CMAKE_CXX_FLAGS MATCHES sanitize) # The other two switch stacks behind a sanitizer's back.
  return()
endif()
add_test(NAME simulation COMMAND check simulation)

find_path(RELACY_INCLUDE_DIR relacy/context.hpp)
if(NOT RELACY_INCLUDE_DIR)
  message(STATUS "Leaving out Relacy: relacy/context.hpp was not found")
  return()
endif()
add_executable(check_relacy check_relacy.cpp)
target_link_libraries(check_relacy PRIVATE ecache::kit)
target_include_directories(check_relacy SYSTEM PRIVATE ${RELACY_INCLUDE_DIR})
target_compile_options(check_relacy PRIVATE -U_FORTIFY_SOURCE) # Or the C library forbids Relacy's jumps between stacks.
add_test(NAME relacy COMMAND check_relacy)
