// How an event changes the state. An editor lives for one event, under the writers' lock.
//
// Invariant: it records what really changed, and nothing else. So a heartbeat that sets every facet of a node to the
// value that it had makes nothing stale and wakes nobody (INV-DIFF).
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/containers/ids.hpp"
#include "core/rule.hpp"
#include "core/state.hpp"

namespace ecache {

template <class Facets>
class Editor;

template <class... Facets>
class Editor<List<Facets...>> {
 public:
  // It appends to `changes` what it does, for the queue. In a layer it does not, and notes the `objects` that it reads.
  Editor(core::State& state, core::Ids& slots, std::vector<Change>& changes, Reads* objects = nullptr)
      : state_(state), slots_(slots), changes_(changes), objects_(objects) {}
  Editor(const Editor&) = delete;

  // A slot is freed once its node is absent and every facet of it is empty (PROMISE-BOUNDED).
  ~Editor() {
    for (const Slot node : named_) {
      const bool has_pods = !is_empty<core::Placed>(node) || !is_empty<core::Nominees>(node);
      if (state_.present(node) || has_pods || !(is_empty<Facets>(node) && ...)) continue;
      set<Name>(node, "");
      slots_.release(node);
    }
  }

  // The slot of a node that need not be present: its pods may be known first, and may outlive it.
  Slot slot(const std::string& name) {
    const Slot node = slots_.acquire(name);
    set<Name>(node, name);
    if (node == state_.slots) {
      // Every table must grow, and every table reads Present. This has no direction, and so wakes nobody.
      ++state_.slots;
      record({core::read_of<Present>(kSame), node});
    }
    core::append_if_new(named_, node);
    return node;
  }

  void set_present(Slot node, bool present) {
    if (present != state_.present(node)) state_.nodes += present ? 1 : -1;
    set<Present>(node, present ? 1 : 0, present ? kGrew : kShrank);
  }

  const core::State& state() const { return state_; }

  // False in a what-if whose filters do not read the facet. move() may then save the work of editing it.
  template <class F>
  bool wants() const {
    return state_.wants(core::read_of<F>());
  }

  template <class F>
  decltype(auto) get(const typename F::Key& key) const {
    if (!F::kPerNode && objects_ != nullptr) objects_->push_back(change_of<F>(key, kChanged));
    return state_.get<F>(key);
  }

  template <class F>
  void set(const typename F::Key& key, const typename F::Value& value, Direction direction = kChanged) {
    static_assert(!F::kTopical, "a topical facet is changed with update(), which names the topics");
    if (get<F>(key) == value) return;
    if (direction == kSame) core::fatal("set() is given kSame with a value that differs, so no rule would see it");
    update<F>(key, [&](typename F::Value& stored) {
      stored = value;
      return direction;
    });
  }

  // `change` edits the value in place, and returns which way it moved.
  template <class F>
  void update(const typename F::Key& key, const auto& change, std::span<const Topic> topics = {}) {
    static_assert(core::kIsOneOf<F, Present, Name, core::Placed, core::Nominees, core::NomineePriorities, Facets...>,
                  "the profile's Facets do not list this facet");
    if (std::is_base_of_v<IndexFacet, F> && state_.is_layer()) return;
    Direction direction = kSame;
    state_.values_to_edit<F>(key).update(key, [&](typename F::Value& value) { direction = change(value); });
    if (direction == kSame || state_.is_layer()) return;
    if (!F::kTopical) return record(change_of<F>(key, direction));
    if (topics.empty()) core::fatal("update() of a topical facet names no topics, so no rule would see it");
    for (const Topic topic : topics) record(change_of<F>(key, direction, topic));
  }

 private:
  template <class F>
  static Change change_of(const typename F::Key& key, Direction direction, [[maybe_unused]] Topic topic = kAnyTopic) {
    if constexpr (F::kPerNode) return {core::read_of<F>(direction, topic), key};
    return {core::read_of<F>(direction, topic_of(std::hash<typename F::Key>{}(key))), 0};
  }

  void record(const Change& change) {
    state_.record(change);
    changes_.push_back(change);
  }

  template <class F>
  bool is_empty(Slot node) const {
    if constexpr (F::kPerNode) return get<F>(node) == kEmpty<typename F::Value>;
    return true;
  }

  core::State& state_;
  core::Ids& slots_;
  std::vector<Change>& changes_;
  Reads* objects_;
  std::vector<Slot> named_;
};

}  // namespace ecache
