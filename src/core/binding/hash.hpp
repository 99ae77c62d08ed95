// What the cache asks of a key besides ==: a hash, and how much memory it keeps alive.
// A hash only ever picks a bucket, so a collision costs work and never an answer.
#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <ranges>

namespace ecache {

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
    static_assert(requires { hash_value(value); }, "a key needs a std::hash, or a function hash_value(key) beside it");
    return hash_value(value);
  }
}

struct Hasher {
  std::size_t operator()(const auto& key) const noexcept { return hash_of(key); }
};

// The bytes that a value points to. A struct that points to any says how many with a heap_bytes() beside it.
template <class T>
std::size_t heap_bytes_of(const T& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? heap_bytes_of(*value) : 0;
  } else if constexpr (requires { value.second; }) {
    return heap_bytes_of(value.first) + heap_bytes_of(value.second);
  } else if constexpr (std::ranges::range<T>) {
    std::size_t bytes = 0;
    for (const auto& item : value) bytes += sizeof(item) + heap_bytes_of(item);
    return bytes;
  } else if constexpr (requires { heap_bytes(value); }) {
    return heap_bytes(value);
  }
  return 0;
}

}  // namespace ecache
