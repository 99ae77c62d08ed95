// The smallest rule set that reaches every kind of table, its generators, and a model of it that recomputes everything.
#pragma once

#include <rapidcheck.h>

#include <array>
#include <atomic>
#include <map>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "kit/parts/ledger.hpp"
#include "kit/parts/profile.hpp"
#include "proptests/core/pick.hpp"

namespace ecache::stress::toy {

// Hidden state, which a test may plant in the rules to show that a check finds it.
enum class Planted : std::uint8_t { kNothing, kStaleScore, kRacyCounter };
inline Planted planted = Planted::kNothing;
inline std::atomic<int> last_seats;  // Of the node that was last written.
inline int keys_made = 0;

struct Pod : PodBase {
  std::string kind{};
  bool loner = false;  // Keeps out of any zone that holds another loner.
  std::string pin{};   // The only node that it may go to, if any.

  bool operator==(const Pod&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Pod& pod) {
    return out << "uid '" << pod.uid << "', priority " << pod.priority << ", kind '" << pod.kind << "', pin '"
               << pod.pin << (pod.loner ? "', a loner" : "'");
  }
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

  static std::optional<Key> key(const Pod& /*pod*/) {
    if (planted == Planted::kRacyCounter) ++keys_made;
    return Key{};
  }
  static int score(const Key& /*none*/, View<Seats, Taken> node) {
    const int hidden = planted == Planted::kStaleScore ? last_seats.load() : 0;
    return node.get<Seats>() - node.get<Taken>() + hidden;
  }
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

struct Event {
  enum class Kind : std::uint8_t {
    kNode,    // Adds or changes one.
    kDelete,  // Deletes a node.
    kHide,    // Makes a node absent, and changes nothing else of it.
    kExtra,   // Sets Extra, for a kind of pod.
  };

  Kind kind;
  std::string name;
  int seats = 0;
  std::string zone{};

  void operator()(Editor<Profile::Facets>& edit) const {
    if (kind == Kind::kExtra) return edit.set<Extra>(name, seats);
    const Slot node = edit.slot(name);
    edit.set_present(node, kind == Kind::kNode);
    if (kind == Kind::kHide) return;
    edit.set<Seats>(node, seats);
    edit.set<Zone>(node, zone);
    if (planted == Planted::kStaleScore) last_seats = seats;
  }

  friend std::ostream& operator<<(std::ostream& out, const Event& event) {
    const char* what = std::array{"node", "delete", "hide", "extra"}[static_cast<int>(event.kind)];
    return out << what << ' ' << event.name << ", " << event.seats << " seats, zone '" << event.zone << "'";
  }
};

inline std::string any_node() { return checks::one_of({"a", "b", "c"}); }

inline Event any_event() {
  using enum Event::Kind;
  const Event::Kind kind = checks::one_of({kNode, kNode, kNode, kNode, kNode, kDelete, kHide, kExtra, kExtra});
  if (kind == kExtra) return {kind, "big", checks::pick(3)};
  if (kind != kNode) return {kind, any_node()};
  return {kind, any_node(), checks::pick(4), checks::one_of({"east", "west"})};
}

inline Pod any_pod() {
  using checks::one_of, checks::pick;
  const PodBase base{.name = "p" + std::to_string(pick(8)),
                     .uid = one_of({"", "", "", "2"}),
                     .node = pick(5) == 4 ? any_node() : "",
                     .priority = pick(3),
                     .nominated = pick(4) == 3 ? any_node() : ""};
  return {base, one_of({"", "big"}), pick(3) == 2, pick(5) == 4 ? any_node() : ""};
}

class Model final : public kit::Ledger<Pod> {
 public:
  using Ledger::Ledger;

  kit::Answer verdict(const PodBase& asked) override {
    const auto& pod = static_cast<const Pod&>(asked);
    kit::Answer answer;
    for (const auto& [name, node] : nodes_) {
      if (passes(pod, name, {})) answer.scores.emplace_back(name, node.seats - std::ssize(pods_on(name)));
    }
    const auto own =
        std::ranges::find_if(answer.scores, [&](const auto& score) { return score.first == pod.nominated; });
    if (own != answer.scores.end()) answer.scores = {*own};
    if (!answer.scores.empty()) return answer;

    answer.message = "refused";
    if (preempt == Preempt::kNever) return answer;
    for (const auto& [name, node] : nodes_) {
      const kit::Names victims = victims_on(name, pod);
      if (victims.empty() || (!answer.victims.empty() && answer.victims.size() <= victims.size())) continue;
      answer.nominated = name;
      answer.victims = victims;
    }
    return answer;
  }

  std::string message(const PodBase& /*pod*/, const Refusal& /*refusal*/) override { return "refused"; }

  kit::Names nodes() override {
    kit::Names names;
    for (const auto& [name, node] : nodes_) names.insert(name);
    return names;
  }

 private:
  void apply(const kit::Item& item) override {
    const auto& event = std::any_cast<const Event&>(*item.event);
    if (event.kind == Event::Kind::kExtra) {
      extra_[event.name] = event.seats;
    } else if (event.kind == Event::Kind::kNode) {
      nodes_.insert_or_assign(event.name, event);
    } else {
      nodes_.erase(event.name);
    }
  }

  bool fits(const Pod& pod, const std::string& node, const kit::Names& victims) override {
    return std::ranges::includes(lower_on(node, pod), victims) && passes(pod, node, victims);
  }

  kit::Names pods_on(const std::string& node) const {
    kit::Names names;
    for (const auto& [name, held] : pods) {
      if (held.node == node) names.insert(name);
    }
    return names;
  }

  kit::Names lower_on(const std::string& node, const Pod& pod) const {
    kit::Names names = pods_on(node);
    std::erase_if(names, [&](const std::string& name) { return pods.at(name).pod->priority >= pod.priority; });
    return names;
  }

  // A nominee only ever takes room here, so to fit with it is to fit without it.
  bool passes(const Pod& pod, const std::string& node, const kit::Names& gone) const {
    if (!nodes_.contains(node) || (!pod.pin.empty() && pod.pin != node)) return false;
    int free = nodes_.at(node).seats;
    for (const auto& [name, held] : pods) {
      if (gone.contains(name)) continue;
      const bool itself = name == pod.name && !pod.nominated.empty();
      const bool rival = held.nominated() == node && !itself && held.pod->priority >= pod.priority;
      const bool in_zone = nodes_.contains(held.node) && nodes_.at(held.node).zone == nodes_.at(node).zone;
      if (pod.loner && held.pod->loner && (rival || in_zone)) return false;
      if (rival || held.node == node) --free;
    }
    return free >= 1 + (extra_.contains(pod.kind) ? extra_.at(pod.kind) : 0);
  }

  // All the lower pods go, and then each that can comes back.
  kit::Names victims_on(const std::string& node, const Pod& pod) const {
    const kit::Names lower = lower_on(node, pod);
    if (!passes(pod, node, lower)) return {};
    kit::Names victims = lower;
    for (const std::string& name : lower) {
      victims.erase(name);
      if (!passes(pod, node, victims)) victims.insert(name);
    }
    return victims;
  }

  std::map<std::string, Event> nodes_;  // The last event of each.
  std::map<std::string, int> extra_;
};

// As a user's profile is checked: by the kit's own judge.
template <class Sync>
kit::Subject referenced() {
  return kit::subject_of<Profile, Sync>(rc::gen::exec(any_event), rc::gen::exec(any_pod));
}

// By the model, which shares no code with the core.
template <class Sync>
kit::Subject modelled() {
  kit::Subject subject = referenced<Sync>();
  subject.judge = [](const Options& options) { return std::make_unique<Model>(options); };
  return subject;
}

// Plants hidden state for as long as it lives.
class Planting {
 public:
  explicit Planting(Planted what) { planted = what; }
  ~Planting() { planted = Planted::kNothing; }
  Planting(const Planting&) = delete;
};

}  // namespace ecache::stress::toy
