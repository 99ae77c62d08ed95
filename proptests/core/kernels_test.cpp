// Each kernel against the plain loop that its comment describes. Kernels are called through vectorised(), as the core
// calls them, so the optimised build tests the vector instructions that ship.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "core/kernels/kernels.hpp"
#include "core/rule.hpp"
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
Block<int> any_scores() {
  const bool extreme = pick(2) == 1;
  const int least = one_of({0, -50, 50});
  return block_of<int>(
      [&] { return extreme && pick(4) == 3 ? one_of({-kMaxInt - 1, -kMaxInt, kMaxInt}) : least + pick(9); });
}

RC_GTEST_PROP(Kernels, NewerBits, ()) {
  const auto base = one_of<Revision>({0, (Revision{1} << 32U) - 20});
  std::vector<Revision> stamps(one_of({pick(64), 64, 100}));
  for (Revision& stamp : stamps) stamp = base + pick(40);
  const Revision since = base + pick(41);
  std::uint64_t plain = 0;
  for (std::size_t i = 0; i < stamps.size() && i < 64; ++i) {
    if (stamps[i] > since) plain |= std::uint64_t{1} << i;
  }
  RC_ASSERT(newer_bits(stamps, since) == plain);
}

// The same block, or one that differs in a single bit.
template <class T>
Block<T> perhaps_changed(const Block<T>& original) {
  Block<T> block = original;
  const int bit = pick(8 * sizeof(T));
  if (pick(2) == 1) block[pick(kBlock)] ^= static_cast<T>(std::uint64_t{1} << bit);
  return block;
}

template <class T>
void check_all_equal() {
  const auto common = one_of<T>({0, 1, std::numeric_limits<T>::max()});
  const Block<T> values = perhaps_changed(block_of<T>([&] { return common; }));
  const bool equal = vectorised([&] { return all_equal(values); });
  RC_ASSERT(equal == (std::ranges::count(values, values[0]) == std::ssize(values)));
}

RC_GTEST_PROP(Kernels, AllEqual, ()) {
  check_all_equal<std::uint8_t>();
  check_all_equal<int>();
  check_all_equal<std::int64_t>();
}

template <class T>
void check_overwrite() {
  Block<T> kept = block_of<T>([] { return pick(256); });
  const Block<T> block = perhaps_changed(perhaps_changed(kept));
  const bool plain = !std::ranges::equal(kept, block);
  const bool differed = vectorised([&] { return overwrite(kept, block); });
  RC_ASSERT(differed == plain);
  RC_ASSERT(std::ranges::equal(kept, block));
}

RC_GTEST_PROP(Kernels, Overwrite, ()) {
  check_overwrite<std::uint8_t>();
  check_overwrite<std::int64_t>();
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
  const int most = one_of({1, 3, 1000});
  vectorised([&] { marked = mark_new(numbers, set, seen, most); });
  for (std::size_t i = 0; i < kBlock; ++i) {
    if (set[i] == 0 || plain_seen[numbers[i]] == 1 || plain_marked == most) continue;
    plain_seen[numbers[i]] = 1;
    ++plain_marked;
  }
  RC_ASSERT(marked == plain_marked);
  RC_ASSERT(std::ranges::equal(seen, plain_seen));
}

// Some or all of the nodes are unranked, and the scores may be too large for an int.
RC_GTEST_PROP(Kernels, RangeOfAndJoined, ()) {
  RangeOf<double> whole, plain;
  for (int blocks = 1 + pick(3); blocks > 0; --blocks) {
    const Block<int> scores = any_scores();
    const Block<std::uint8_t> ranked = any_set();
    const double scale = one_of({1.0, 0.5, 1e6});
    Block<double> raw;
    for (std::size_t i = 0; i < kBlock; ++i) {
      raw[i] = ranked[i] == 1 ? scale * scores[i] : kUnranked;
      if (ranked[i] == 1) plain = {std::min(plain.low, raw[i]), std::max(plain.high, raw[i])};
    }
    vectorised([&] { whole = joined(whole, range_of(raw)); });
    RC_ASSERT(whole.low == plain.low);
    RC_ASSERT(whole.high == plain.high);
  }
}

template <class T>
void check_add_weighted(const Block<T>& scores) {
  constexpr std::int64_t kCut = 1 << 20;
  const int weight = one_of({1, 3, 327});
  Block<int> totals = block_of<int>([] { return pick(100); }), plain = totals;
  vectorised([&] { add_weighted(scores, weight, totals); });
  for (std::size_t i = 0; i < kBlock; ++i) plain[i] += weight * std::clamp<std::int64_t>(scores[i], -kCut, kCut);
  RC_ASSERT(std::ranges::equal(totals, plain));
}

RC_GTEST_PROP(Kernels, AddWeighted, ()) {
  check_add_weighted(any_scores());
  check_add_weighted(block_of<std::uint8_t>([] { return pick(256); }));
  check_add_weighted(block_of<std::int64_t>([] { return (pick(3) - 1) * (std::int64_t{1} << 33U) + pick(9); }));
}

RC_GTEST_PROP(Kernels, BestOf, ()) {
  Block<int> totals = any_scores();
  totals[pick(kBlock)] = one_of({0, kMaxScore, kMaxScore + 1});
  const Block<std::uint8_t> set = any_set();
  const auto ranks = block_of<std::uint32_t>([] { return pick(100'000); });
  Candidate plain;
  for (std::size_t i = 0; i < kBlock; ++i) {
    const int score = totals[i] < 0 || totals[i] > kMaxScore ? kMaxScore + 1 : totals[i];
    if (set[i] == 1) plain = std::min(plain, Candidate{-score, ranks[i]});
  }
  const Candidate best = vectorised([&] { return best_of(totals, set, ranks); });
  RC_ASSERT(best.negated_score == plain.negated_score);
  RC_ASSERT(best.rank == plain.rank);
}

// With 16-bit totals, the ranking has made sure that no sum can wrap around.
RC_GTEST_PROP(Kernels, NarrowTotalsGiveTheSameBest, ()) {
  Block<int> wide{};
  Block<std::int16_t> narrow{};
  for (const int weight : {one_of({1, 100}), 3, 25}) {
    const int most = one_of({2, 256});
    const auto points = block_of<std::uint8_t>([&] { return 255 - pick(most); });
    add_weighted(points, weight, wide);
    vectorised([&] { add_weighted(points, weight, narrow); });
  }
  const Block<std::uint8_t> set = any_set();
  const auto ranks = block_of<std::uint32_t>([] { return pick(100'000); });
  const bool same = vectorised([&] { return best_of(narrow, set, ranks); }) == best_of(wide, set, ranks);
  RC_ASSERT(same);
}

RC_GTEST_PROP(Kernels, TakeWhere, ()) {
  const auto codes = block_of<std::uint32_t>([] { return one_of({7, 8, 7 + (1 << 16)}); });
  Block<std::uint8_t> set = any_set(), plain_set = set, numbers{}, plain_numbers{};
  const std::uint8_t number = 1 + pick(255);
  vectorised([&] { take_where(codes, 7, number, set, numbers); });
  for (std::size_t i = 0; i < kBlock; ++i) {
    if (plain_set[i] == 0 || codes[i] != 7) continue;
    plain_set[i] = 0;
    plain_numbers[i] = number;
  }
  RC_ASSERT(std::ranges::equal(set, plain_set));
  RC_ASSERT(std::ranges::equal(numbers, plain_numbers));
}

template <class T>
void check_set_where() {
  const auto numbers = block_of<std::uint8_t>([] { return pick(3); });
  Block<T> values = block_of<T>([] { return pick(100); }), plain = values;
  const T value = one_of<T>({0, std::numeric_limits<T>::max()});
  vectorised([&] { set_where(numbers, 2, value, values); });
  for (std::size_t i = 0; i < kBlock; ++i) {
    if (numbers[i] == 2) plain[i] = value;
  }
  RC_ASSERT(std::ranges::equal(values, plain));
}

RC_GTEST_PROP(Kernels, SetWhere, ()) {
  check_set_where<std::uint8_t>();
  check_set_where<std::int64_t>();
}

RC_GTEST_PROP(Rounding, RatioIsDivision, ()) {
  const double whole = 1 + pick_large(std::int64_t{1} << pick(62)), part = pick_large(std::int64_t{1} << pick(62));
  RC_ASSERT(kube::ratio(part, whole) == part / whole);
  RC_ASSERT(kube::ratio(0, 0) == 0.0);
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

RC_GTEST_PROP(Rounding, RoundedIsRound, ()) {
  std::vector<double> values;
  for (int bits = 0; bits <= 30; ++bits) {
    const double whole = pick_large(std::int64_t{1} << bits), half = whole + 0.5;
    append(values, std::array{whole, std::nextafter(half, 0), half, std::nextafter(half, 2 * half)});
    values.push_back(whole + pick(1000) / 1000.0);
  }
  std::vector<double> results(values.size());
  vectorised(
      [&] { std::ranges::transform(values, results.begin(), [](double value) { return kube::rounded(value); }); });
  for (std::size_t i = 0; i < values.size(); ++i) RC_ASSERT(results[i] == std::round(values[i]));
}

}  // namespace
}  // namespace ecache::checks
