// Nodes are numbered, and everything that has a value per node is stored and scanned in blocks of equal length.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace ecache {

using Slot = std::uint32_t;  // A node's number. Reused once nothing is known about the node.

#ifndef ECACHE_BLOCK  // Tests shorten it, so that a few nodes span several blocks.
#define ECACHE_BLOCK 128
#endif
inline constexpr std::size_t kBlock = ECACHE_BLOCK;

template <class T>
struct alignas(64) Block : std::array<T, kBlock> {};

template <class T>
struct PerNode : std::vector<Block<T>> {
  T& operator()(Slot slot) { return (*this)[slot / kBlock][slot % kBlock]; }
  const T& operator()(Slot slot) const { return (*this)[slot / kBlock][slot % kBlock]; }
};

template <class... Vectors>
std::size_t bytes_of(const Vectors&... vectors) {
  return ((vectors.capacity() * sizeof(typename Vectors::value_type)) + ...);
}

// Runs `loops` as compiled for the widest vectors that this CPU has. The results are the same on every CPU.
#if defined(__x86_64__) && defined(NDEBUG)
[[gnu::target("avx512f,avx512dq,avx512bw,avx512vl"), gnu::flatten]] void with_avx512(const auto& loops) { loops(); }
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const auto& loops) { loops(); }

void vectorised(const auto& loops) {
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    with_avx512(loops);
  } else if (__builtin_cpu_supports("avx2")) {
    with_avx2(loops);
  } else {
    loops();
  }
}
#else
void vectorised(const auto& loops) { loops(); }
#endif

}  // namespace ecache
