// Whatever has a value for each node is stored in blocks of equal length, which suit vector instructions.
// A port may use plain arrays. Here too are the few helpers that the standard library lacks.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "core/api.hpp"

namespace ecache::core {

#ifndef ECACHE_BLOCK  // Tests shorten it, so that a few nodes span several blocks.
#define ECACHE_BLOCK 128
#endif
inline constexpr std::size_t kBlock = ECACHE_BLOCK;

template <class T>
struct alignas(64) Block : std::array<T, kBlock> {};

// [block] gives a block, and (node) one node's value.
template <class T>
struct PerNode : std::vector<Block<T>> {
  using std::vector<Block<T>>::vector;
  T& operator()(Slot node) { return (*this)[node / kBlock][node % kBlock]; }
  const T& operator()(Slot node) const { return (*this)[node / kBlock][node % kBlock]; }
};

using Blocks = std::vector<std::uint32_t>;  // Some blocks' numbers, in rising order.
using NodeSet = PerNode<std::uint8_t>;      // 1 for a node that is in it, and 0 for any other.

inline std::vector<std::uint32_t> numbers_below(std::size_t count) {
  std::vector<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

inline void sort_unique(std::vector<Slot>& nodes) {
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
}

template <class... Vectors>
std::size_t bytes_of(const Vectors&... vectors) {
  return ((vectors.capacity() * sizeof(typename Vectors::value_type)) + ...);
}

// items[index], after making the vector long enough to have it.
[[gnu::always_inline]] inline auto& at_growing(auto& items, std::size_t index) {
  if (index >= items.size()) [[unlikely]]
    items.resize(index + 1);
  return items[index];
}

void append(auto& items, const auto& more) { items.insert(items.end(), more.begin(), more.end()); }

[[gnu::noinline]] void append_if_new(auto& items, const auto& item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

// For a profile that breaks the contract in a way that shows only as it runs. To go on would give wrong answers.
[[noreturn]] inline void fatal(std::string_view what, const char* more = "") {
  std::fprintf(stderr, "ecache: %s%s\n", std::string(what).c_str(), more);
  std::abort();
}

}  // namespace ecache::core
