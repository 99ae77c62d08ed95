// Each kernel against the plain loop that its comment describes. Kernels are called through vectorised(), as the core
// calls them, so the optimised build tests the vector instructions that ship.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <set>

#include "core/kernels/kernels.hpp"
#include "proptests/core/pick.hpp"
#include "rules/scores/percent.hpp"

namespace ecache::checks {
namespace {

using namespace core;

constexpr int kMaxInt = std::numeric_limits<int>::max();

template <class T>
Block<T> block_of(const auto& draw) {
  Block<T> block;
  for (T& value : block) value = static_cast<T>(draw());
  return block;
}

// Empty, nearly empty, half full or full.
Block<std::uint8_t> any_set() {
  const int in_a_hundred = one_of({0, 2, 50, 100});
  return block_of<std::uint8_t>([&] { return pick(100) < in_a_hundred; });
}

// Small and often equal, or with the ends of the range among them.
Block<int> any_scores(int largest = kMaxInt) {
  const bool extreme = pick(2) == 1;
  const int least = one_of({0, -50, 50});
  return block_of<int>(
      [&] { return extreme && pick(4) == 3 ? one_of({kNoScore, -largest, largest}) : least + pick(9); });
}

RC_GTEST_PROP(Kernels, AppendNewer, ()) {
  const auto base = one_of<Revision>({0, (Revision{1} << 32U) - 20});
  const auto stamps = block_of<Revision>([&] { return base + pick(40); });
  const Revision since = base + pick(41);
  const std::size_t block = pick(3);
  std::vector<Slot> cells{7}, plain{7};
  vectorised([&] { append_newer(stamps, block, since, cells); });
  for (std::size_t i = 0; i < kBlock; ++i) {
    if (stamps[i] > since) plain.push_back(block * kBlock + i);
  }
  RC_ASSERT(cells == plain);
}

template <class T>
void check_remove_with_reasons() {
  using Bits = std::make_unsigned_t<T>;
  const auto any_bit = [] { return std::uint64_t{1} << pick(std::numeric_limits<Bits>::digits); };
  const std::uint64_t common = any_bit();
  const auto reasons = block_of<T>([&] { return one_of<std::uint64_t>({0, any_bit(), common | any_bit()}); });
  const std::uint64_t which = pick(2) == 0 ? ~std::uint64_t{0} : any_bit();
  Block<std::uint8_t> set = any_set(), plain_set = set;
  std::uint64_t found = 0, plain_found = 0;
  vectorised([&] { found = remove_with_reasons(reasons, which, set); });
  for (std::size_t i = 0; i < kBlock; ++i) {
    const std::uint64_t own = static_cast<Bits>(reasons[i]) & which;
    if (plain_set[i] == 0 || own == 0) continue;
    plain_found |= own;
    plain_set[i] = 0;
  }
  RC_ASSERT(found == plain_found);
  RC_ASSERT(std::ranges::equal(set, plain_set));
}

RC_GTEST_PROP(Kernels, RemoveWithReasons, ()) {
  check_remove_with_reasons<std::uint8_t>();
  check_remove_with_reasons<int>();
  check_remove_with_reasons<std::uint64_t>();
}

RC_GTEST_PROP(Kernels, SizeOf, ()) {
  NodeSet set(pick(5));
  std::size_t size = 0, plain = 0;
  for (Block<std::uint8_t>& block : set) {
    block = any_set();
    plain += std::ranges::count(block, 1);
  }
  vectorised([&] { size = size_of(set); });
  RC_ASSERT(size == plain);
}

RC_GTEST_PROP(Kernels, MarkNew, ()) {
  std::vector<std::uint8_t> seen(one_of({1, 4, 300}));
  for (std::uint8_t& mark : seen) mark = pick(4) / 3;
  const auto numbers = block_of<std::uint32_t>([&] { return pick(seen.size()); });
  const Block<std::uint8_t> set = any_set();
  std::vector<std::uint8_t> plain_seen = seen;
  int marked = 0, plain_marked = 0;
  Block<std::uint8_t> emptied = set;
  vectorised([&] { marked = mark_new(numbers, emptied, seen); });
  for (std::size_t i = 0; i < kBlock; ++i) {
    if (set[i] == 0 || plain_seen[numbers[i]] == 1) continue;
    plain_seen[numbers[i]] = 1;
    ++plain_marked;
  }
  RC_ASSERT(marked == plain_marked);
  RC_ASSERT(std::ranges::equal(seen, plain_seen));
}

void widen(Range& range, const Block<int>& scores, const Block<std::uint8_t>& set) {
  for (std::size_t i = 0; i < kBlock; ++i) {
    if (set[i] == 0 || scores[i] == kNoScore) continue;
    range.low = std::min(range.low, scores[i]);
    range.high = std::max(range.high, scores[i]);
  }
}

RC_GTEST_PROP(Kernels, RangeOf, ()) {
  const Block<int> scores = any_scores();
  const Block<std::uint8_t> set = any_set();
  Range range, plain;
  vectorised([&] { range = range_of(scores, set); });
  widen(plain, scores, set);
  RC_ASSERT(range.low == plain.low);
  RC_ASSERT(range.high == plain.high);
}

RC_GTEST_PROP(Kernels, ScoreRange, ()) {
  PerNode<int> scores(3);
  NodeSet feasible(3);
  ScoreRange range;
  for (int round = 0; round < 4; ++round) {
    Blocks stale;
    PerNode<int> of_stale;
    Range plain;
    for (std::size_t b = 0; b < scores.size(); ++b) {
      if (pick(2) == 1) {
        scores[b] = any_scores(kTooLarge - 1);  // kTooLarge itself stops the program.
        feasible[b] = any_set();
        stale.push_back(b);
        of_stale.push_back(scores[b]);
      }
      widen(plain, scores[b], feasible[b]);
    }
    vectorised([&] { range.update(stale, of_stale.data(), feasible); });
    RC_ASSERT(range.whole.low == plain.low);
    RC_ASSERT(range.whole.high == plain.high);
  }
}

template <class T>
void check_add_weighted(const Block<T>& scores) {
  constexpr std::int64_t kCut = 1 << 20;
  const auto points = [](T score) { return score / 2; };
  const int weight = one_of({1, 3, 327});
  Block<int> totals = block_of<int>([] { return pick(100); }), plain = totals;
  vectorised([&] { add_weighted(scores, weight, totals, points); });
  for (std::size_t i = 0; i < kBlock; ++i) {
    if (std::int64_t{scores[i]} != kNoScore) plain[i] += weight * std::clamp<std::int64_t>(scores[i] / 2, -kCut, kCut);
  }
  RC_ASSERT(std::ranges::equal(totals, plain));
}

RC_GTEST_PROP(Kernels, AddWeighted, ()) {
  check_add_weighted(any_scores());
  check_add_weighted(block_of<std::uint8_t>([] { return pick(256); }));
  check_add_weighted(block_of<std::int64_t>([] { return (pick(3) - 1) * (std::int64_t{1} << 33U) + pick(9); }));
}

RC_GTEST_PROP(Kernels, FirstWith, ()) {
  const Block<int> scores = any_scores();
  const Block<std::uint8_t> set = any_set();
  const auto ranks = block_of<std::uint32_t>([] { return pick(100'000); });
  const int score = scores[pick(kBlock)];
  std::uint32_t first = 0, plain = std::numeric_limits<std::uint32_t>::max();
  vectorised([&] { first = first_with(score, scores, set, ranks); });
  for (std::size_t i = 0; i < kBlock; ++i) {
    if (set[i] == 1 && scores[i] == score) plain = std::min(plain, ranks[i]);
  }
  RC_ASSERT(first == plain);
}

template <class T>
void check_look_up() {
  std::vector<T> values(one_of({1, 2, 7, 8, 9, 300}));
  for (T& value : values) value = one_of<T>({0, 1, 5, std::numeric_limits<T>::max()});
  const auto indices = block_of<std::uint32_t>([&] { return pick(values.size()); });
  Block<T> found{}, plain{};
  vectorised([&] { look_up(values, indices, found); });
  for (std::size_t i = 0; i < kBlock; ++i) plain[i] = values[indices[i]];
  RC_ASSERT(std::ranges::equal(found, plain));
}

RC_GTEST_PROP(Kernels, LookUp, ()) {
  check_look_up<int>();
  check_look_up<std::int64_t>();
}

// Floating point can err only beside a whole percentage, so it tries the parts on both sides of each.
void check_percent(std::int64_t whole) {
  std::vector<double> parts;
  for (std::int64_t wanted = 0; wanted <= 100; ++wanted) {
    for (const int beside : {-1, 0, 1})
      parts.push_back(std::clamp<std::int64_t>(wanted * whole / 100 + beside, 0, whole));
  }
  std::vector<int> percents(parts.size());
  vectorised([&] {
    for (std::size_t i = 0; i < parts.size(); ++i) percents[i] = kube::percent(parts[i], whole);
  });
  for (std::size_t i = 0; i < parts.size(); ++i)
    RC_ASSERT(percents[i] == 100 * static_cast<std::int64_t>(parts[i]) / whole);
}

RC_GTEST_PROP(Rounding, PercentIsDivisionOfIntegers, ()) {
  for (int bits = 1; bits < 40; ++bits) check_percent(1 + pick_large(std::int64_t{2} << bits));
  for (int bits = 1; bits < 34; ++bits) check_percent(100 + 100 * pick_large(std::int64_t{1} << bits));
}

RC_GTEST_PROP(Rounding, RoundedIsLround, ()) {
  std::vector<double> values;
  for (int bits = 0; bits <= 30; ++bits) {
    const double whole = pick_large(std::int64_t{1} << bits), half = whole + 0.5;
    append(values, std::array{whole, std::nextafter(half, 0), half, std::nextafter(half, 2 * half)});
    values.push_back(whole + pick(1000) / 1000.0);
  }
  std::vector<int> results(values.size());
  vectorised(
      [&] { std::ranges::transform(values, results.begin(), [](double value) { return kube::rounded(value); }); });
  for (std::size_t i = 0; i < values.size(); ++i) RC_ASSERT(results[i] == std::lround(values[i]));
}

}  // namespace
}  // namespace ecache::checks
