// The scheduling rules of spec/protocol.m, as a profile. They note the nodes that a table runs them on.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/rule.hpp"

namespace ecache::trace {

enum class Class : std::uint8_t { kPushy, kShy, kPinned };

inline const std::array<std::string, 2> kNodes{"0", "1"};

// Since the running thread last took or gave up a lock. Each set has a bit for each node.
struct Evaluations {
  int room = 0, tally = 0;
  bool in_what_if = false;  // A pod has been moved, so the calls that follow are for no table of the model's.

  void note(int& set, const std::string& node) const {
    if (!in_what_if && !node.empty()) set |= 1 << std::stoi(node);
  }
};
inline Evaluations evaluations;

struct Pod : PodBase {
  int edition = 0;

  bool operator==(const Pod&) const = default;
};

struct Open : NodeFacet<int> {};
struct Taken : NodeFacet<int> {};
struct ClassOf : ClusterFacet<std::string, Class> {};  // By the pod's name.

struct Room {
  static constexpr auto kName = "Room";
  static constexpr std::array kReasons{"full"};
  using Key = NoKey;

  static std::optional<Key> key(const Pod& /*pod*/) { return Key{}; }
  static bool refuses(Key /*none*/, View<Name, Open, Shrank<Taken>> node) {
    evaluations.note(evaluations.room, node.get<Name>());
    return node.get<Open>() == 0 || node.get<Taken>() > 0;
  }
};

struct Pinned {
  static constexpr auto kName = "Pinned";
  static constexpr std::array kReasons{"elsewhere"};
  static constexpr std::array kOptional{"only_node"};
  using Key = NoKey;

  static std::optional<Key> key(const Pod& pod, View<ClassOf> cluster) {
    return cluster.get<ClassOf>(pod.name) == Class::kPinned ? std::optional(Key{}) : std::nullopt;
  }
  static std::string only_node(Key /*none*/) { return kNodes[1]; }
  static bool refuses(Key /*none*/, View<Name> node) { return node.get<Name>() != kNodes[1]; }
};

struct Shy {
  static constexpr auto kName = "Shy";
  static constexpr std::array kReasons{"crowded"};

  struct Tally {
    static constexpr std::array kOptional{"Eligibility"};
    using Key = NoKey;

    struct Topology {
      using Key = NoKey;
      static Domain domain(Key /*none*/, View<Name> /*node*/) { return {"zone"}; }
    };
    // Without it, a second table would call count().
    struct Eligibility {
      using Key = NoKey;
      static Key key_in(NoKey none) { return none; }
      static bool refuses(Key /*none*/, View<Name> /*node*/) { return false; }
    };

    static int count(Key /*none*/, View<Name, Taken> node) {
      evaluations.note(evaluations.tally, node.get<Name>());
      return node.get<Taken>();
    }
  };

  struct Term {
    NoKey tally, topology;

    bool operator==(const Term&) const = default;
    friend std::size_t hash_value(const Term& /*term*/) { return 0; }
  };
  using Key = std::vector<Term>;

  static Key key(const Pod& pod, View<ClassOf> cluster) {
    return Key(cluster.get<ClassOf>(pod.name) == Class::kShy ? 1 : 0);
  }
  static NoKey figure(const Term& /*term*/, const auto& /*totals*/) { return {}; }
  static bool refuses(NoKey /*figure*/, Place<int> node) { return node.sum > 0; }
};

struct Pushy {
  using Key = NoKey;

  static std::optional<Key> key(const Pod& pod, View<ClassOf> cluster) {
    return cluster.get<ClassOf>(pod.name) == Class::kPushy ? std::optional(Key{}) : std::nullopt;
  }
  static bool may_evict(Key /*none*/, const Pod& other) { return other.priority < 0; }
  static std::size_t cost(std::span<const Victim<Pod>> victims) { return victims.size(); }
};

struct Profile {
  using Pod = trace::Pod;
  using Facets = List<Open, Taken, ClassOf>;
  using Filters = List<Room, Pinned, Shy>;
  using Scores = List<>;
  using Preemption = Pushy;
  static constexpr std::array kOptional{"Preemption"};
  using Ptr = std::shared_ptr<const Pod>;

  static void move(Editor<Facets>& edit, Slot node, const Ptr& before, const Ptr& after) {
    evaluations.in_what_if = true;
    const int pods = (after ? 1 : 0) - (before ? 1 : 0);
    edit.set<Taken>(node, edit.get<Taken>(node) + pods, pods > 0 ? kGrew : kShrank);
  }
};

}  // namespace ecache::trace
