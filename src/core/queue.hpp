// The pending pods, by class. When one pod of a class fits nowhere the whole class is parked, until a change comes that
// could help it. The writers hand it a list of their changes. It has no lock of its own.
//
// Invariants:
// - A class is in exactly one place: the active queue, the queue for the next pass, with one worker, or parked.
// - At the queue's revision, every pod has the keys of its class, and no node fits a parked class. This is why no
//   wake-up is lost: each change is either still ahead of the queue, and will meet the class's watch, or behind it,
//   where park() looks.
//
// Work goes in passes, so that events which keep waking an old, hopeless class cannot starve those behind it. In one
// pass a class is tried when its turn comes, and once more if an event wakes it. A further wake-up waits for the next
// pass.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "core/containers/watchers.hpp"
#include "core/ranking.hpp"
#include "core/store.hpp"

namespace ecache::core {

template <class Profile>
class Queue {
  struct Class;
  using Classes = std::map<Position, Class*>;  // Each at the position of its first pod.

  using Parked = std::pair<Class*, WakeHint>;

  struct Class {
    const ClassKey<Profile>* key;  // Under which classes_ has it.
    Classes* queue = nullptr;      // None while it is parked or with a worker.
    std::set<Position> pods{};
    bool with_worker = false;
    std::uint64_t woken_in = 0;                               // The last pass in which an event woke it.
    std::shared_ptr<const Refusal> refusal{};                 // Of its last attempt, if that failed.
    std::vector<typename Watchers<Parked>::Watch> watches{};  // While it is parked, one for each wake hint.
  };

  struct Member : QueuedPod<Profile> {
    Class* of = nullptr;
    std::set<Position>::iterator place{};    // Among its class's pods.
    Watchers<std::uint32_t>::Watch watch{};  // On the objects that its keys were made from.
  };

 public:
  struct Attempt : QueuedPod<Profile> {
    Class* of;
    ClassKey<Profile> key;
    Revision keyed_at;
    bool repeats;  // Other pods of the class are pending.
  };

  explicit Queue(const Options& options) : options_(options) {}

  // Wakes the classes that a change could help (QUEUE-WAKE), and files again the pods that changed, or whose keys read
  // something that did (INV-REKEY).
  void take_in(const State& state, const Backlog<Profile>& backlog) {
    std::vector<std::uint32_t> to_rekey;
    const auto rekey = [&](std::uint32_t id) {
      to_rekey.push_back(id);
      pods_[id].watch.reset();
    };
    for (const Change& change : backlog.changes) {
      if (!change.per_node) keyed_.each_hit(change, rekey);
      // activate() ends all of a class's watches, and each_hit() skips those that have ended, so none wakes twice.
      parked_.each_hit(change, [&](const Parked& parked) {
        const auto& [of, hint] = parked;
        // Of a node that is absent, all that matters is that it left.
        const bool matters = !change.per_node || change.facet == read_of<Present>().facet ||
                             (state.present(change.node) && hint.helps(state, change.node));
        if (matters) activate(*of, backlog.by_event);
      });
    }
    // If changes were lost, any of them may have concerned anyone.
    for (std::uint32_t id = 0; backlog.changes_lost && id < pods_.size(); ++id) {
      if (pods_[id].watch) rekey(id);
      if (pods_[id].of != nullptr && !pods_[id].of->watches.empty()) activate(*pods_[id].of, true);
    }
    revision_ = state.revision;

    for (const auto& [id, pod] : backlog.pods) file(id, pod, state, true);
    for (const std::uint32_t id : to_rekey) file(id, pods_[id], state, false);
  }

  // Hands out the first pod of the first class. The class stays out until the attempt ends, so it fails once however
  // many workers there are (PROMISE-FAILURE).
  std::optional<Attempt> pop() {
    // A pass also ends after two attempts for each pod that it began with, or endless arrivals would prolong it.
    if (active_.empty() || attempts_left_ == 0) {
      for (const auto& [position, of] : next_pass_) of->queue = &active_;
      active_.merge(next_pass_);
      attempts_left_ = 2 * pod_count_;
      ++pass_;
    }
    if (active_.empty()) return std::nullopt;
    Class& of = *active_.begin()->second;
    assert(!of.with_worker && !of.pods.empty());
    active_.erase(active_.begin());
    of.queue = nullptr;
    of.with_worker = true;
    --attempts_left_;
    ++attempts_under_way;
    return Attempt{pods_[of.pods.begin()->pod], &of, *of.key, revision_, of.pods.size() > 1};
  }

  // The attempt made its commit, or met a conflict. A conflict comes from an event, and counts as being woken by one.
  void requeue(const Attempt& attempt, bool committed) {
    if (!committed) ++stats.conflicts;
    if (take_back(*attempt.of, nullptr)) activate(*attempt.of, !committed);
  }

  // The attempt failed at revision `failed_at`. The queue has since read on to `state`, with no watch for this class.
  // So it looks at the stamps, and does not park the class if a change in between could help it (QUEUE-PARK).
  void park(const Attempt& attempt, std::shared_ptr<const Refusal> refusal, const std::vector<WakeHint>& hints,
            Revision failed_at, const State& state) {
    assert(failed_at <= revision_ && revision_ == state.revision);
    if (!take_back(*attempt.of, std::move(refusal))) return;
    for (const WakeHint& hint : hints) {
      if (state.changed_since(failed_at, hint.reads)) return activate(*attempt.of, true);
      attempt.of->watches.push_back(parked_.watch({attempt.of, hint}, hint.reads));
    }
  }

  bool has_work() const { return !active_.empty() || !next_pass_.empty(); }

  std::vector<Pending<typename Profile::Pod>> pending() const {
    std::map<Position, Pending<typename Profile::Pod>> sorted;
    for (const Member& member : pods_) {
      if (member.of != nullptr) sorted[member.position] = {member.pod, member.of->refusal};
    }
    const auto values = std::views::values(sorted);
    return {values.begin(), values.end()};
  }

  std::size_t attempts_under_way = 0;
  Stats stats;  // Of classes, attempts and conflicts.

 private:
  // A second wake-up waits for the next pass, or a busy cluster could keep one hopeless class ahead of all
  // (QUEUE-PASS).
  void activate(Class& of, bool by_event) {
    of.watches.clear();
    const bool again = by_event && of.woken_in == pass_;
    if (by_event) of.woken_in = pass_;
    of.queue = again ? &next_pass_ : &active_;
    of.queue->emplace(*of.pods.begin(), &of);
  }

  // Returns whether the class still has pods.
  bool take_back(Class& of, std::shared_ptr<const Refusal> refusal) {
    assert(of.with_worker);
    --attempts_under_way;
    ++stats.attempts;
    of.with_worker = false;
    of.refusal = std::move(refusal);
    return !close_if_empty(of);
  }

  // Puts the pod, as it is now, in the class that it now belongs to.
  void file(std::uint32_t id, QueuedPod<Profile> pod, const State& state, bool arrived) {
    Member& member = at_growing(pods_, id);
    Class* const from = member.of;
    objects_.clear();
    Class* const to = pod.pod ? &class_of(pod, state, arrived) : nullptr;
    if (from != nullptr) edit_pods(*from, [&](std::set<Position>& pods) { pods.erase(member.place); });
    member = {std::move(pod), to, {}, keyed_.watch(id, objects_)};
    if (to != nullptr) edit_pods(*to, [&](auto& pods) { member.place = pods.insert(pods.end(), member.position); });
    if (from != nullptr) close_if_empty(*from);
    pod_count_ += (to != nullptr ? 1 : 0) - (from != nullptr ? 1 : 0);
  }

  // Notes in objects_ what the pod's keys were made from.
  Class& class_of(const QueuedPod<Profile>& pod, const State& state, bool arrived) {
    auto keys = std::make_shared<const Keys<Profile>>(*pod.pod, state, &objects_);
    const std::size_t hash = options_.cache ? keys->hash() & options_.hash_mask : pod.position.arrived;
    const auto [entry, opened] = classes_.try_emplace({std::move(keys), hash});
    if (opened) entry->second = {&entry->first, &active_};
    if (opened && arrived) ++stats.classes;
    return entry->second;
  }

  // Changes a class's pods, and keeps it at the position of the first.
  void edit_pods(Class& of, const auto& change) {
    const auto first = [&] { return of.pods.empty() ? std::nullopt : std::optional(*of.pods.begin()); };
    const std::optional<Position> before = first();
    change(of.pods);
    if (of.queue == nullptr || first() == before) return;
    if (before) of.queue->erase(*before);
    if (!of.pods.empty()) of.queue->emplace_hint(of.queue->end(), *of.pods.begin(), &of);
  }

  bool close_if_empty(Class& of) {
    if (!of.pods.empty() || of.with_worker) return false;
    classes_.erase(classes_.find(*of.key));
    return true;
  }

  Options options_;
  Revision revision_ = 0;
  std::vector<Member> pods_;  // By the store's number.
  std::unordered_map<ClassKey<Profile>, Class, Hasher> classes_;
  Classes active_, next_pass_;
  Watchers<std::uint32_t> keyed_;  // Pods, by the objects that their keys were made from.
  Watchers<Parked> parked_;        // Classes, by their wake hints.
  Reads objects_;                  // Scratch space.
  std::uint64_t pass_ = 1;
  std::size_t pod_count_ = 0, attempts_left_ = 0;
};

}  // namespace ecache::core
