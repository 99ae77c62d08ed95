// A number for each node or domain, most of them 0. A port may use a map.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "core/containers/block.hpp"

namespace ecache::core {

struct SparseEntry {
  std::uint32_t at;
  std::int64_t value;  // Never 0.

  bool operator==(const SparseEntry&) const = default;
};

// Its entries are in the order of their places.
struct Sparse : std::vector<SparseEntry> {
  // How many entries lie before this place. It halves with no branch, which would be mispredicted every other time.
  std::size_t before(std::uint32_t place) const {
    std::size_t count = 0;
    for (std::size_t left = size(); left > 0; left /= 2)
      count += data()[count + left / 2].at < place ? left - left / 2 : 0;
    return count;
  }

  std::int64_t get(std::uint32_t place) const {
    const auto found = begin() + before(place);
    return found != end() && found->at == place ? found->value : 0;
  }

  void add(std::uint32_t place, std::int64_t amount) {
    auto entry = empty() || back().at < place ? end() : begin() + before(place);
    if (entry == end() || entry->at != place) entry = insert(entry, {place, 0});
    entry->value += amount;
    if (entry->value == 0) erase(entry);
  }

  std::span<const SparseEntry> in_block(std::size_t b) const {
    const auto first = begin() + before(b * kBlock);
    return {first, std::find_if(first, end(), [&](const SparseEntry& entry) { return entry.at / kBlock > b; })};
  }
};

// The places at which any of them is not 0, in rising order.
inline std::vector<std::uint32_t> union_of(const std::vector<const Sparse*>& sets) {
  std::vector<std::uint32_t> places;
  for (const Sparse* set : sets) std::ranges::transform(*set, std::back_inserter(places), &SparseEntry::at);
  if (sets.size() > 1) sort_unique(places);
  return places;
}

}  // namespace ecache::core
