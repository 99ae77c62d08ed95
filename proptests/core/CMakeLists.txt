ecache_test(core_test LABEL props SOURCES library_test.cpp mistakes_test.cpp failing_new.cpp preemption_test.cpp
  LIBRARIES ecache::kit rapidcheck_gtest)
ecache_test(kernels_test LABEL props SOURCES kernels_test.cpp containers_test.cpp LIBRARIES ecache::core rapidcheck_gtest)
if(ECACHE_SANITIZE)
  target_compile_definitions(core_test PRIVATE ECACHE_SANITIZED)
  message(STATUS "ecache: leaving out the test of failed allocations: a sanitizer has its own operator new")
  # A case takes many times as long here.
  set_tests_properties(core_test PROPERTIES ENVIRONMENT RC_PARAMS=max_success=20)
endif()

if(NOT ECACHE_PROGRAMS)
  message(STATUS "ecache: leaving out the tests of the budget, the compiler's errors and the kit: they need ECACHE_PROGRAMS")
  return()
endif()

# It has pods of Kubernetes, and asks glibc for the size of the heap, which a sanitizer would hide.
if(NOT ECACHE_SANITIZE)
  target_sources(core_test PRIVATE budget_test.cpp)
  target_link_libraries(core_test PRIVATE ecache_kube)
endif()

add_test(NAME contract_test COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/contract_test.py ${CMAKE_CXX_COMPILER})
set_tests_properties(contract_test PROPERTIES LABELS props)

# The label `optimised` is for the preset of that name: GCC, vector instructions, blocks of 128 and no assertions.
ecache_test(large_test LABEL optimised SOURCES large_test.cpp LIBRARIES ecache_allocator ecache_lockstep)
set_tests_properties(kernels_test PROPERTIES LABELS "props;optimised")
add_dependencies(optimised_tests kernels_test)
