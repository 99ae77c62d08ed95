// The writers' side: the present state and every pod, behind one lock. Any thread may call anything.
//
// Invariants:
// - A write takes effect whole, in one hold of the lock, and before its signal (ORD-PUBLISH).
// - A writer never touches the cache or the queue. It edits the state, and lists what changed
//   (PROMISE-WRITERS).
// - A pod counts on at most one node: the one that it names, or else the one that it is assumed on. Otherwise
//   it may be nominated to one.
#pragma once

#include <compare>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/commit.hpp"
#include "core/editor.hpp"
#include "core/threads/snapshot.hpp"

namespace ecache::core {

// A pending pod's place in the queue: less is sooner (QUEUE-ORDER).
struct Position {
  std::int64_t negated_priority;
  std::int64_t created;
  Tick arrived;
  std::uint32_t pod;  // The store's number for it.

  auto operator<=>(const Position&) const = default;
};

// What the queue is told of a pod. With none, it is no longer pending.
template <class Profile>
struct QueuedPod {
  Position position{};
  PodPtr<Profile> pod;
};

// What has happened since the queue last looked.
template <class Profile>
struct Backlog {
  std::vector<Change> changes;
  bool changes_lost = false;  // There were too many to keep (INV-BEHIND).
  bool by_event = false;      // Some of them came from an event, and not from a commit.
  // By number, each pod that began or ceased to be pending, or changed. It is here once, so these cannot pile up.
  std::map<std::uint32_t, QueuedPod<Profile>> pods;
};

template <class Profile, class Sync>
class Store {
 public:
  using Edit = Editor<typename Profile::Facets>;
  using Result = Outcome<typename Profile::Pod, ReservationOf<Profile>>;

  // All that the queue needs to come up to date.
  struct Update : Backlog<Profile> {
    Snapshot<Sync> state;
    std::uint64_t signals;
  };

  explicit Store(const Options& options) : history_(options.history) {
    if (history_ == 0) fatal("Options::history must be at least 1");
    data_.write().state->write().preempt = options.preempt;
  }

  Tick apply(const auto& event) {
    return write([&](Data& /*data*/, Edit& edit) { event(edit); });
  }

  // Adds or updates a pod (COMMIT-ASSUME). One with a new uid is a new pod. Otherwise:
  //   It names a node                  It counts there, wherever it was. This confirms an assumed pod.
  //   It names none, and is assumed    It stays where it is assumed.
  //   It names none, and is evicting   A commit has nominated it (PREEMPT-COMMIT). It stays out of the queue.
  //   It names none, and is neither    It is pending.
  Tick put(const PodPtr<Profile>& pod) {
    return write([&](Data& data, Edit& edit) {
      const std::uint32_t id = data.pod_ids.acquire(pod->name);
      Record& record = at_growing(data.pods, id);
      if (record.pod && *record.pod == *pod) return;
      if (record.pod && record.pod->uid != pod->uid) replace(data, edit, id, nullptr, "");
      if (!record.pod) record.arrived = edit.state().tick;
      const bool stays_assumed = pod->node.empty() && record.assumed();
      replace(data, edit, id, pod, stays_assumed ? record.node : pod->node,
              pod->node.empty() ? record.evicting_on : "");
    });
  }

  Tick remove(const std::string& name) {
    return write([&](Data& data, Edit& edit) { erase(data, edit, name); });
  }

  // A pod that a commit assumed or nominated is pending again, in its old place. Any other pod is left alone.
  Tick forget(const std::string& name, const std::string& uid) {
    return write([&](Data& data, Edit& edit) {
      const auto id = data.pod_ids.find(name);
      if (!id || data.pods[*id].pod->uid != uid) return;
      const Record& record = data.pods[*id];
      if (record.assumed() || !record.evicting_on.empty()) replace(data, edit, *id, record.pod, "");
    });
  }

  // Assumes the pod on the node, if it is still pending as it was (COMMIT-POD) and the choice is valid in the present
  // state. It sends no signal, since the worker that commits looks at the queue next.
  void commit(const auto& attempt, const Choice& choice, Result& result) {
    const Lock<Sync> lock(mutex);
    Data& data = data_.write();
    Record& record = data.pods[attempt.position.pod];
    const bool still_pending = record.pod == attempt.pod && record.pending();
    const std::optional<Slot> node = choice.slot ? choice.slot : data.slots.find(choice.node);
    const bool accepted = still_pending && node && choice_is_valid<Profile>(attempt, choice, *node, data.state->read());
    if (!accepted) return;

    State& state = Snapshot<Sync>::edit(data.state);
    data.backlog.changes.reserve(32);  // Enough for most pods, so that the list is allocated once.
    Edit edit(state, data.slots, data.backlog.changes);
    if (!choice.slot) result.decided = state.tick;  // The checks above were the whole decision.
    result.committed = ++state.tick;
    if (!choice.victims.empty()) list_losers(data, choice, state, result);
    if (!choice.victims.empty() && state.preempt == Preempt::kNominate) {
      result.nominated = choice.node;
      return replace(data, edit, attempt.position.pod, record.pod, "", choice.node);
    }
    for (const std::string& victim : choice.victims) erase(data, edit, victim);
    if constexpr (lists<Profile>("Reservation")) record.reservation = Profile::reserve(edit, *record.pod, *node);
    place<Profile>(edit, *node, {}, record.pod);
    count_nominee<Profile>(edit, record.pod, record.pod->nominated, -1);
    record.node = choice.node;
    data.backlog.pods[attempt.position.pod] = {};
    result.node = choice.node;
    result.reservation = record.reservation;
  }

  Snapshot<Sync> snapshot() {
    const Lock<Sync> lock(mutex);
    return {data_.read().state, mutex};
  }

  Update take_update() {
    const Lock<Sync> lock(mutex);
    return {std::exchange(data_.write().backlog, {}), {data_.read().state, mutex}, mutex.signals()};
  }

  Mutex<Sync> mutex;  // The writers' lock. It comes last in the lock order, and nothing scans the nodes under it.

 private:
  struct Record {
    PodPtr<Profile> pod;
    std::string node;         // Where it counts, if anywhere.
    std::string evicting_on;  // The node that a commit has nominated it to, while the caller evicts its victims.
    ReservationOf<Profile> reservation{};
    Tick arrived = 0;

    bool assumed() const { return !node.empty() && pod->node.empty(); }
    bool pending() const { return pod && node.empty() && evicting_on.empty(); }
  };

  struct Data {
    typename Snapshot<Sync>::Shared state = std::make_shared<typename Sync::template var<State>>();
    Ids slots, pod_ids;
    std::vector<Record> pods;
    Backlog<Profile> backlog;
  };

  Tick write(const auto& event) {
    const Lock<Sync> lock(mutex);
    Data& data = data_.write();
    State& state = Snapshot<Sync>::edit(data.state);
    const Revision before = state.revision;
    {
      Edit edit(state, data.slots, data.backlog.changes);
      event(data, edit);
    }
    if (state.revision != before) data.backlog.by_event = true;
    if (data.backlog.changes.size() > history_) data.backlog.changes_lost = true;
    if (data.backlog.changes_lost) data.backlog.changes.clear();
    if (state.revision != before || !data.backlog.pods.empty()) mutex.signal_one();
    return ++state.tick;
  }

  // The victims, and the node's nominees of lower priority, whose room the pod may be about to take (PREEMPT-COMMIT).
  static void list_losers(const Data& data, const Choice& choice, const State& state, Result& result) {
    const auto named = [&](const std::string& name) { return data.pods[*data.pod_ids.find(name)].pod; };
    std::ranges::transform(choice.victims, std::back_inserter(result.victims), named);
    for (const auto& nominee : state.get<Nominees>(*choice.slot)) {
      if (nominee->priority < result.pod->priority) result.outbid.push_back(named(nominee->name));
    }
  }

  static void erase(Data& data, Edit& edit, const std::string& name) {
    const auto id = data.pod_ids.find(name);
    if (!id) return;
    replace(data, edit, *id, nullptr, "");
    data.pod_ids.release(*id);
  }

  // Makes `pod` the record's pod, counted on `node` or else nominated to `evicting_on`. Any of them may be empty:
  // with no pod it is deleted, and with neither node it is pending. The queue, the nominees and the nodes then follow.
  static void replace(Data& data, Edit& edit, std::uint32_t id, PodPtr<Profile> pod, const std::string& node,
                      std::string evicting_on = "") {
    Record& record = data.pods[id];
    const PodPtr<Profile> none;
    if (pod && node.empty() && evicting_on.empty()) {
      data.backlog.pods[id] = {{-std::int64_t{pod->priority}, pod->created, record.arrived, id}, pod};
    } else if (record.pending()) {
      data.backlog.pods[id] = {};
    }
    const auto nominate = [&](const PodPtr<Profile>& who, const std::string& on, int sign) {
      if (who) count_nominee<Profile>(edit, who, on.empty() ? who->nominated : on, sign);
    };
    if (node.empty()) nominate(pod, evicting_on, +1);
    if (record.node.empty()) nominate(record.pod, record.evicting_on, -1);
    // On one node, the old pod becomes the new. Between two, it leaves the one and arrives on the other.
    const bool stays = record.node == node;
    if (!stays && !record.node.empty()) place<Profile>(edit, edit.slot(record.node), record.pod, none);
    if (!node.empty()) place<Profile>(edit, edit.slot(node), stays ? record.pod : none, pod);
    if constexpr (lists<Profile>("Reservation")) {
      if (node.empty()) Profile::release(edit, std::exchange(record.reservation, {}));
    }
    record.pod = std::move(pod);
    record.node = node;
    record.evicting_on = std::move(evicting_on);
  }

  const std::size_t history_;
  typename Sync::template var<Data> data_ ECACHE_GUARDED_BY(mutex);
};

}  // namespace ecache::core
