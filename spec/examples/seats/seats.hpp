// Jobs that each need some cores on a host, and one seat of a licence that all hosts share.
#pragma once

#include "core/scheduler.hpp"

namespace seats {
using namespace ecache;

struct Job : PodBase {
  int cores = 1;
  std::string product{};
  bool operator==(const Job&) const = default;
};

struct Cores : NodeFacet<int> {};
struct Busy : NodeFacet<int> {};
struct Seats : ClusterFacet<std::string, int> {};  // By product.
struct Taken : ClusterFacet<std::string, int> {};

struct Licence {
  static constexpr auto kName = "Licence";
  using Key = std::string;
  static std::optional<Key> key(const Job& job) { return job.product; }
  static bool refuses(const Key& product, View<Seats, Shrank<Taken>> site) {
    return site.get<Taken>(product) >= site.get<Seats>(product);
  }
  static std::string reason(const Key& product, int /*bit*/) { return "no seat for " + product; }
};

struct Room {
  static constexpr auto kName = "Room";
  static constexpr std::array kReasons{"too few cores"};
  using Key = int;
  static std::optional<Key> key(const Job& job) { return job.cores; }
  static bool refuses(Key need, View<Cores, Shrank<Busy>> host) { return host.get<Busy>() + need > host.get<Cores>(); }
};

struct Idlest {
  static constexpr auto kName = "Idlest";
  static constexpr int kWeight = 1;
  using Key = NoKey;
  static std::optional<Key> key(const Job& /*job*/) { return Key{}; }
  static int score(Key /*none*/, View<Cores, Busy> host) { return host.get<Cores>() - host.get<Busy>(); }
};

// With Options::preempt, a job that fits nowhere evicts jobs of lower priority, and as few cores' worth as it can.
struct FewestCores {
  using Key = int;
  static std::optional<Key> key(const Job& job) { return job.priority; }
  static bool may_evict(Key priority, const Job& other) { return other.priority < priority; }
  static int cost(std::span<const Victim<Job>> victims) {
    int cores = 0;
    for (const Victim<Job>& victim : victims) cores += victim.pod->cores;
    return cores;
  }
};

struct Farm {
  using Pod = Job;
  using Facets = List<Cores, Busy, Seats, Taken>;
  using Filters = List<Licence, Room>;
  using Scores = List<Idlest>;
  using Preemption = FewestCores;
  static constexpr std::array kOptional{"Preemption"};
  static void move(Editor<Facets>& edit, Slot host, const auto& before, const auto& after) {
    const auto count = [&](const std::shared_ptr<const Job>& job, int sign, Direction way) {
      if (job) edit.set<Busy>(host, edit.get<Busy>(host) + sign * job->cores, way);
      if (job) edit.set<Taken>(job->product, edit.get<Taken>(job->product) + sign, way);
    };
    count(before, -1, kShrank);
    count(after, +1, kGrew);
  }
};

}  // namespace seats
