#include "proptests/core/failing_new.hpp"

#include <cstddef>
#include <cstdlib>
#include <new>

long ecache::checks::allocations_before_failure = -1;

#ifndef ECACHE_SANITIZED
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  void* memory = nullptr;
  const bool fails = ecache::checks::allocations_before_failure-- == 0;
  if (fails || posix_memalign(&memory, static_cast<std::size_t>(alignment), bytes) != 0) throw std::bad_alloc();
  return memory;
}
void* operator new(std::size_t bytes) { return operator new(bytes, std::align_val_t{alignof(std::max_align_t)}); }

// Whoever asks in this way copes with failure, so it is not counted.
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(bytes); }

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
#endif
