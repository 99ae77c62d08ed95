// The smallest rule set that reaches every kind of table, and a model of it that recomputes everything.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "core/rule.hpp"

namespace ecache::stress::toy {

struct Pod : PodBase {
  std::string kind{};
  bool loner = false;  // Keeps out of any zone that holds another loner.
  std::string pin{};   // The only node that it may go to, if any.

  bool operator==(const Pod&) const = default;
};

struct Node {
  int seats = 0;
  std::string zone = "east";
};

struct Seats : NodeFacet<int> {};
struct Taken : NodeFacet<int> {};  // A placed pod takes one seat, whatever it needed to find free.
struct Loners : NodeFacet<int> {};
struct Zone : NodeFacet<std::string> {};
struct Extra : ClusterFacet<std::string, int> {};  // By kind: the free seats that a pod needs beyond its own.

struct Pinned {
  static constexpr auto kName = "Pinned";
  static constexpr std::array kReasons{"elsewhere"};
  static constexpr std::array kOptional{"only_node"};
  using Key = std::string;

  static std::optional<Key> key(const Pod& pod) { return pod.pin.empty() ? std::nullopt : std::optional(pod.pin); }
  static std::string only_node(const Key& pin) { return pin; }
  static bool refuses(const Key& pin, View<Name> node) { return node.get<Name>() != pin; }
};

struct Room {
  static constexpr auto kName = "Room";
  static constexpr std::array kReasons{"full"};
  using Key = int;

  static std::optional<Key> key(const Pod& pod, View<Extra> cluster) { return 1 + cluster.get<Extra>(pod.kind); }
  static bool refuses(const Key& needed, View<Seats, Shrank<Taken>> node) {
    return node.get<Seats>() - node.get<Taken>() < needed;
  }
};

struct Emptiest {
  static constexpr auto kName = "Emptiest";
  static constexpr int kWeight = 1;
  using Key = NoKey;

  static std::optional<Key> key(const Pod& /*pod*/) { return Key{}; }
  static int score(const Key& /*none*/, View<Seats, Taken> node) { return node.get<Seats>() - node.get<Taken>(); }
};

struct Apart {
  static constexpr auto kName = "Apart";
  static constexpr std::array kReasons{"crowded"};

  struct Tally {
    struct Topology {
      using Key = NoKey;
      static Domain domain(const Key& /*none*/, View<Zone> node) { return {node.get<Zone>()}; }
    };
    using Key = NoKey;
    static int count(const Key& /*none*/, View<Loners> node) { return node.get<Loners>(); }
  };

  struct Term {
    NoKey tally, topology;

    bool operator==(const Term&) const = default;
    friend std::size_t hash_value(const Term& /*term*/) { return 0; }
  };
  using Key = std::vector<Term>;

  static Key key(const Pod& pod) { return Key(pod.loner ? 1 : 0); }
  static NoKey figure(const Term& /*term*/, const auto& /*totals*/) { return {}; }
  static bool refuses(NoKey /*figure*/, Place<int> node) { return node.sum > 0; }
};

struct Fewest {
  using Key = int;

  static std::optional<Key> key(const Pod& pod) { return pod.priority; }
  static bool may_evict(Key priority, const Pod& other) { return other.priority < priority; }
  static std::size_t cost(std::span<const Victim<Pod>> victims) { return victims.size(); }
};

struct Profile {
  using Pod = toy::Pod;
  using Facets = List<Seats, Taken, Loners, Zone, Extra>;
  using Filters = List<Pinned, Room, Apart>;
  using Scores = List<Emptiest>;
  using Preemption = Fewest;
  static constexpr std::array kOptional{"Preemption"};
  using Ptr = std::shared_ptr<const Pod>;

  static void move(Editor<Facets>& edit, Slot node, const Ptr& before, const Ptr& after) {
    const int pods = (after ? 1 : 0) - (before ? 1 : 0);
    const int loners = (after && after->loner ? 1 : 0) - (before && before->loner ? 1 : 0);
    edit.set<Taken>(node, edit.get<Taken>(node) + pods, pods > 0 ? kGrew : kShrank);
    edit.set<Loners>(node, edit.get<Loners>(node) + loners);
  }
};

using Scores = std::vector<std::pair<std::string, int>>;

struct Model {
  struct Held {
    Pod pod;
    std::string node;        // Bound or assumed.
    std::string promised{};  // By a commit.
  };

  std::map<std::string, Node> nodes;
  std::map<std::string, Held> pods;
  std::map<std::string, int> extra;

  using Eviction = std::pair<std::string, std::vector<std::string>>;  // A node, and the victims.

  // The feasible nodes. A nominee only ever takes room here, so to fit with it is to fit without it.
  Scores scores(const Pod& pod) const {
    const int needed = 1 + (extra.contains(pod.kind) ? extra.at(pod.kind) : 0);
    Scores scores;
    for (const auto& [name, node] : nodes) {
      if (!pod.pin.empty() && pod.pin != name) continue;
      int free = node.seats, kept = 0;
      bool crowded = false;
      for (const auto& [id, held] : pods) {
        const std::string& nominated = held.promised.empty() ? held.pod.nominated : held.promised;
        const bool rival =
            held.node.empty() && nominated == name && id != pod.name && held.pod.priority >= pod.priority;
        const bool in_zone = rival || (nodes.contains(held.node) && nodes.at(held.node).zone == node.zone);
        free -= held.node == name ? 1 : 0;
        kept += rival ? 1 : 0;
        crowded |= pod.loner && held.pod.loner && in_zone;
      }
      if (free - kept >= needed && !crowded) scores.emplace_back(name, free);
    }
    const auto own = std::ranges::find(scores, pod.nominated, &Scores::value_type::first);
    return own == scores.end() ? scores : Scores{*own};
  }

  bool fits(Pod pod, const std::string& node) const {
    pod.nominated.clear();
    return std::ranges::count(scores(pod), node, &Scores::value_type::first) == 1;
  }

  Eviction eviction(const Pod& pod) const {
    Eviction best;
    for (const auto& [name, node] : nodes) {
      Model trial = *this;
      const auto is_lower = [&, on = name](const auto& entry) {
        return entry.second.node == on && entry.second.pod.priority < pod.priority;
      };
      std::erase_if(trial.pods, is_lower);
      if (!trial.fits(pod, name)) continue;
      std::vector<std::string> victims;
      for (const auto& entry : pods | std::views::filter(is_lower)) {
        trial.pods.insert(entry);
        if (trial.fits(pod, name)) continue;
        trial.pods.erase(entry.first);
        victims.push_back(entry.first);
      }
      if (best.second.empty() || victims.size() < best.second.size()) best = {name, victims};
    }
    return scores(pod).empty() ? best : Eviction();
  }
};

}  // namespace ecache::stress::toy
