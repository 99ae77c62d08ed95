// The loops over a block of nodes, written so that a compiler turns them into vector instructions: no branches, and
// masks in place of conditions. Each does what its comment says, and a port may write that as a plain loop.
#pragma once

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "core/containers/block.hpp"

namespace ecache::core {

// Runs `loops` as compiled for the widest vectors that this CPU has. The results are the same on every CPU.
#if defined(__x86_64__) && defined(NDEBUG)
[[gnu::target("avx512f,avx512dq,avx512bw,avx512vl"), gnu::flatten]] void with_avx512(const auto& loops) { loops(); }
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const auto& loops) { loops(); }
[[gnu::cold, gnu::noinline]] void with_neither(const auto& loops) { loops(); }

void vectorised(const auto& loops) {
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")) return with_avx512(loops);
  if (__builtin_cpu_supports("avx2")) return with_avx2(loops);
  with_neither(loops);
}
#else
void vectorised(const auto& loops) { loops(); }
#endif

// Appends the number of each cell of the block whose stamp is later than `since`.
inline void append_newer(const Block<Revision>& stamps, std::size_t block, Revision since, std::vector<Slot>& cells) {
  Block<std::uint8_t> newer;
  vectorised([&] { std::ranges::transform(stamps, newer.begin(), [since](Revision stamp) { return stamp > since; }); });
  const std::string_view marks(reinterpret_cast<const char*>(newer.data()), kBlock);
  for (auto i = marks.find(1); i != marks.npos; i = marks.find(1, i + 1)) cells.push_back(block * kBlock + i);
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

// Marks in `seen` the number of each node of the set, and empties it. Returns how many of those were not marked before.
inline int mark_new(const Block<std::uint32_t>& numbers, Block<std::uint8_t>& set, std::vector<std::uint8_t>& seen) {
  int marked = 0;
  for (std::size_t i = 0; i < kBlock && size_of(set) > 0; ++i) {
    if (set[i] == 0) continue;
    marked += 1 - std::exchange(seen[numbers[i]], 1);
    // Most nodes of a block share a few numbers, so all those with this one are done at once.
    for (std::size_t j = 0; j < kBlock; ++j) set[j] &= numbers[j] != numbers[i] ? 1 : 0;
  }
  return marked;
}

// As a raw score: the node is left out of the range, and gets no points.
inline constexpr int kNoScore = std::numeric_limits<int>::min();

// A rule's score as an int. One that does not fit becomes this, or its negative.
inline constexpr int kTooLarge = std::numeric_limits<int>::max();
template <class T, class Wide = std::conditional_t<std::is_same_v<decltype(+T{}), int>, int, double>>
int as_int(T score) {
  return std::min<Wide>(std::max<Wide>(score, -kTooLarge), kTooLarge);
}

// The lowest and highest score of the set's nodes that have one.
inline Range range_of(const Block<int>& scores, const Block<std::uint8_t>& set) {
  unsigned low = ~0U;  // Of the scores less one and shifted to be unsigned, where kNoScore is the highest.
  int high = kNoScore;
  for (std::size_t i = 0; i < kBlock; ++i) {
    const int score = (scores[i] & -set[i]) | (kNoScore & (set[i] - 1));
    low = std::min(low, static_cast<unsigned>(score) + std::numeric_limits<int>::max());
    high = std::max(high, score);
  }
  return high == kNoScore ? Range{} : Range{static_cast<int>(low - std::numeric_limits<int>::max()), high};
}

// The range of a raw score among the feasible nodes, kept by block so that only the stale blocks need a look.
struct ScoreRange {
  // raw[n] has the scores of the nth of `blocks`.
  void update(const Blocks& blocks, const Block<int>* raw, const NodeSet& feasible) {
    by_block.resize(feasible.size());
    for (std::size_t n = 0; n < blocks.size(); ++n) by_block[blocks[n]] = range_of(raw[n], feasible[blocks[n]]);
    whole = {};
    for (const Range& block : by_block) whole = {std::min(whole.low, block.low), std::max(whole.high, block.high)};
    if (whole.low == -kTooLarge || whole.high == kTooLarge) fatal("a feasible node's raw score does not fit in an int");
  }

  std::vector<Range> by_block;
  Range whole;
};

// Adds weight * points(score) to the total of each node that has a score. Points are cut off at a size that is far too
// large to be right, so that the sum cannot wrap around to one that looks right.
template <class T>
void add_weighted(const Block<T>& scores, int weight, Block<int>& __restrict totals, const auto& points) {
  for (std::size_t i = 0; i < kBlock; ++i) {
    const int cut = std::min(std::max(as_int(points(scores[i])), -(1 << 20)), 1 << 20);
    totals[i] += std::cmp_equal(+scores[i], kNoScore) ? 0 : weight * cut;
  }
}

// The least rank among the set's nodes that have this score.
inline std::uint32_t first_with(int score, const Block<int>& scores, const Block<std::uint8_t>& set,
                                const Block<std::uint32_t>& ranks) {
  std::uint32_t first = std::numeric_limits<std::uint32_t>::max();
  for (std::size_t i = 0; i < kBlock; ++i) first = std::min(first, ranks[i] | (set[i] - 1U) | -(scores[i] != score));
  return first;
}

// Writes values[index] for each index into `found`, which is all 0.
template <class T>
void look_up(const std::vector<T>& values, const Block<std::uint32_t>& indices, Block<T>& found) {
  if (values.size() > 8) std::ranges::transform(indices, found.begin(), [&](std::uint32_t at) { return values[at]; });
  // With a few values, a pass for each is quicker than a look-up for each node.
  for (std::uint32_t index = 0; index < values.size() && values.size() <= 8; ++index) {
    const T value = values[index];
    for (std::size_t i = 0; i < (value != 0 ? kBlock : 0); ++i) found[i] = indices[i] == index ? value : found[i];
  }
}

}  // namespace ecache::core
