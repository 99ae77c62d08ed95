// The cluster at one revision, and the editor through which an event changes it.
#pragma once

#include <array>
#include <bit>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "core/facet.hpp"
#include "core/ids.hpp"

namespace ecache {

template <class Facets>
class State;
template <class Facets>
class Editor;

// Cheap to copy: see cow.hpp.
template <class... Fs>
class State<List<Fs...>> {
  static constexpr std::size_t kFacets = sizeof...(Fs) + 2;
  static_assert(kFacets <= 32, "a Mask has room for 32 facets");

 public:
  explicit State(std::size_t history) : journal_(history) {}

  template <class F>
  static constexpr Mask bits(Direction direction = kChanged) {
    constexpr std::array kIs{std::is_same_v<F, Present>, std::is_same_v<F, Name>, std::is_same_v<F, Fs>...};
    constexpr auto kIndex = std::ranges::find(kIs, true) - kIs.begin();
    static_assert(kIndex < kIs.size(), "the profile does not list this facet");
    return Mask{direction} << (2 * kIndex);
  }

  // What invalidates a result with these declared reads, and the part of it that could end a refusal.
  template <class... Rs>
  static constexpr Mask reads(List<Rs...> /*declared*/) {
    return (bits<FacetOf<Rs>>() | ... | 0);
  }
  template <class... Rs>
  static constexpr Mask helps(List<Rs...> /*declared*/) {
    return (bits<FacetOf<Rs>>(Declared<Rs>::kHelps) | ... | 0);
  }
  static constexpr Mask topical() { return ((Fs::kTopical ? bits<Fs>() : 0) | ... | 0); }

  template <class F>
  const Stored<F>& stored() const {
    return std::get<Stored<F>>(facets_);
  }
  template <class F>
  const typename F::Value& get(const typename F::Key& key) const {
    return stored<F>().data[key];
  }
  template <class V>
  V view(Slot node, Reads* log = nullptr) const {
    return V(*this, node, log);
  }

  bool changed_since(Revision since, Mask facets) const {
    if (since == kNever) return true;
    for (; facets != 0; facets &= facets - 1) {
      if (stamps_[std::countr_zero(facets) / 2] > since) return true;
    }
    return false;
  }

  const Journal& journal() const { return journal_; }
  Revision revision() const { return journal_.revision(); }
  bool present(Slot node) const { return get<Present>(node) != 0; }
  std::size_t nodes() const { return nodes_; }
  std::size_t slots() const { return slots_; }
  std::size_t blocks() const { return (slots_ + kBlock - 1) / kBlock; }

 private:
  friend Editor<List<Fs...>>;

  std::tuple<Stored<Present>, Stored<Name>, Stored<Fs>...> facets_{{bits<Present>()}, {bits<Name>()}, {bits<Fs>()}...};
  std::array<Revision, kFacets> stamps_{};  // When each facet last changed.
  Journal journal_;
  std::size_t nodes_ = 0, slots_ = 0;
};

// Lives for one event, under the writers' lock. Records what really changed, and nothing else (INV-DIFF).
template <class... Fs>
class Editor<List<Fs...>> {
  using Cluster = State<List<Fs...>>;

 public:
  Editor(Cluster& state, Ids& slots) : state_(state), slots_(slots), start_(state.revision()) {}
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;

  // A slot is reused once its node is absent and every facet of it is empty (PROMISE-BOUNDED).
  ~Editor() {
    for (const Slot node : named_) {
      if (state_.present(node) || !(blank<Fs>(node) && ...)) continue;
      set<Name>(node, {});
      slots_.release(node);
    }
  }

  // The slot of a node that need not be present: its pods may be known first, and may outlive it.
  Slot slot(const std::string& name) {
    const Slot node = slots_.acquire(name);
    set<Name>(node, name);
    if (node == state_.slots_) {  // Every table must grow, and every table follows Present, the first facet.
      ++state_.slots_;
      state_.stamps_[0] = state_.revision();
    }
    if (std::ranges::find(named_, node) == named_.end()) named_.push_back(node);
    return node;
  }

  void set_present(Slot node, bool present) {
    state_.nodes_ = state_.nodes_ - get<Present>(node) + (present ? 1 : 0);
    set<Present>(node, present ? 1 : 0, present ? kGrew : kShrank);
  }

  const Cluster& state() const { return state_; }

  template <class F>
  const typename F::Value& get(const typename F::Key& key) const {
    return state_.template get<F>(key);
  }

  template <class F>
  void set(const typename F::Key& key, const typename F::Value& value, Direction direction = kChanged) {
    static_assert(!(F::kPerNode && F::kTopical), "use update(), and name the topics");
    if (get<F>(key) == value) return;
    update<F>(key, [&](typename F::Value& stored) {
      stored = value;
      return direction;
    });
  }

  // `change` edits the value in place and returns which way it moved.
  template <class F>
  void update(const typename F::Key& key, const auto& change, std::span<const Topic> topics = {}) {
    Direction direction = kSame;
    std::get<Stored<F>>(state_.facets_).data.update(key, [&](typename F::Value& value) { direction = change(value); });
    if (direction == kSame) return;
    const Mask bits = Cluster::template bits<F>(direction);
    if constexpr (F::kPerNode) {
      if (topics.empty()) record({bits, kAnyTopic, key});
      for (const Topic topic : topics) record({bits, topic, key});
    } else {
      record({bits, topic_of(std::hash<typename F::Key>{}(key)), kNoNode});
    }
    state_.stamps_[std::countr_zero(bits) / 2] = state_.revision();
  }

 private:
  // What one event does to one node shares a record, as far as one topic can describe it.
  void record(const Change& change) {
    Journal& journal = state_.journal_;
    if (journal.revision() == start_ || journal.last().node != change.node ||
        (journal.last().topic != kAnyTopic && change.topic != kAnyTopic)) {
      journal.append(change);
    } else {
      journal.last().facets |= change.facets;
      journal.last().topic |= change.topic;
    }
  }

  template <class F>
  bool blank(Slot node) const {
    if constexpr (F::kPerNode) return get<F>(node) == kEmpty<typename F::Value>;
    return true;
  }

  Cluster& state_;
  Ids& slots_;
  Revision start_;
  std::vector<Slot> named_;
};

}  // namespace ecache
