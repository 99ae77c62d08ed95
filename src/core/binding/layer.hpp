// Edits one node in a layer over a snapshot. A port may copy the node and the objects that it edits.
#pragma once

#include <map>
#include <vector>

#include "core/binding/keys.hpp"
#include "core/tally.hpp"

namespace ecache::core {

// Every facet that a what-if can have read. An index only says where to look, and is not edited in a layer.
template <class... Fs>
Reads all_facets_of(List<Fs...> /*facets*/) {
  Reads reads{read_of<Present>(), read_of<Placed>(), read_of<Nominees>()};
  ((std::is_base_of_v<IndexFacet, Fs> ? void() : reads.push_back(read_of<Fs>())), ...);
  return reads;
}

template <class Profile>
const Reads& all_facets() {
  static const Reads kAll = all_facets_of(typename Profile::Facets{});
  return kAll;
}

template <class Profile>
Reads node_facets() {
  Reads reads;
  std::ranges::copy_if(all_facets<Profile>(), std::back_inserter(reads), &Read::per_node);
  return reads;
}

// The node's pods that the class may evict.
template <class Profile, class Pod = typename Profile::Pod>
std::vector<Victim<Pod>> evictable_on(Slot node, const Keys<Profile>& keys, const State& state) {
  const PodList& all = state.get<Placed>(node);
  std::vector<Victim<Pod>> found;
  found.reserve(all.size());
  for (const auto& placed : all) {
    const auto& pod = static_cast<const Pod&>(*placed);
    if (PreemptionOf<Profile>::may_evict(*keys.preemption, pod)) found.push_back({&pod});
  }
  return found;
}

// Whether tally filters judge the node, or only note if its counts have moved.
enum class Sums : std::uint8_t { kIgnored, kUsed };

// What a filter is asked about.
struct Question {
  State state;  // The layer.
  Slot node = 0;
  Reads* objects = nullptr;  // Those that were looked up.
  Sums sums = Sums::kUsed;
  bool moved_a_count = false;
  std::map<const Tally*, Summary> summaries{};  // Each is made when it is first needed.
};

template <class Profile>
class WhatIf : public Question {
  using Pod = typename Profile::Pod;

 public:
  WhatIf(const State& snapshot, const Keys<Profile>& keys, Reads* read_by_move = nullptr)
      : Question{State(snapshot, keys.filter_reads())}, snapshot_(snapshot), keys_(keys), read_by_move_(read_by_move) {}

  // Drops the edits so far, and turns to this node.
  void start(Slot its_node, Reads* its_objects, Sums its_sums = Sums::kUsed) {
    state.drop_edits();
    node = its_node;
    objects = its_objects;
    sums = its_sums;
    moved_a_count = false;
  }

  void add(const PodBase& pod) { move({}, borrowed(pod)); }
  void remove(const PodBase& pod) { move(borrowed(pod), {}); }

  std::vector<Victim<Pod>> evictable() const { return evictable_on(node, keys_, snapshot_); }

 private:
  // The snapshot keeps the pod alive, so this pointer need not count as an owner.
  static PodPtr<Profile> borrowed(const PodBase& pod) { return {PodPtr<Profile>(), static_cast<const Pod*>(&pod)}; }

  void move(const PodPtr<Profile>& before, const PodPtr<Profile>& after) {
    place<Profile>(edit_, node, before, after);
    for (const Read& object : objects_read_) {
      if (objects != nullptr) append_if_new(*objects, object);
      // A facet that a filter reads has that filter's wake hint already, which may be narrower.
      if (read_by_move_ != nullptr && !state.wants(object))
        append_if_new(*read_by_move_, Read{object.facet, false, kChanged, kAnyTopic});
    }
    objects_read_.clear();
  }

  const State& snapshot_;
  const Keys<Profile>& keys_;
  Reads* read_by_move_;
  Ids no_slots_;
  std::vector<Change> no_changes_;
  Reads objects_read_;
  Editor<typename Profile::Facets> edit_{state, no_slots_, no_changes_, &objects_read_};
};

}  // namespace ecache::core
