add_library(ecache_lockstep STATIC interrupt.cpp lockstep.cpp script.cpp)
target_link_libraries(ecache_lockstep PUBLIC ecache_generate ecache_kube ecache_model)
target_link_options(ecache_lockstep INTERFACE
  LINKER:--wrap=pthread_mutex_lock,--wrap=pthread_mutex_trylock,--wrap=pthread_mutex_unlock)
