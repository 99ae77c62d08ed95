// Gives each facet, which is a C++ type, a number and a container. A port would use an enum.
#pragma once

#include <atomic>
#include <type_traits>

#include "core/containers/cow.hpp"
#include "core/containers/numbers.hpp"
#include "core/facet.hpp"

namespace ecache::core {

template <class T, class... Ts>
inline constexpr bool kIsOneOf = (std::is_same_v<T, Ts> || ...);

[[gnu::cold, gnu::noinline]] inline std::uint16_t give_number(std::atomic<std::uint16_t>& number) {
  static std::atomic<std::uint16_t> given = 0;
  std::uint16_t none = 0;
  number.compare_exchange_strong(none, ++given);  // Another thread may be first.
  return number;
}

template <class F>
inline std::atomic<std::uint16_t> facet_number = 0;  // Until it is first used.

// It is on the way to every value, so it must come down to a few instructions.
template <class F>
[[gnu::always_inline]] inline Read read_of(Direction direction = kChanged, Topic topic = kAnyTopic) {
  const std::uint16_t number = facet_number<F>.load(std::memory_order_relaxed);
  return {number != 0 ? number : give_number(facet_number<F>), F::kPerNode, direction, topic};
}

template <class F, class V = typename F::Value>
using ColumnOf = std::conditional_t<std::is_base_of_v<NumbersFacet<V>, F>, NumberColumn<V>, Column<V>>;

template <class F>
using StorageOf = std::conditional_t<F::kPerNode, ColumnOf<F>, Map<typename F::Key, typename F::Value>>;

}  // namespace ecache::core
