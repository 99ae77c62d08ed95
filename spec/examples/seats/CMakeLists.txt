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
