// The loops over a block of nodes, written so that a compiler turns them into vector instructions: no branches, and
// masks in place of conditions. Each does what its comment says, and a port may write that as a plain loop.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "core/containers/block.hpp"

namespace ecache::core {

// Runs `loops` as compiled for the widest vectors that this CPU has. The results are the same on every CPU.
#if defined(__x86_64__) && defined(NDEBUG)
[[gnu::target("avx512f,avx512dq,avx512bw,avx512vl"), gnu::flatten]] auto with_avx512(const auto& loops) {
  return loops();
}
[[gnu::target("avx2"), gnu::flatten]] auto with_avx2(const auto& loops) { return loops(); }
[[gnu::cold, gnu::noinline]] auto with_neither(const auto& loops) { return loops(); }

auto vectorised(const auto& loops) {
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) return with_avx512(loops);
  if (__builtin_cpu_supports("avx2")) return with_avx2(loops);
  return with_neither(loops);
}
#else
auto vectorised(const auto& loops) { return loops(); }
#endif

// Starts to load a list, or a pointer's list, from memory, so that the waits for several lists overlap. Where its items
// are is known only once its head has loaded.
enum class Part : std::uint8_t { kHead, kItems };
template <class T>
void prefetch(const T& value, Part part) {
  if constexpr (requires { value ? std::span(*value).size() : 0; }) {
    if (value) prefetch(*value, part);
  } else if constexpr (std::ranges::contiguous_range<T>) {
    if (part == Part::kHead) return __builtin_prefetch(&value);
    const auto bytes = std::as_bytes(std::span(value));
    for (std::size_t at = 0; at < bytes.size(); at += 64) __builtin_prefetch(&bytes[at]);
  }
}

// A bit for each of the first 64 stamps that is later than `since`, which shows as the sign of their difference.
inline std::uint64_t newer_bits(std::span<const Revision> stamps, Revision since) {
  return vectorised([=, count = std::min<std::size_t>(stamps.size(), 64)] {
    std::uint64_t newer = 0;
    for (std::size_t i = 0; i < count; ++i) newer |= (since - stamps[i]) >> 63U << i;
    return newer;
  });
}

// Calls `visit` with the place of each bit that is set, from the lowest, whose place is `first`.
void each_bit(std::uint64_t bits, std::size_t first, const auto& visit) {
  for (; bits != 0; bits &= bits - 1) visit(first + std::countr_zero(bits));
}

// Whether the block has only one value.
template <class T>
bool all_equal(const Block<T>& values) {
  T differs = 0;
  for (const T value : values) differs |= value ^ values[0];
  return differs == 0;
}

// Copies `block` over `kept`, and returns whether they differed.
template <class T>
bool overwrite(Block<T>& __restrict kept, const Block<T>& block) {
  T differs = 0;
  for (std::size_t i = 0; i < kBlock; ++i) differs |= std::exchange(kept[i], block[i]) ^ block[i];
  return differs != 0;
}

// Takes out of the set each node that has one of `which` reasons. Returns those reasons that the set's nodes had.
template <class T, class Bits = std::make_unsigned_t<T>>
std::uint64_t remove_with_reasons(const Block<T>& reasons, std::uint64_t which, Block<std::uint8_t>& __restrict set) {
  Bits found = 0;
  for (std::size_t i = 0; i < kBlock; ++i) {
    const Bits own = reasons[i] & static_cast<Bits>(which) & static_cast<Bits>(Bits{0} - set[i]);
    found |= own;
    set[i] &= own == 0 ? 1 : 0;
  }
  return found;
}

// How many nodes are in the set.
inline std::size_t size_of(const Block<std::uint8_t>& set) {
  static_assert(kBlock < 256, "a block is counted in a byte");
  return std::accumulate(set.begin(), set.end(), std::uint8_t{0});
}
inline std::size_t size_of(const NodeSet& set) {
  return std::accumulate(set.begin(), set.end(), 0UL, [](auto sum, const auto& block) { return sum + size_of(block); });
}

// Marks in `seen` the number of each node of the set, until it has marked `most` that were not before. Returns how
// many.
inline int mark_new(const Block<std::uint32_t>& numbers, const Block<std::uint8_t>& set, std::span<std::uint8_t> seen,
                    int most) {
  int marked = 0;
  for (std::size_t i = 0; i < kBlock && marked < most; ++i) {
    if (set[i] > seen[numbers[i]]) marked += ++seen[numbers[i]];
  }
  return marked;
}

// The least range that covers both. If `other` is not a number, that is `one`.
inline RangeOf<double> joined(RangeOf<double> one, RangeOf<double> other) {
  return {other.low < one.low ? other.low : one.low, other.high > one.high ? other.high : one.high};
}

// The lowest and highest of the scores. It passes over any that is not a number.
inline RangeOf<double> range_of(const Block<double>& scores) {
  constexpr std::size_t kLanes = std::min<std::size_t>(kBlock, 8);
  std::array<double, kLanes> low, high;
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    RangeOf<double> range;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kBlock; i += kLanes) range = joined(range, {scores[i + lane], scores[i + lane]});
    low[lane] = range.low;
    high[lane] = range.high;
  }
  return {std::ranges::min(low), std::ranges::max(high)};
}

// Points are cut off at a size that is far too large to be right, so that no sum wraps around to one that looks right.
inline constexpr int kTooLarge = 1 << 20;
template <class Total>
void add_weighted(const auto& points, int weight, Block<Total>& __restrict totals) {
  for (std::size_t i = 0; i < kBlock; ++i)
    totals[i] += weight * std::clamp<decltype(+points[i])>(points[i], -kTooLarge, kTooLarge);
}

// A node, by its total score and its rank by name. Less is better, and the default is no node.
struct Candidate {
  int negated_score = 1;
  std::uint32_t rank = std::numeric_limits<std::uint32_t>::max();

  auto operator<=>(const Candidate&) const = default;
};

// The best of the set's nodes. A total that is not from 0 to `most` is taken as most + 1.
template <class Total>
Candidate best_of(const Block<Total>& totals, const Block<std::uint8_t>& set, const Block<std::uint32_t>& ranks,
                  int most = kMaxScore) {
  Block<Total> scores;  // -1 outside the set.
  Total high = -1;
  for (std::size_t i = 0; i < kBlock; ++i) {
    scores[i] = std::min<std::make_unsigned_t<Total>>(totals[i], most + 1) | (set[i] - 1);
    high = std::max(high, scores[i]);
  }
  std::uint32_t first = Candidate().rank;
  for (std::size_t i = 0; i < kBlock; ++i) first = std::min(first, ranks[i] | -(scores[i] != high));
  return high < 0 ? Candidate() : Candidate{-high, first};
}

// Takes out of the set each node that has this code, and gives it the number. Theirs were 0.
inline void take_where(const Block<std::uint32_t>& codes, std::uint32_t code, std::uint8_t number,
                       Block<std::uint8_t>& __restrict set, Block<std::uint8_t>& __restrict numbers) {
  for (std::size_t i = 0; i < kBlock; ++i) {
    const std::uint8_t taken = set[i] & (codes[i] == code ? 1 : 0);
    set[i] ^= taken;
    numbers[i] |= number & -taken;
  }
}

// Gives the value to each node that has this number.
template <class T>
void set_where(const Block<std::uint8_t>& numbers, std::uint8_t number, T value, Block<T>& __restrict values) {
  for (std::size_t i = 0; i < kBlock; ++i) values[i] = numbers[i] == number ? value : values[i];
}

}  // namespace ecache::core
