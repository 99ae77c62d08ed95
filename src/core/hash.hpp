// Hashes only ever pick a bucket or a topic, so a collision costs work and never an answer.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <ranges>

namespace ecache {

using Topic = std::uint32_t;  // Stands for the part of a facet that changed.
inline constexpr Topic kAnyTopic = 0;

inline Topic topic_of(std::size_t hash) { return static_cast<Topic>(hash ^ (hash >> 32U)) | 1U; }

// One bit for a topic, for a quick "no" to whether it is in a set.
inline std::uint64_t mark_of(Topic topic) { return std::uint64_t{1} << (topic >> 26U); }

inline std::size_t mix(std::size_t seed, std::size_t hash) {
  return (std::rotl(seed, 23) ^ hash) * 0x9e3779b97f4a7c15U;
}

// A key has a std::hash, or a hash_value() beside it, or is an optional, a pair or a range of such things.
template <class T>
std::size_t hash_of(const T& value) {
  if constexpr (requires { std::hash<T>{}(value); }) {
    return std::hash<T>{}(value);
  } else if constexpr (requires { value.has_value(); }) {
    return value ? hash_of(*value) + 1 : 0;
  } else if constexpr (requires { value.second; }) {
    return mix(mix(0, hash_of(value.first)), hash_of(value.second));
  } else if constexpr (std::ranges::range<T>) {
    std::size_t hash = 0;
    for (const auto& item : value) hash = mix(hash + 1, hash_of(item));
    return hash;
  } else {
    return hash_value(value);
  }
}

}  // namespace ecache
