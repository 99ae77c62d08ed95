// The writers' side: the present state and every pod, behind one lock. Any thread may call anything.
//
// A writer never touches the cache or the queue. It edits the state, notes which waiting pods changed, and signals
// (PROMISE-WRITERS). Its lock is the last in the lock order, and nothing that holds it scans the nodes.
#pragma once

#include <compare>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "core/ids.hpp"
#include "core/rule.hpp"

namespace ecache {

// A waiting pod's place in the queue: less is sooner (QUEUE-ORDER).
struct Turn {
  std::int64_t deference;  // Its priority, negated.
  std::int64_t created;
  Tick arrived;
  std::uint32_t pod;  // The store's number for it.

  auto operator<=>(const Turn&) const = default;
};

// A pod that now waits, or with none, the number of one that no longer does.
template <class Profile>
struct Arrival {
  Turn turn{};
  PodPtr<Profile> pod;
};

// What a pod takes besides its node, for a profile whose pods take anything.
template <class Profile>
struct ReservationOf {
  using Type = std::monostate;
};
template <class Profile>
  requires requires { typename Profile::Reservation; }
struct ReservationOf<Profile> {
  using Type = typename Profile::Reservation;
};

template <class Profile, class Sync>
class Store {
  using State = StateOf<Profile>;
  using Root = std::shared_ptr<typename Sync::template var<State>>;
  using Lock = std::unique_lock<typename Sync::mutex>;

 public:
  using Edit = Editor<typename Profile::Facets>;
  using Reservation = typename ReservationOf<Profile>::Type;

  // One state, which stays as it is however long it is held and whatever writers do meanwhile.
  class Snapshot {
   public:
    Snapshot(Snapshot&&) noexcept = default;
    Snapshot& operator=(Snapshot&&) = delete;
    ~Snapshot() {
      if (!root_) return;
      // The lock orders our reads before the edit that a writer makes in place once it is the only owner (ORD-PIN).
      const Lock lock(store_->mutex_);
      root_.reset();
    }

    const State& operator*() const { return root_->read(); }
    const State* operator->() const { return &**this; }
    Tick tick() const { return tick_; }

   private:
    friend Store;
    explicit Snapshot(Store& store) : store_(&store), root_(store.data_.read().root), tick_(store.data_.read().tick) {}

    Store* store_;
    Root root_;
    Tick tick_;
  };

  struct News {
    Snapshot state;
    std::uint64_t signals;
    Revision last_event;  // Later changes all came from commits.
  };

  struct Commit {
    Tick tick;
    Reservation reservation;
  };

  explicit Store(std::size_t history) {
    data_.write().root = std::make_shared<typename Root::element_type>(State(history));
  }

  Tick apply(const auto& event) {
    return write([&](Data& /*data*/, Edit& edit) { event(edit); });
  }

  // Adds or updates a pod. Naming a node confirms an assumed pod; naming none leaves it assumed (COMMIT-ASSUME).
  Tick put(PodPtr<Profile> pod) {
    return write([&](Data& data, Edit& edit) {
      const std::uint32_t id = data.pod_ids.acquire(pod->name);
      data.pods.resize(data.pod_ids.limit());
      Record& record = data.pods[id];
      if (record.pod && *record.pod == *pod) return;
      if (record.pod && record.pod->uid != pod->uid) move(data, edit, id, nullptr, {});
      if (!record.pod) record.arrived = data.tick;
      const std::string node = pod->node.empty() && record.assumed() ? record.node : pod->node;
      move(data, edit, id, std::move(pod), node);
    });
  }

  Tick remove(const std::string& name) {
    return write([&](Data& data, Edit& edit) {
      const auto id = data.pod_ids.find(name);
      if (!id) return;
      move(data, edit, *id, nullptr, {});
      data.pod_ids.release(*id);
    });
  }

  // An assumed pod waits again, in its old place. Any other pod is left alone.
  Tick forget(const std::string& name, const std::string& uid) {
    return write([&](Data& data, Edit& edit) {
      const auto id = data.pod_ids.find(name);
      if (id && data.pods[*id].assumed() && data.pods[*id].pod->uid == uid)
        move(data, edit, *id, data.pods[*id].pod, {});
    });
  }

  // Assumes the pod on the node that was chosen in `then`, if it still waits unchanged (COMMIT-POD) and `valid`
  // accepts the present state. Sends no signal: the worker that commits looks at the news next.
  std::optional<Commit> commit(const Arrival<Profile>& waiting, Slot node, Snapshot then, const auto& valid) {
    const Lock lock(mutex_);
    Data& data = data_.write();
    Record& record = data.pods[waiting.turn.pod];
    const bool accepted = record.pod == waiting.pod && record.node.empty() && valid(*then, data.root->read());
    then.root_.reset();  // Often the last other owner, and then the edit below copies nothing.
    if (!accepted) return std::nullopt;
    Edit edit(own(data), data.slots);
    if constexpr (kReserves) record.reservation = Profile::reserve(edit, *record.pod, node);
    record.node = edit.template get<Name>(node);
    Profile::move(edit, node, nullptr, record.pod);
    announce(data, waiting.turn.pod);
    return Commit{++data.tick, record.reservation};
  }

  Snapshot snapshot() {
    const Lock lock(mutex_);
    return Snapshot(*this);
  }

  // The state, and in `arrivals` each pod that began or ceased to wait, or changed, since the last call.
  News news(std::vector<Arrival<Profile>>& arrivals) {
    const Lock lock(mutex_);
    Data& data = data_.write();
    for (const std::uint32_t id : data.announced) {
      Record& record = data.pods[id];
      record.announced = false;
      const bool waits = record.pod && record.node.empty();
      const PodBase& pod = waits ? *record.pod : kEmpty<PodBase>;
      arrivals.push_back(
          {{-std::int64_t{pod.priority}, pod.created, record.arrived, id}, waits ? record.pod : nullptr});
    }
    data.announced.clear();
    return {Snapshot(*this), data.signals, data.last_event};
  }

  // Returns once there has been a signal after the news that showed `signals`. Both sides hold the lock, so none can
  // fall between the test and the sleep (ORD-SLEEP).
  void sleep(std::uint64_t signals) {
    Lock lock(mutex_);
    while (data_.read().signals == signals) signalled_.wait(lock);
  }

  void signal() {
    const Lock lock(mutex_);
    ++data_.write().signals;
    signalled_.notify_all();
  }

 private:
  static constexpr bool kReserves = requires { typename Profile::Reservation; };

  struct Record {
    PodPtr<Profile> pod;
    std::string node;  // Where it counts, if anywhere.
    Reservation reservation{};
    Tick arrived = 0;
    bool announced = false;

    bool assumed() const { return !node.empty() && pod->node.empty(); }
  };

  struct Data {
    Root root;
    Ids slots, pod_ids;
    std::vector<Record> pods;
    std::vector<std::uint32_t> announced;
    Tick tick = 0;
    std::uint64_t signals = 0;
    Revision last_event = 0;
  };

  // The state to edit: a copy, if a reader holds the present one.
  static State& own(Data& data) {
    if (data.root.use_count() > 1) data.root = std::make_shared<typename Root::element_type>(data.root->read());
    return data.root->write();
  }

  // The lock publishes the whole event at once, and before its signal (ORD-PUBLISH).
  Tick write(const auto& event) {
    const Lock lock(mutex_);
    Data& data = data_.write();
    State& state = own(data);
    const Revision before = state.revision();
    {
      Edit edit(state, data.slots);
      event(data, edit);
    }
    if (state.revision() != before) data.last_event = state.revision();
    if (state.revision() != before || !data.announced.empty()) {
      ++data.signals;
      signalled_.notify_one();
    }
    return ++data.tick;
  }

  // Makes `pod` the record's pod, counted on `node`. Either may be empty.
  static void move(Data& data, Edit& edit, std::uint32_t id, PodPtr<Profile> pod, const std::string& node) {
    Record& record = data.pods[id];
    if ((record.pod && record.node.empty()) || (pod && node.empty())) announce(data, id);
    const bool stays = record.node == node;
    if (!stays && !record.node.empty()) Profile::move(edit, edit.slot(record.node), record.pod, nullptr);
    if (!node.empty()) Profile::move(edit, edit.slot(node), stays ? record.pod : nullptr, pod);
    if constexpr (kReserves) {
      if (node.empty()) Profile::release(edit, std::exchange(record.reservation, {}));
    }
    record.pod = std::move(pod);
    record.node = node;
  }

  static void announce(Data& data, std::uint32_t id) {
    if (!std::exchange(data.pods[id].announced, true)) data.announced.push_back(id);
  }

  typename Sync::mutex mutex_;
  typename Sync::condition_variable signalled_;
  typename Sync::template var<Data> data_;
};

}  // namespace ecache
