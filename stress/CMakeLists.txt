# Each check runs on the toy profile, and with the programs also on Kubernetes' rules.
if(ECACHE_PROGRAMS)
  add_library(ecache_oracle STATIC kubernetes.cpp)
  target_link_libraries(ecache_oracle PUBLIC ecache::kit ecache_generate ecache_kube ecache_model)
  target_compile_definitions(ecache_oracle INTERFACE ECACHE_KUBERNETES)
else()
  message(STATUS "ecache: leaving out the runs against the sequential model: they need ECACHE_PROGRAMS")
endif()

# Fibers and Relacy switch stacks behind a sanitizer's back.
function(ecache_unsanitize target)
  if(ECACHE_SANITIZE)
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
  endif()
endfunction()

add_subdirectory(relacy)
add_subdirectory(sim)
add_subdirectory(threads)
add_subdirectory(trace)
