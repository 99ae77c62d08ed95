// The seats example, grown until it uses every name that the manual of version 0.1.0 showed. Such a profile needs only
// its lines with kOptional to go on working, so change nothing here to suit the core.
#pragma once

#include <algorithm>
#include <map>
#include <set>

#include "spec/examples/seats/seats.hpp"

namespace site {
using namespace seats;

enum class Mixing : std::uint8_t { kAny, kApart, kTogether, kSpread };

struct Task : Job {
  std::string team{};
  Mixing mixing = Mixing::kAny;
  bool scratch = false;  // It needs one of a host's two disks.
  bool operator==(const Task&) const = default;
};

struct Rack : NodeFacet<std::string> {};
struct Spare : NodeFacet<bool> {};
struct Disks : NodeFacet<std::set<int>> {};                     // Those that are reserved.
struct Teams : NodeFacet<std::map<std::string, int>, true> {};  // How many tasks. Its topics are the teams.
struct Closed : ClusterFacet<std::string, std::string> {};      // By rack or host: the team that it is closed to.

inline Topic topic(const std::string& team) { return topic_of(std::hash<std::string>{}(team)); }
inline int tasks_of(const std::string& team, const Teams::Value& teams) {
  return teams.contains(team) ? teams.at(team) : 0;
}

// A key that is a range, made from a cluster facet.
struct Open {
  static constexpr auto kName = "Open";
  static constexpr std::array kReasons{"closed"};
  using Key = std::set<std::string>;
  static std::optional<Key> key(const Task& task, View<Closed> site) {
    Key closed;
    site.for_each<Closed>([&](const std::string& place, const std::string& team) {
      if (team == task.team) closed.insert(place);
    });
    return closed.empty() ? std::nullopt : std::optional(closed);
  }
  static bool refuses(const Key& closed, View<Rack, Name> host) {
    return closed.contains(host.get<Rack>()) || closed.contains(host.get<Name>());
  }
};

struct Scratch {
  static constexpr auto kName = "Scratch";
  static constexpr std::array kReasons{"no disk is free", "too small for a disk"};
  static constexpr bool kJoinsPrevious = true;
  static constexpr std::array kOptional{"kJoinsPrevious"};
  using Key = NoKey;
  static std::optional<Key> key(const Task& task) { return task.scratch ? std::optional(Key{}) : std::nullopt; }
  static unsigned refuses(Key /*none*/, View<Shrank<Disks>, Grew<Cores>> host) {
    return (host.get<Disks>().size() >= 2 ? 1U : 0U) | (host.get<Cores>() < 3 ? 2U : 0U);
  }
};

struct Company {
  static constexpr auto kName = "Company";
  static constexpr std::array kOptional{"topics", "Narrow", "narrows"};
  struct Key {
    std::string team;
    bool apart;
    bool operator==(const Key&) const = default;
    friend std::size_t hash_value(const Key& key) { return topic(key.team); }
  };
  using Narrow = List<Shrank<Teams>>;
  static bool narrows(const Key& key) { return key.apart; }
  static std::vector<Topic> topics(const Key& key) { return {topic(key.team)}; }
  static std::optional<Key> key(const Task& task) {
    if (task.mixing != Mixing::kApart && task.mixing != Mixing::kTogether) return std::nullopt;
    return Key{task.team, task.mixing == Mixing::kApart};
  }
  static bool refuses(const Key& key, View<Teams> host) {
    return (tasks_of(key.team, host.get<Teams>()) > 0) == key.apart;
  }
  static std::string reason(const Key& key, int /*bit*/) { return (key.apart ? "has " : "lacks ") + key.team; }
};

struct Coolest {
  static constexpr auto kName = "Coolest";
  static constexpr int kWeight = 2;
  static constexpr std::array kOptional{"normalise"};
  using Key = NoKey;
  static std::optional<Key> key(const Task& /*task*/) { return Key{}; }
  static int score(Key /*none*/, View<Busy> host) { return -host.get<Busy>(); }
  static int normalise(int raw, Range range) { return 10 * (raw - range.low) / std::max(range.high - range.low, 1); }
};

struct ByRack {
  using Key = NoKey;
  static Domain domain(Key /*none*/, View<Rack> host) { return {host.get<Rack>(), !host.get<Rack>().empty()}; }
};

struct BusyCores {
  using Topology = ByRack;
  using Key = NoKey;
  static int count(Key /*none*/, View<Busy> host) { return host.get<Busy>(); }
};

// The manual's own tally rule.
struct Power {
  static constexpr auto kName = "Power";
  static constexpr std::array kReasons{"the rack is too busy"};
  using Tally = BusyCores;
  using Narrow = List<Shrank<Busy>>;
  static constexpr std::array kOptional{"Narrow"};
  struct Term {
    NoKey tally, topology;
    int limit;
    bool operator==(const Term&) const = default;
    friend std::size_t hash_value(const Term& term) { return term.limit; }
  };
  using Key = std::vector<Term>;
  static Key key(const Job& job) { return {{{}, {}, 2 * job.cores}}; }
  static int figure(const Term& term, const auto& /*totals*/) { return term.limit; }
  static bool refuses(int limit, Place<int> host) { return host.labelled && host.sum > limit; }
};

// It has topics and no Index, counts in 64 bits, and leaves out spare hosts.
struct TeamTasks {
  using Topology = ByRack;
  using Key = std::string;
  static constexpr std::array kOptional{"topics"};
  static std::vector<Topic> topics(const Key& team) { return {topic(team)}; }
  static std::int64_t count(const Key& team, View<Teams, Spare, Present> host) {
    if (host.get<Spare>() || host.get<Present>() == 0) return kNotCounted;
    return tasks_of(team, host.get<Teams>());
  }
};

struct TeamTerm {
  std::string tally;
  NoKey topology;
  bool operator==(const TeamTerm&) const = default;
  friend std::size_t hash_value(const TeamTerm& term) { return topic(term.tally); }
};

// Only the racks with the fewest of the team's tasks.
struct Spread {
  static constexpr auto kName = "Spread";
  using Tally = TeamTasks;
  using Key = std::vector<TeamTerm>;
  struct Figure {  // It has no ==.
    bool anywhere;
    std::int64_t least;
  };
  static Key key(const Task& task) {
    if (task.mixing != Mixing::kSpread) return {};
    return {{task.team, {}}};
  }
  static Figure figure(const TeamTerm& /*term*/, const auto& totals) {
    return {totals.all_terms_empty() || totals.domains() < 2 || totals.nodes() < 2, totals.least()};
  }
  static std::uint8_t refuses(Figure figure, Place<std::int64_t> host) {
    if (!host.labelled) return 1;
    return figure.anywhere || host.sum <= figure.least ? 0 : 2;
  }
  static std::string reason(const Key& terms, int bit) { return bit == 0 ? "no rack" : "full of " + terms[0].tally; }
};

struct Thinnest {
  static constexpr auto kName = "Thinnest";
  static constexpr int kWeight = 3;
  static constexpr std::array kOptional{"normalise"};
  using Tally = TeamTasks;
  using Key = std::vector<TeamTerm>;
  static Key key(const Task& task) { return {{task.team, {}}}; }
  static int figure(const TeamTerm& /*term*/, const auto& totals) { return totals.feasible_domains(); }
  static double score(int racks, Place<std::int64_t> host) {
    return host.labelled && host.counted ? static_cast<double>(racks * host.sum) : kUnranked;
  }
  static int raw(const Key& /*terms*/, double sum) { return static_cast<int>(sum); }
  static int normalise(int raw, Range range) { return 1 + range.high - raw; }
};

struct Site {
  using Pod = Task;
  using Facets = List<Cores, Busy, Seats, Taken, Rack, Spare, Disks, Teams, Closed>;
  using Filters = List<Licence, Open, Room, Scratch, Company, Power, Spread>;
  using Scores = List<Idlest, Coolest, Thinnest>;
  using Edit = Editor<Facets>;

  static void move(Edit& edit, Slot host, const std::shared_ptr<const Task>& before,
                   const std::shared_ptr<const Task>& after) {
    if (before) count(edit, host, *before, -1, kShrank);
    if (after) count(edit, host, *after, +1, kGrew);
  }

  struct Reservation {
    std::string host;  // Empty, for no disk.
    int disk = 0;
  };
  static constexpr std::array kOptional{"Reservation"};

  static Reservation reserve(Edit& edit, const Task& task, Slot host) {
    if (!task.scratch) return {};
    const int disk = edit.get<Disks>(host).contains(0) ? 1 : 0;
    edit.update<Disks>(host, [&](std::set<int>& disks) { return disks.insert(disk).second ? kGrew : kSame; });
    return {edit.get<Name>(host), disk};
  }

  static void release(Edit& edit, const Reservation& held) {
    if (held.host.empty()) return;
    const auto free_disk = [&](std::set<int>& disks) { return disks.erase(held.disk) > 0 ? kShrank : kSame; };
    edit.update<Disks>(edit.slot(held.host), free_disk);
  }

 private:
  static void count(Edit& edit, Slot host, const Task& task, int sign, Direction way) {
    edit.set<Busy>(host, edit.get<Busy>(host) + sign * task.cores, way);
    edit.set<Taken>(task.product, edit.get<Taken>(task.product) + sign, way);
    const auto count_in_team = [&](Teams::Value& teams) {
      teams[task.team] += sign;
      if (teams[task.team] == 0) teams.erase(task.team);
      return way;
    };
    edit.update<Teams>(host, count_in_team, std::vector{topic(task.team)});
  }
};

// The events. A host with no cores is gone.
struct Host {
  std::string name;
  int cores = 0;
  std::string rack{};
  bool spare = false;

  void operator()(Site::Edit& edit) const {
    const Slot host = edit.slot(name);
    edit.set_present(host, cores > 0);
    edit.set<Cores>(host, cores, kChanged);
    edit.set<Rack>(host, cores > 0 ? rack : "");
    edit.set<Spare>(host, cores > 0 && spare);
  }
};

inline auto licence(const std::string& product, int seats) {
  return [=](Site::Edit& edit) { edit.set<Seats>(product, seats); };
}
inline auto closure(const std::string& place, const std::string& team) {
  return [=](Site::Edit& edit) { edit.set<Closed>(place, team); };
}

}  // namespace site
