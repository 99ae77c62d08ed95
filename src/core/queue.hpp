// The waiting pods, by class. One more reader of the journal, with no threads or locks of its own.
//
// A class is in exactly one place: ready, put off to the next pass, with a worker, or parked. Every waiting pod's keys,
// and every parked class's refusal, hold at the queue's revision.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "core/store.hpp"
#include "core/watchers.hpp"

namespace ecache {

template <class Profile>
class Queue {
  using State = StateOf<Profile>;
  using Keys = KeysOf<Profile>;

  struct Class;
  using Line = std::map<Turn, Class*>;  // Each class at the turn of its first pod.

  struct Class {
    std::shared_ptr<const Keys> keys;
    std::size_t hash = 0;
    std::set<Turn> pods{};
    Line* line = nullptr;  // None while it is parked or with a worker.
    bool with_worker = false;
    std::uint64_t woken_in = 0;                // The last pass in which an event woke it.
    std::shared_ptr<const Refusal> refusal{};  // Of its last attempt, if that failed.
    typename Watchers<Class>::Links links{};
  };

  struct Waiting {
    Arrival<Profile> arrival;
    Class* in = nullptr;
    typename Watchers<Waiting>::Links links;
  };

 public:
  struct Attempt {
    Arrival<Profile> waiting;
    std::shared_ptr<const Keys> keys;
    Revision keyed_at;
    bool repeats;
    Class* of;
  };

  explicit Queue(const Options& options) : options_(options) {}

  // Takes in the pods that changed, re-keys those whose keys read something that changed (INV-REKEY), and wakes the
  // classes that a change could help (QUEUE-WAKE). Changes after `last_event` came from our own commits.
  void catch_up(const State& state, const std::vector<Arrival<Profile>>& arrivals, Revision last_event) {
    std::vector<Waiting*> stale;
    std::vector<Class*> helped;
    if (state.journal().remembers(revision_)) {
      state.journal().each_since(revision_, [&](const Change& change) {
        keyed_.take(change, stale);
        parked_.take(effect(change, state), helped);
      });
    } else {
      for (Waiting& waiting : pods_) stale.push_back(&waiting);
      for (auto& [hash, of] : classes_) {
        if (!of.links.empty()) helped.push_back(&of);
      }
    }
    for (Class* of : helped) wake(*of, last_event > revision_);
    revision_ = state.revision();

    for (const Arrival<Profile>& arrival : arrivals) {
      if (arrival.turn.pod >= pods_.size()) pods_.resize(arrival.turn.pod + 1);
      file(pods_[arrival.turn.pod], arrival, state, true);
    }
    for (Waiting* waiting : stale) {
      if (waiting->in != nullptr) file(*waiting, waiting->arrival, state, false);
    }
  }

  // Hands out the first pod of the first class. The class stays out until done(), so it fails once however many
  // workers there are (PROMISE-FAILURE).
  std::optional<Attempt> pop() {
    // Two turns a pod are enough to reach every class, since an event wakes each at most once (QUEUE-PASS).
    if (ready_.empty() || turns_left_ == 0) {
      for (const auto& [turn, of] : next_pass_) of->line = &ready_;
      ready_.merge(next_pass_);
      turns_left_ = 2 * waiting_;
      ++pass_;
    }
    if (ready_.empty()) return std::nullopt;
    --turns_left_;
    ++out_;
    Class& of = *ready_.begin()->second;
    ready_.erase(ready_.begin());
    of.line = nullptr;
    of.with_worker = true;
    return Attempt{pods_[of.pods.begin()->pod].arrival, of.keys, revision_, of.pods.size() > 1, &of};
  }

  // The attempt placed its pod, or else another thread's write spoiled it.
  void done(const Attempt& attempt, bool placed) {
    if (!take_back(*attempt.of)) return;
    attempt.of->refusal = nullptr;
    wake(*attempt.of, !placed);
  }

  // The attempt failed at revision `failed_at`. The queue has caught up with `state`, and so has passed the changes
  // since then: if one of them could help, the class is not parked at all (QUEUE-PARK).
  void park(const Attempt& attempt, std::shared_ptr<const Refusal> refusal, const Reads& wakes, Revision failed_at,
            const State& state) {
    Class& of = *attempt.of;
    if (!take_back(of)) return;
    of.refusal = std::move(refusal);
    bool missed = !state.journal().remembers(failed_at);
    if (!missed)
      state.journal().each_since(failed_at, [&](const Change& c) { missed |= hit(wakes, effect(c, state)); });
    missed ? wake(of, true) : parked_.watch(of, wakes);
  }

  bool has_work() const { return !ready_.empty() || !next_pass_.empty(); }
  bool any_with_worker() const { return out_ > 0; }
  std::size_t classes_opened() const { return opened_; }

  std::vector<Pending<typename Profile::Pod>> pending() const {
    std::map<Turn, const Waiting*> by_turn;
    for (const Waiting& waiting : pods_) {
      if (waiting.in != nullptr) by_turn.emplace(waiting.arrival.turn, &waiting);
    }
    std::vector<Pending<typename Profile::Pod>> pending;
    pending.reserve(by_turn.size());
    for (const auto& [turn, waiting] : by_turn) {
      pending.push_back({waiting->arrival.pod, waiting->in->refusal});
    }
    return pending;
  }

 private:
  // Of a node that is absent, all that matters is that it left.
  static Change effect(Change change, const State& state) {
    if (change.node != kNoNode && !state.present(change.node)) change.facets &= State::template bits<Present>(kShrank);
    return change;
  }

  void wake(Class& of, bool by_event) {
    parked_.unwatch(of);
    of.line = by_event && std::exchange(of.woken_in, pass_) == pass_ ? &next_pass_ : &ready_;
    of.line->emplace_hint(of.line->begin(), *of.pods.begin(), &of);
  }

  // Returns whether the class still has pods.
  bool take_back(Class& of) {
    --out_;
    of.with_worker = false;
    return !close_if_empty(of);
  }

  // Puts the pod, as it is now, in the class that it now belongs to.
  void file(Waiting& waiting, Arrival<Profile> arrival, const State& state, bool arrived) {
    keyed_.unwatch(waiting);
    Class* const from = waiting.in;
    Class* to = nullptr;
    if (arrival.pod) {
      reads_.clear();
      to = &class_of(Keys(*arrival.pod, state, &reads_), arrival.turn, arrived);
      keyed_.watch(waiting, reads_);
    }
    if (from != to || waiting.arrival.turn != arrival.turn) {
      if (from != nullptr) reorder(*from, [&](std::set<Turn>& pods) { waiting_ -= pods.erase(waiting.arrival.turn); });
      if (to != nullptr) reorder(*to, [&](std::set<Turn>& pods) { pods.insert(pods.end(), arrival.turn), ++waiting_; });
      if (from != nullptr) close_if_empty(*from);
    }
    waiting.arrival = std::move(arrival);
    waiting.in = to;
  }

  Class& class_of(Keys keys, const Turn& turn, bool arrived) {
    const std::size_t hash = options_.cache ? keys.hash() & options_.hash_mask : turn.arrived;
    for (auto [at, end] = classes_.equal_range(hash); at != end; ++at) {
      if (*at->second.keys == keys) return at->second;
    }
    opened_ += arrived ? 1 : 0;
    Class opened{.keys = std::make_shared<const Keys>(std::move(keys)), .hash = hash, .line = &ready_};
    return classes_.emplace(hash, std::move(opened))->second;
  }

  // Changes a class's pods, and keeps it at the turn of the first.
  static void reorder(Class& of, const auto& change) {
    const auto first = [&] { return of.pods.empty() ? std::nullopt : std::optional(*of.pods.begin()); };
    const std::optional<Turn> before = first();
    change(of.pods);
    if (of.line == nullptr || first() == before) return;
    if (before) of.line->erase(*before);
    if (!of.pods.empty()) of.line->emplace_hint(of.line->end(), *of.pods.begin(), &of);
  }

  bool close_if_empty(Class& of) {
    if (!of.pods.empty() || of.with_worker) return false;
    parked_.unwatch(of);
    auto at = classes_.equal_range(of.hash).first;
    while (&at->second != &of) ++at;
    classes_.erase(at);
    return true;
  }

  Options options_;
  Revision revision_ = 0;
  std::deque<Waiting> pods_;  // By the store's number.
  std::unordered_multimap<std::size_t, Class> classes_;
  Line ready_, next_pass_;
  Watchers<Waiting> keyed_;
  Watchers<Class> parked_;
  Reads reads_;
  std::uint64_t pass_ = 1;
  std::size_t waiting_ = 0, turns_left_ = 0, out_ = 0, opened_ = 0;
};

}  // namespace ecache
