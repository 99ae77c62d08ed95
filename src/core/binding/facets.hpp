// Gives each facet, which is a C++ type, a number and a container. A port would use an enum.
#pragma once

#include <any>
#include <atomic>
#include <type_traits>

#include "core/containers/cow.hpp"
#include "core/facet.hpp"

namespace ecache::core {

template <class T, class... Ts>
inline constexpr bool kIsOneOf = (std::is_same_v<T, Ts> || ...);

inline std::atomic<std::uint16_t> facets_numbered = 0;

template <class F>
Read read_of(Direction direction = kChanged, Topic topic = kAnyTopic) {
  static const std::uint16_t kNumber = facets_numbered++;
  return {kNumber, F::kPerNode, direction, topic};
}

template <class F>
using StorageOf = std::conditional_t<F::kPerNode, Column<typename F::Value>, Map<typename F::Key, typename F::Value>>;

}  // namespace ecache::core
