ecache_test(core_test LABEL props SOURCES library_test.cpp mistakes_test.cpp failing_new.cpp budget_test.cpp preemption_test.cpp
  LIBRARIES ecache::kit ecache_kube rapidcheck_gtest)
ecache_test(kernels_test LABEL props SOURCES kernels_test.cpp containers_test.cpp LIBRARIES ecache::core rapidcheck_gtest)
add_test(NAME contract_test COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/contract_test.py ${CMAKE_CXX_COMPILER})
set_tests_properties(contract_test PROPERTIES LABELS props)

# The label `optimised` is for the preset of that name: GCC, vector instructions, blocks of 128 and no assertions.
ecache_test(large_test LABEL optimised SOURCES large_test.cpp LIBRARIES ecache_lockstep)
set_tests_properties(kernels_test PROPERTIES LABELS "props;optimised")
add_dependencies(optimised_tests kernels_test)

# These only drive the libraries that ship, and would take longer to optimise than to run.
target_compile_options(large_test PRIVATE -O1)
target_compile_options(ecache_lockstep PRIVATE -O1)
