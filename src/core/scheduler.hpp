// The library's entry point. Any number of threads may call anything at once; spec/concurrency.md has the details.
//
// Lock order: the queue's lock or the cache's, never both, and then the writers'.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/cache.hpp"
#include "core/queue.hpp"
#include "core/store.hpp"
#include "core/sync.hpp"
#include "core/verdict.hpp"

namespace ecache {

template <class Profile, class Sync = StdSync>
class Scheduler {
  using State = StateOf<Profile>;
  using Keys = KeysOf<Profile>;
  using Writers = Store<Profile, Sync>;
  using Snapshot = typename Writers::Snapshot;
  using Attempt = typename Queue<Profile>::Attempt;
  using Lock = std::unique_lock<typename Sync::mutex>;

 public:
  using Pod = typename Profile::Pod;
  using Edit = typename Writers::Edit;
  using Result = Outcome<Pod, typename Writers::Reservation>;

  explicit Scheduler(const Options& options = {})
      : store_(options.history), cache_(options), workers_(Workers{Queue<Profile>(options)}) {}

  // Events. `event` takes an Edit, runs under the writers' lock, and must not throw.
  Tick apply(const auto& event) { return store_.apply(event); }
  Tick put(PodPtr<Profile> pod) { return store_.put(std::move(pod)); }
  Tick remove(const std::string& name) { return store_.remove(name); }
  Tick forget(const std::string& name, const std::string& uid) { return store_.forget(name, uid); }

  // Where the pod would fit, and how well. It need not have been put.
  Verdict verdict(const Pod& pod, Detail detail = Detail::kScores) {
    for (std::optional<Verdict> verdict;;) {
      const auto [keys, keyed_at] = [&] {
        const Snapshot state = store_.snapshot();
        return std::pair(std::make_shared<const Keys>(pod, *state), state->revision());
      }();
      cache_.look_up(keys, true, store_, [&](const Ranking<Profile>& ranking, const Snapshot& state) {
        if (!keys->hold(pod, keyed_at, *state)) return;  // Keys and tables must come from one state (PROMISE-LINEAR).
        verdict = verdict_of(ranking, *state, detail);
        verdict->tick = state.tick();
      });
      if (verdict) return *std::move(verdict);
    }
  }

  // The pod's class, as things stand.
  Keys keys(const Pod& pod) { return Keys(pod, *store_.snapshot()); }

  // Calls `look` with the present state, and returns what it returns.
  auto inspect(const auto& look) { return look(*store_.snapshot()); }

  // Makes one attempt, if there is one to make.
  std::optional<Result> step() {
    Lock lock(mutex_);
    catch_up();
    std::optional<Result> result = attempt(lock, [](const Result&) {});
    if (result && workers_.read().asleep > 0) store_.signal();  // They do not know what this attempt made possible.
    return result;
  }

  // Makes attempts on the calling thread, and sleeps when there is none to make. `report` runs under no lock.
  void work(Until until, const auto& report) {
    Lock lock(mutex_);
    while (!workers_.read().stopped) {
      const std::uint64_t signals = catch_up().signals;
      if (attempt(lock, report)) continue;
      if (!workers_.read().queue.any_with_worker()) {
        if (until == Until::kIdle) break;
        if (std::exchange(workers_.write().idle_awaited, false)) store_.signal();
      }
      workers_.write().idle_awaited |= until == Until::kIdle;
      ++workers_.write().asleep;
      lock.unlock();
      store_.sleep(signals);
      lock.lock();
      --workers_.write().asleep;
    }
    store_.signal();  // Others may be asleep for no reason but our attempt.
  }

  // Each worker returns after the attempt that it is making.
  void stop() {
    const Lock lock(mutex_);
    workers_.write().stopped = true;
    store_.signal();
  }

  // In the order of the queue.
  std::vector<Pending<Pod>> pending() {
    const Lock lock(mutex_);
    catch_up();
    return workers_.read().queue.pending();
  }

  Stats stats() {
    Stats stats = cache_.stats();
    const Lock lock(mutex_);
    const Workers& workers = workers_.read();
    if (workers.attempts > 0) stats.classes = workers.queue.classes_opened();
    stats.attempts = workers.attempts;
    stats.conflicts = workers.conflicts;
    return stats;
  }

 private:
  struct Workers {
    Queue<Profile> queue;
    std::vector<Arrival<Profile>> arrivals{};
    std::size_t asleep = 0, attempts = 0, conflicts = 0;
    bool stopped = false;
    bool idle_awaited = false;  // A worker went to sleep only until the others' attempts end (ORD-SLEEP).
  };

  // The queue's lock makes the news reach the queue in the order in which it was taken (ORD-QUEUE).
  typename Writers::News catch_up() {
    Workers& workers = workers_.write();
    typename Writers::News news = store_.news(workers.arrivals);
    workers.queue.catch_up(*news.state, workers.arrivals, news.last_event);
    workers.arrivals.clear();
    return news;
  }

  // Holds the queue's lock on entry and on return, but not while it decides.
  std::optional<Result> attempt(Lock& lock, const auto& report) {
    const std::optional<Attempt> attempt = workers_.write().queue.pop();
    if (!attempt) return std::nullopt;
    if (workers_.read().asleep > 0 && workers_.read().queue.has_work()) store_.signal();
    lock.unlock();

    Reads wakes;
    Revision decided_at = 0;
    Result result = decide(*attempt, wakes, decided_at);
    report(result);

    lock.lock();
    Workers& workers = workers_.write();
    ++workers.attempts;
    workers.conflicts += result.placed() || result.refusal ? 0 : 1;
    if (result.refusal) {
      workers.queue.park(*attempt, result.refusal, wakes, decided_at, *catch_up().state);
    } else {
      workers.queue.done(*attempt, result.placed());
    }
    return result;
  }

  Result decide(const Attempt& attempt, Reads& wakes, Revision& decided_at) {
    const Keys& keys = *attempt.keys;
    Result result{.pod = attempt.waiting.pod};
    std::optional<Slot> best;
    Snapshot state =
        cache_.look_up(attempt.keys, attempt.repeats, store_, [&](const auto& ranking, const Snapshot& at) {
          if (!keys.hold(*result.pod, attempt.keyed_at, *at)) return;
          best = ranking.best();
          if (!best) result.refusal = std::make_shared<const Refusal>(refusal_of(ranking, *at, wakes));
        });
    result.decided = state.tick();
    decided_at = state->revision();
    if (!best) return result;

    std::string node = state->template get<Name>(*best);
    auto commit = store_.commit(attempt.waiting, *best, std::move(state), [&](const State& then, const State& now) {
      if (now.revision() == then.revision()) return true;
      return now.present(*best) && now.template get<Name>(*best) == node &&  // COMMIT-NODE
             keys.hold(*result.pod, then.revision(), now) &&                 // COMMIT-KEY
             Ranking<Profile>::still_passes(keys, *best, then, now);
    });
    if (commit) {
      result.node = std::move(node);
      result.committed = commit->tick;
      result.reservation = std::move(commit->reservation);
    }
    return result;
  }

  Writers store_;
  Cache<Profile, Sync> cache_;
  typename Sync::mutex mutex_;
  typename Sync::template var<Workers> workers_;
};

}  // namespace ecache
