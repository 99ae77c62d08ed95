// What writers, readers and workers do to an engine, with each call recorded for the oracle. The rig runs them on real
// threads, and the simulation on fibers.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <random>
#include <vector>

#include "stress/threads/oracle.hpp"

namespace ecache::stress {

inline constexpr std::size_t kWriters = 2;

// Each writer owns a share of the names, so that each object's events stay in order.
inline std::size_t owner_of(const std::string& name) { return std::hash<std::string>{}(name) % kWriters; }

// What an attempt leaves for the writer that owns a pod.
struct Chore {
  enum class Kind : std::uint8_t { kAssumed, kNominated, kOutbid, kVictim } kind;
  kube::PodPtr pod;
  std::string node;
};

struct Writer {
  History<Step> log;
  std::map<std::string, ItemPtr> live;
  std::mutex mutex;
  std::vector<Chore> chores;  // Under the mutex.
};

template <class Engine>
class Callers {
 public:
  using Result = typename Engine::Result;

  explicit Callers(const Options& options) : engine(options) {}

  void record(History<Step>& log, Call<Step> call) const {
    if (listener) listener(call);
    log.push_back(std::move(call));
  }

  void send(Writer& writer, const ItemPtr& item) {
    // The script does not know which pods we confirmed, and no pod loses its node.
    const auto live = writer.live.find(item->key);
    const kube::Pod* old = live == writer.live.end() ? nullptr : live->second->real.pod();
    if (old != nullptr && !old->node.empty() && item->real.pending() && item->real.pod()->uid == old->uid) return;
    write(writer, item, [&] { return engine.apply(item->real); });
    item->deleted ? void(writer.live.erase(item->key)) : void(writer.live[item->key] = item);
  }

  // Of the assumed pods, forgets some, confirms some and leaves the rest. Of the nominated ones, puts most as such and
  // forgets all. The pod may have changed or gone since the attempt.
  void do_chores(Writer& writer, const Script& script, std::minstd_rand& dice) {
    using enum Chore::Kind;
    std::unique_lock lock(writer.mutex);
    const std::vector<Chore> chores = std::exchange(writer.chores, {});
    lock.unlock();
    for (const auto& [kind, pod, node] : chores) {
      const auto roll = dice() % 3;
      const auto live = writer.live.find("Pod/" + pod->name);
      if (live != writer.live.end() && live->second->real.pod() == pod.get()) {
        const ItemPtr item = live->second;
        if (kind == kAssumed && roll == 1) send(writer, binding_of(*item, node));
        if (kind == kVictim) send(writer, deletion_of(*item));
        if (kind == kOutbid || (kind == kNominated && roll != 0))
          send(writer, script.nominations.at(pod.get())->at(node));
      }
      if (kind == kNominated || (kind == kAssumed && roll == 0)) {
        write(writer, Forgot{pod}, [&] { return engine.forget(pod->name, pod->uid); });
      }
    }
  }

  Verdict ask(History<Step>& log, const kube::PodPtr& pod, Detail detail = Detail::kScores) {
    const Moment called = now();
    Verdict verdict = engine.verdict(*pod, detail);
    record(log, {called, now(), verdict.tick, false, Asked{pod, verdict}});
    return verdict;
  }

  // An attempt begins after the report of the one before. `then` is the end of each report.
  void work(History<Step>& log, Until until, const std::function<void(const Result&)>& then = nullptr) {
    Moment last = now();
    engine.work(until, [&](const Result& result) {
      const Moment called = std::exchange(last, now());
      attempted(log, called, last, result);
      if (then) then(result);
    });
  }

  void attempted(History<Step>& log, Moment called, Moment returned, const Result& result) {
    const std::string node = result.placed() ? result.node : result.nominated;
    if (node.empty() && !result.refusal) return;
    const model::Names victims = names_of(result.victims);
    record(log, {called, returned, result.decided, false, Decided{result.pod, node, result.refusal, victims}});
    for (const kube::PodPtr& pod : result.outbid) leave({Chore::Kind::kOutbid, pod, ""});
    if (node.empty()) return;
    const Committed committed{result.pod, node, victims, names_of(result.outbid)};
    record(log, {called, returned, result.committed, true, committed});
    leave({result.placed() ? Chore::Kind::kAssumed : Chore::Kind::kNominated, result.pod, node});
    for (const kube::PodPtr& pod : result.victims) leave({Chore::Kind::kVictim, pod, ""});
  }

  // In the order of the queue.
  std::vector<std::string> pending() {
    std::vector<std::string> names;
    for (const auto& pending : engine.pending()) names.push_back(pending.pod->name);
    return names;
  }

  Engine engine;
  std::array<Writer, kWriters> writers;
  std::function<void(const Call<Step>&)> listener;  // Hears of each call as it is recorded.

 private:
  static model::Names names_of(const std::vector<kube::PodPtr>& pods) {
    model::Names names;
    for (const kube::PodPtr& pod : pods) names.insert(pod->name);
    return names;
  }

  void write(Writer& writer, Step step, const auto& call) {
    const Moment called = now();
    const Tick tick = call();
    record(writer.log, {called, now(), tick, true, std::move(step)});
  }

  void leave(const Chore& chore) {
    Writer& writer = writers[owner_of(chore.pod->name)];
    const std::lock_guard lock(writer.mutex);
    writer.chores.push_back(chore);
  }
};

}  // namespace ecache::stress
