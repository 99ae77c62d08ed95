if(NOT ECACHE_TESTS OR ECACHE_SANITIZE) # Relacy switches stacks behind a sanitizer's back.
  return()
endif()
find_path(RELACY_INCLUDE_DIR relacy/context.hpp REQUIRED)
ecache_test(relacy_test LABEL relacy SOURCES relacy_test.cpp LIBRARIES ecache::core)
target_include_directories(relacy_test SYSTEM PRIVATE ${RELACY_INCLUDE_DIR})
target_compile_options(relacy_test PRIVATE -U_FORTIFY_SOURCE)
