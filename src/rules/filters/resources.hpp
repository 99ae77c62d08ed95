// RULE-RESOURCES: the node has room for the pod, and for all that it requests.
#pragma once

#include <string>

#include "rules/facets.hpp"

namespace ecache::kube {

// A request of 0 fits even where more is used than the node has.
inline bool is_short(std::int64_t request, std::int64_t capacity, std::int64_t usage) {
  return (request > 0 ? request : INT64_MIN) > capacity - usage;
}

struct Resources {
  static constexpr auto kName = "NodeResourcesFit";
  static constexpr std::array kReasons{"Too many pods", "Insufficient cpu", "Insufficient memory"};
  static constexpr int kFull = 1, kCpu = 2, kMemory = 4;
  using Key = Compute;

  static std::optional<Key> key(const Pod& pod) { return pod.request; }

  static std::uint8_t refuses(const Key& request, View<Capacity, Shrank<Usage>> node) {
    const Allocatable capacity = node.get<Capacity>();
    const Requested usage = node.get<Usage>();
    std::int64_t reasons = usage.pods >= capacity.pods ? kFull : 0;  // As wide as the amounts, which suits vectors.
    if (is_short(request.cpu, capacity.compute.cpu, usage.compute.cpu)) reasons += kCpu;
    if (is_short(request.memory, capacity.compute.memory, usage.compute.memory)) reasons += kMemory;
    return reasons;
  }
};

// Ephemeral storage, huge pages and extended resources.
struct OtherResources {
  static constexpr auto kName = "OtherResourcesFit";
  static constexpr bool kJoinsPrevious = true;
  static constexpr std::array kOptional{"kJoinsPrevious"};
  using Key = Interned<Amounts>;

  static std::optional<Key> key(const Pod& pod) {
    return pod.other_requests ? std::optional(pod.other_requests) : std::nullopt;
  }

  static std::uint32_t refuses(const Key& requests, View<OtherCapacity, Shrank<OtherUsage>> node) {
    std::uint32_t reasons = 0;
    for (std::size_t bit = 0; bit < requests->size(); ++bit) {
      const auto& [resource, request] = (*requests)[bit];
      const std::int64_t capacity = amount_of(*node.get<OtherCapacity>(), resource);
      if (is_short(request, capacity, amount_of(node.get<OtherUsage>(), resource))) reasons |= 1U << bit;
    }
    return reasons;
  }

  static std::string reason(const Key& requests, int bit) { return "Insufficient " + *(*requests)[bit].resource; }
};

}  // namespace ecache::kube
