// Amounts of resources: CPU in thousandths, all else in whole units. They are never negative, and sums saturate.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "rules/objects/interned.hpp"

namespace ecache::kube {

// `b` may be negative, to take back what was added.
inline std::int64_t plus(std::int64_t a, std::int64_t b) {
  return a + std::min(b, std::numeric_limits<std::int64_t>::max() - a);
}

struct Compute {
  std::int64_t cpu = 0, memory = 0;

  bool operator==(const Compute&) const = default;
  Compute operator+(const Compute& other) const { return {plus(cpu, other.cpu), plus(memory, other.memory)}; }
};

// The same, for the scores, which divide. Without AVX-512 a CPU cannot convert 64-bit integers in vectors.
struct RealCompute {
  double cpu = 0, memory = 0;

  bool operator==(const RealCompute&) const = default;
};
inline RealCompute as_real(const Compute& of) { return {static_cast<double>(of.cpu), static_cast<double>(of.memory)}; }

struct Amount {
  Symbol resource;
  std::int64_t value = 0;

  bool operator==(const Amount&) const = default;
};
using Amounts = std::vector<Amount>;  // In the order of the names.

inline std::int64_t amount_of(const Amounts& amounts, const Symbol& resource) {
  const auto found = std::ranges::find(amounts, resource, &Amount::resource);
  return found == amounts.end() ? 0 : found->value;
}

// The amount of a resource, which is listed as 0 if it was not.
inline std::int64_t& entry(Amounts& amounts, const Symbol& resource) {
  auto at = std::ranges::find_if(amounts, [&](const Amount& a) { return *a.resource >= *resource; });
  if (at == amounts.end() || at->resource != resource) at = amounts.insert(at, {resource, 0});
  return at->value;
}

inline void add(Amounts& total, const Amounts& more) {
  for (const Amount& amount : more) {
    std::int64_t& sum = entry(total, amount.resource);
    sum = plus(sum, amount.value);
  }
}

}  // namespace ecache::kube
