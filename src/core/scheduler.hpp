// The library's entry point, and the loop of a worker: take a class from the queue, ask the cache for its best node,
// commit, and hand the class back. Any number of threads may call anything at once.
//
// Invariants:
// - A decision is made on a snapshot and under no lock, so a commit checks it again (PROMISE-COMMIT).
// - The lock order is the queue's lock or the cache's, never both, and then the writers'.
// - No exception leaves a call, for it would leave a table leased or a class with a worker. One from a rule or from
//   `new` ends the program, with a message.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/cache.hpp"
#include "core/preemption.hpp"
#include "core/queue.hpp"
#include "core/report/verdict.hpp"
#include "core/threads/crew.hpp"

namespace ecache {

// NOLINTBEGIN(bugprone-exception-escape): noexcept is how an exception ends the program.
template <class Profile, class Sync = StdSync>
class Scheduler {
  static_assert(core::check_profile<Profile>());

  using State = core::State;
  using Store = core::Store<Profile, Sync>;
  using Lock = core::Lock<Sync>;
  using Keys = core::Keys<Profile>;
  using Ranking = core::Ranking;
  using Victims = core::Victims<Profile>;
  using Queue = core::Queue<Profile>;
  using Attempt = typename Queue::Attempt;

 public:
  using Pod = typename Profile::Pod;
  using Edit = typename Store::Edit;
  using Result = typename Store::Result;

  explicit Scheduler(const Options& options = {})
      : store_(options), cache_(options, store_), work_(Work{Queue(options), core::Crew(store_.mutex)}) {}

  // Events. `event` takes an Edit, and runs under the writers' lock.
  Tick apply(const auto& event) noexcept { return store_.apply(event); }
  Tick put(const std::shared_ptr<const Pod>& pod) noexcept { return store_.put(pod); }
  Tick remove(const std::string& name) noexcept { return store_.remove(name); }
  Tick forget(const std::string& name, const std::string& uid) noexcept { return store_.forget(name, uid); }

  // Calls `look` with the present state, and returns what it returns.
  auto inspect(const auto& look) noexcept { return look(*store_.snapshot()); }

  // The pod's class, as things stand.
  Keys keys(const Pod& pod) noexcept { return Keys(pod, *store_.snapshot()); }

  // Where the pod would fit, and how well. It need not have been put.
  Verdict verdict(const Pod& pod, Detail detail = Detail::kScores) noexcept {
    std::optional<Verdict> verdict;
    // Keys and tables must come from one state, so it starts again if the keys change in between (PROMISE-LINEAR).
    while (!verdict) {
      Revision keyed_at = 0;
      const auto keys = inspect([&](const State& state) {
        keyed_at = state.revision;
        return std::make_shared<const Keys>(pod, state);
      });
      look_up({keys}, true, [&](const Ranking& ranking, const Victims* victims, const State& state) {
        if (!core::keys_are_current(*keys, pod, keyed_at, state)) return;
        verdict = verdict_of(ranking, victims != nullptr ? victims->choose(state) : core::Choice(), state, detail);
      });
    }
    return *std::move(verdict);
  }

  // Makes one attempt, if there is one to make.
  std::optional<Result> step() noexcept {
    const std::optional<Attempt> attempt = next_attempt(std::nullopt);
    if (!attempt) return std::nullopt;
    return run(*attempt, [](const Result& /*result*/) {}, true);
  }

  // Makes attempts on the calling thread, and sleeps when there is none to make. `report` runs under no lock.
  void work(Until until, const auto& report) noexcept {
    while (const std::optional<Attempt> attempt = next_attempt(until)) run(*attempt, report, false);
  }

  // Each worker returns after the attempt that it is making.
  void stop() noexcept {
    const Lock lock(mutex_);
    work_.write().stopped = true;
    work_.write().crew.wake_sleepers();
  }

  // In the order of the queue.
  std::vector<Pending<Pod>> pending() noexcept {
    const Lock lock(mutex_);
    update_queue();
    return work_.read().queue.pending();
  }

  Stats stats() noexcept {
    Stats stats = cache_.stats();
    const Lock lock(mutex_);
    const Stats& of_queue = work_.read().queue.stats;
    // Both count classes, and the cache counts one again after an eviction. Its count is for those who only ask.
    if (of_queue.attempts > 0) stats.classes = of_queue.classes;
    stats.attempts = of_queue.attempts;
    stats.conflicts = of_queue.conflicts;
    return stats;
  }

 private:
  struct Work {
    Queue queue;
    core::Crew<Sync> crew;
    bool stopped = false;
  };

  // The queue's lock makes updates reach the queue in the order in which they were taken (ORD-QUEUE).
  typename Store::Update update_queue() ECACHE_REQUIRES(mutex_) {
    typename Store::Update update = store_.take_update();
    work_.write().queue.take_in(*update.state, update);
    return update;
  }

  // With `until`, it waits for an attempt to make, and gives none only when it is time to return.
  std::optional<Attempt> next_attempt(std::optional<Until> until) {
    const Lock lock(mutex_);
    while (!until || !work_.read().stopped) {
      const std::uint64_t signals = update_queue().signals;
      Work& work = work_.write();
      if (std::optional<Attempt> attempt = work.queue.pop()) {
        if (work.queue.has_work()) work.crew.wake_sleepers();
        return attempt;
      }
      if (!until || !work.crew.wait(*until, work.queue.attempts_under_way > 0, signals, mutex_)) break;
    }
    return std::nullopt;
  }

  // Calls `use` with the class's ranking, with its victims if it has to preempt and may, and with their one state.
  void look_up(const core::ClassKey<Profile>& key, bool repeats, const auto& use) {
    bool preempts = false;
    cache_.template look_up<core::RankingOf<Profile>>(key, repeats, [&](const Ranking& ranking, const State& state) {
      preempts = may_preempt(*key.keys, ranking, state);
      if (!preempts) use(ranking, nullptr, state);
    });
    if (!preempts) return;
    // This look-up has a snapshot of its own, in which the pod may fit after all.
    cache_.template look_up<Victims>(key, repeats, [&](const Victims& victims, const State& state) {
      use(victims.ranking, may_preempt(*key.keys, victims.ranking, state) ? &victims : nullptr, state);
    });
  }

  // Finds the best node and commits to it. If none fits, it also says at which revision, and what could change that.
  Result decide(const Attempt& attempt, Revision& decided_at, std::vector<core::WakeHint>& wake_hints) {
    Result result{.pod = attempt.pod};
    // If only one node could take the pod, there is nothing to rank, and the commit's own checks decide (COMMIT-ONLY).
    const std::string& only_node = attempt.key.keys->only_node;
    if (!only_node.empty()) store_.commit(attempt, core::Choice{.node = only_node}, result);
    if (result.placed()) return result;

    core::Choice choice;
    const Keys& keys = *attempt.key.keys;
    look_up(attempt.key, attempt.repeats, [&](const Ranking& ranking, const Victims* victims, const State& state) {
      result.decided = state.tick;
      decided_at = state.revision;
      if (!core::keys_are_current(keys, *attempt.pod, attempt.keyed_at, state)) return;
      if (const std::optional<Slot> best = ranking.best()) choice = {state.get<Name>(*best), best, state.revision};
      if (victims != nullptr) choice = victims->choose(state);
      if (choice.slot) return;
      result.refusal = std::make_shared<const Refusal>(refusal_of(ranking, state));
      wake_hints = ranking.wake_hints(state);
      if (keys.preemption) core::append(wake_hints, preemption_hints(keys, ranking, victims));
      // Room is not kept for a pod that even evictions would not help.
      if (victims != nullptr && !attempt.pod->nominated.empty()) result.outbid = {attempt.pod};
    });
    if (choice.slot) store_.commit(attempt, choice, result);
    return result;
  }

  // A worker that is `leaving` does not look at the queue again, so it must wake those who will.
  Result run(const Attempt& attempt, const auto& report, bool leaving) {
    Revision decided_at = 0;
    std::vector<core::WakeHint> wake_hints;
    Result result = decide(attempt, decided_at, wake_hints);
    report(result);

    const Lock lock(mutex_);
    Work& work = work_.write();
    if (result.refusal) {
      // No change may pass through the queue between park()'s look at the stamps and the start of the watch.
      const auto update = update_queue();
      work.queue.park(attempt, result.refusal, wake_hints, decided_at, *update.state);
    }
    if (!result.refusal) work.queue.requeue(attempt, result.committed != 0);
    if (leaving) work.crew.wake_sleepers();
    return result;
  }

  Store store_;
  core::Cache<Profile, Sync> cache_;
  core::Mutex<Sync> mutex_;  // The queue's lock.
  typename Sync::template var<Work> work_ ECACHE_GUARDED_BY(mutex_);
};
// NOLINTEND(bugprone-exception-escape)

}  // namespace ecache
