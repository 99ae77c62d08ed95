#include "proptests/lockstep/interrupt.hpp"

#include <pthread.h>

namespace ecache::lockstep {
namespace {

thread_local int locks_held = 0;
thread_local int moments_left = -1;
thread_local const std::function<void()>* interruption = nullptr;

}  // namespace

// The linker's --wrap sends the program's calls here.
extern int real_lock(pthread_mutex_t* mutex) __asm__("__real_pthread_mutex_lock");
extern int real_unlock(pthread_mutex_t* mutex) __asm__("__real_pthread_mutex_unlock");
extern int wrapped_lock(pthread_mutex_t* mutex) __asm__("__wrap_pthread_mutex_lock");
extern int wrapped_unlock(pthread_mutex_t* mutex) __asm__("__wrap_pthread_mutex_unlock");
extern int wrapped_try_lock(pthread_mutex_t* mutex) __asm__("__wrap_pthread_mutex_trylock");

extern int wrapped_lock(pthread_mutex_t* mutex) {
  if (locks_held == 0 && moments_left >= 0) {
    if (--moments_left < 0) (*interruption)();
  }
  ++locks_held;
  return real_lock(mutex);
}

// The core's locks try first, and only to spare a sleep.
extern int wrapped_try_lock(pthread_mutex_t* mutex) { return wrapped_lock(mutex); }

extern int wrapped_unlock(pthread_mutex_t* mutex) {
  --locks_held;
  return real_unlock(mutex);
}

bool interrupt(int moment, const std::function<void()>& call, const std::function<void()>& other) {
  interruption = &other;
  moments_left = moment;
  call();
  const bool reached = moments_left < 0;
  moments_left = -1;
  return reached;
}

}  // namespace ecache::lockstep
