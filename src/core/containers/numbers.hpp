// A column of structs of 64-bit numbers. Within a block each field is stored apart from the others, so that one vector
// instruction loads that field of several nodes. A port may use a plain Column.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "core/containers/cow.hpp"

namespace ecache::core {

template <class T>
class NumberColumn {
  static constexpr std::size_t kFields = sizeof(T) / sizeof(std::uint64_t);
  using Fields = std::array<std::uint64_t, kFields>;
  static_assert(std::bit_cast<Fields>(T{}) == Fields{}, "each number of a NumbersFacet is 0 by default");
  struct alignas(64) Cells : std::array<std::uint64_t, kFields * kBlock> {};

 public:
  using Cell = std::uint64_t;  // A node's first field. Each further one is kBlock cells on.

  static T value(const Cell* cell) { return gathered(cell, std::make_index_sequence<kFields>()); }

  const Cells& block(std::size_t b) const { return b < blocks_.size() ? *blocks_[b] : kEmpty<Cells>; }
  T operator[](Slot slot) const { return value(&block(slot / kBlock)[slot % kBlock]); }

  void update(Slot slot, const auto& change) {
    Cell* cell = &at_growing(blocks_, slot / kBlock).edit()[slot % kBlock];
    T numbers = value(cell);
    change(numbers);
    const auto fields = std::bit_cast<Fields>(numbers);
    for (std::size_t field = 0; field < kFields; ++field) cell[field * kBlock] = fields[field];
  }

  void lay_over(const NumberColumn& under, Slot slot) {
    update(slot, [&](T& numbers) { numbers = under[slot]; });
  }

 private:
  template <std::size_t... Field>
  static T gathered(const Cell* cell, std::index_sequence<Field...> /*all*/) {
    return std::bit_cast<T>(Fields{cell[Field * kBlock]...});
  }

  std::vector<Cow<Cells>> blocks_;
};

}  // namespace ecache::core
