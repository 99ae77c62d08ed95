// RULE-RESOURCES: the node has room for the pod, and for all that it requests.
#pragma once

#include <string>

#include "rules/facets.hpp"

namespace ecache::kube {

inline bool is_short(std::int64_t request, std::int64_t capacity, std::int64_t usage) {
  return (request > 0) & (request > capacity - usage);
}

struct Resources {
  static constexpr auto kName = "NodeResourcesFit";
  static constexpr std::array kReasons{"Too many pods", "Insufficient cpu", "Insufficient memory"};
  using Key = Compute;

  static std::optional<Key> key(const Pod& pod) { return pod.request; }

  static std::uint8_t refuses(const Key& request, View<Capacity, Shrank<Usage>, Shrank<PodSeats>> node) {
    const Compute &capacity = node.get<Capacity>(), &usage = node.get<Usage>();
    const Seats& seats = node.get<PodSeats>();
    return (seats.taken >= seats.limit ? 1 : 0) | (is_short(request.cpu, capacity.cpu, usage.cpu) ? 2 : 0) |
           (is_short(request.memory, capacity.memory, usage.memory) ? 4 : 0);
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
