// The four equivalence caches of Kubernetes in 2018: three nested hash maps, by node, predicate and class.
// They outgrow a core's own cache, so their times depend on who else is using the shared one.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <type_traits>

#include "stress/bench/baseline.hpp"

namespace ecache::bench {

struct Policy {
  bool outer_lock, node_locks, generations;
};
inline constexpr Policy kOneLock{true, false, false};    // Release 1.11.
inline constexpr Policy kNodeLocks{true, true, false};   // kubernetes/kubernetes pull 65714.
inline constexpr Policy kFreeOuter{false, true, false};  // 66862: a sync.Map. Ours never changes once it is filled.
inline constexpr Policy kGenerations{true, true, true};  // 67308, with the predicates in an array.

// An event handler deleted a predicate's entries on a node, for all classes at once.
struct Deletion {
  std::string node;
  PredicateId predicate;
};
using Deletions = std::vector<std::vector<Deletion>>;  // To make before each pod.

// An untimed rehearsal, which finds each entry that would be read when stale. The caches delete those and no others,
// and pay nothing to learn which they are: no correct table of handlers could be narrower or cheaper.
class Rehearsal final : public Filter {
 public:
  void begin(const Question& /*question*/) override { deletions.emplace_back(); }

  Reasons refuses(const Question& question, Slot node, const std::string& name) override {
    return first_refusal(question, [&](const Predicate& predicate) {
      std::vector<Reasons>& last = last_[{question.equivalence_class, predicate.index}];
      if (last.size() <= node) last.resize(node + 1, kUnasked);
      const Reasons now = predicate.evaluate(node), before = std::exchange(last[node], now);
      if (before != kUnasked && before != now) deletions.back().push_back({name, {predicate.name, predicate.index}});
      return now;
    });
  }

  Deletions deletions;

 private:
  static constexpr Reasons kUnasked = ~Reasons{0};
  boost::unordered_flat_map<std::pair<std::size_t, std::size_t>, std::vector<Reasons>> last_;
};

template <Policy Is>
class Cache2018 final : public Filter {
 public:
  explicit Cache2018(const Deletions& deletions) : deletions_(deletions) {}

  void add_node(const std::string& name, std::size_t predicates) override {
    Node& node = *(nodes_[name] = std::make_unique<Node>());
    if constexpr (Is.generations) {
      node.predicates.resize(predicates);
      node.generations = node.copied = std::vector<std::uint64_t>(predicates);
    }
  }

  void begin(const Question& question) override {
    for (const auto& [name, predicate] : deletions_.at(question.pod)) {
      with<std::unique_lock>(find(name), name, [&](Node& node) {
        entries(node, predicate).clear();
        if constexpr (Is.generations) ++node.generations[predicate.index];
      });
    }
    if constexpr (Is.generations) {
      const std::shared_lock outer(mutex_);
      for (const auto& [name, node] : nodes_) {
        const std::unique_lock lock(node->mutex);
        node->copied = node->generations;
      }
    }
  }

  Reasons refuses(const Question& question, Slot slot, const std::string& name) override {
    Node* const found = find(name);
    return first_refusal(question, [&](const Predicate& predicate) {
      std::optional<Reasons> reasons;
      with<std::shared_lock>(found, name,
                             [&](Node& node) { reasons = look_up(node, predicate, question.equivalence_class); });
      if (reasons) return *reasons;
      reasons = predicate.evaluate(slot);
      with<std::unique_lock>(found, name, [&](Node& node) {
        if (Is.generations && node.copied[predicate.index] != node.generations[predicate.index]) return;
        entries(node, predicate).emplace(question.equivalence_class, *reasons);
      });
      return *reasons;
    });
  }

 private:
  struct Mutex : std::shared_mutex {
    void lock() {
      ++locks_taken;
      shared_mutex::lock();
    }
    void lock_shared() {
      ++locks_taken;
      shared_mutex::lock_shared();
    }
  };
  using ByClass = boost::unordered_flat_map<std::size_t, Reasons>;
  template <class Name, class Value>
  using ByName = boost::unordered_flat_map<Name, Value, std::hash<Name>>;

  struct Node {
    Mutex mutex;
    std::conditional_t<Is.generations, std::vector<ByClass>, ByName<std::string_view, ByClass>> predicates;
    std::vector<std::uint64_t> generations, copied;
  };

  // A node that has its own lock is found once, for all its predicates.
  Node* find(const std::string& name) {
    if (!Is.node_locks) return nullptr;
    std::shared_lock lock(mutex_, std::defer_lock);
    if (Is.outer_lock) lock.lock();
    return nodes_.at(name).get();
  }

  template <template <class> class Lock>
  void with(Node* found, const std::string& name, const auto& use) {
    const Lock<Mutex> lock(Is.node_locks ? found->mutex : mutex_);
    use(Is.node_locks ? *found : *nodes_.at(name));
  }

  static ByClass& entries(Node& node, const PredicateId& predicate) {
    if constexpr (Is.generations) {
      return node.predicates[predicate.index];
    } else {
      return node.predicates[predicate.name];
    }
  }

  static std::optional<Reasons> look_up(const Node& node, const PredicateId& predicate, std::size_t equivalence_class) {
    const auto in = [&](const ByClass& classes) {
      const auto entry = classes.find(equivalence_class);
      return entry == classes.end() ? std::nullopt : std::optional(entry->second);
    };
    if constexpr (Is.generations) {
      return in(node.predicates[predicate.index]);
    } else {
      const auto classes = node.predicates.find(predicate.name);
      return classes == node.predicates.end() ? std::nullopt : in(classes->second);
    }
  }

  const Deletions& deletions_;
  Mutex mutex_;
  ByName<std::string, std::unique_ptr<Node>> nodes_;
};

}  // namespace ecache::bench
