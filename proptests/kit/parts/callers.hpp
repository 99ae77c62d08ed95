// What writers, readers and workers do to an engine, with each call recorded for the oracle. The threads check, the
// simulation and Relacy differ only in who makes these calls, and when.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "kit/parts/dice.hpp"
#include "kit/parts/history.hpp"

namespace ecache::kit {

inline constexpr std::size_t kWriters = 2;

// Each writer owns a share of the names, so that each object's events stay in order.
inline std::size_t owner_of(const std::string& name) { return std::hash<std::string>{}(name) % kWriters; }

// What an attempt leaves for the writer that owns a pod.
struct Chore {
  enum class Kind : std::uint8_t { kAssumed, kNominated, kOutbid, kVictim } kind;
  PodPtr pod;
  std::string node;
};

struct Writer {
  std::map<std::string, ItemPtr> pods;    // That it has put and not removed, by name.
  std::map<std::string, ItemPtr> others;  // That it has put and could delete, by key.
  std::mutex mutex;
  std::vector<Chore> chores;  // Under the mutex.
};

// Each call takes the log to record itself in. Real threads have one each, which adds no order between them.
class Callers {
 public:
  explicit Callers(std::unique_ptr<Engine> its_engine) : engine(std::move(its_engine)) {}

  // Only the thread that acts for the item's owner may call this.
  void send(History& log, const ItemPtr& item) {
    Writer& writer = writers[owner_of(item->name)];
    const bool is_pod = item->kind == Item::Kind::kPod;
    auto& live = is_pod ? writer.pods : writer.others;
    const std::string& key = is_pod ? item->name : item->key;
    // The script does not know which pods we confirmed, and no pod loses its node.
    const PodPtr old = live.contains(key) ? live.at(key)->pod : nullptr;
    if (old && !old->node.empty() && item->pending() && item->pod->uid == old->uid) return;

    const Moment called = now();
    const Tick tick = engine->write(*item);
    record(log, {called, now(), tick, true, item});
    if (item->deleted) live.erase(key);
    if (!item->deleted && item->deletable) live[key] = item;
  }

  void forget(History& log, const PodPtr& pod) {
    const Moment called = now();
    const Tick tick = engine->forget(*pod);
    record(log, {called, now(), tick, true, Forgot{pod}});
  }

  // Of the assumed pods, forgets some, confirms some and leaves the rest. Of the nominated ones, puts most as such and
  // forgets all. The pod may have changed or gone since the attempt.
  void do_chores(History& log, Writer& writer, Dice& dice) {
    using enum Chore::Kind;
    std::unique_lock lock(writer.mutex);
    const std::vector<Chore> chores = std::exchange(writer.chores, {});
    lock.unlock();
    for (const auto& [kind, pod, node] : chores) {
      const std::size_t roll = dice.below(3);
      const auto live = writer.pods.find(pod->name);
      if (live != writer.pods.end() && live->second->pod == pod) {
        const ItemPtr item = live->second;
        if (kind == kAssumed && roll == 1) send(log, binding_of(*item, node));
        if (kind == kVictim) send(log, deletion_of(*item));
        if (kind == kOutbid || (kind == kNominated && roll != 0)) send(log, nomination_of(*item, node));
      }
      if (kind == kNominated || (kind == kAssumed && roll == 0)) forget(log, pod);
    }
  }

  Verdict ask(History& log, const PodPtr& pod, Detail detail = Detail::kScores) {
    const Moment called = now();
    Verdict verdict = engine->verdict(*pod, detail);
    record(log, {called, now(), verdict.tick, false, Asked{pod, verdict}});
    return verdict;
  }

  std::optional<Result> step(History& log) {
    const Moment called = now();
    std::optional<Result> result = engine->step();
    if (result) attempted(log, called, now(), *result);
    return result;
  }

  // An attempt begins after the report of the one before. `then` is the end of each report.
  void work(History& log, Until until, const std::function<void(const Result&)>& then = nullptr) {
    Moment last = now();
    engine->work(until, [&](const Result& result) {
      const Moment called = std::exchange(last, now());
      attempted(log, called, last, result);
      if (then) then(result);
    });
  }

  // It reads one snapshot slowly: it calls `pause` after each node.
  void look(History& log) {
    const Moment called = now();
    Looked looked;
    const Tick tick = engine->inspect([&](const std::string& node) {
      looked.nodes.insert(node);
      pause();
    });
    record(log, {called, now(), tick, false, looked});
  }

  void compare(History& log, const PodPtr& one, const PodPtr& other) {
    observe(log,
            [&] { return engine->same_class(*one, *other) ? std::optional<Step>(Alike{one, other}) : std::nullopt; });
  }

  void list(History& log, bool at_rest = false) {
    observe(log, [&] { return std::optional<Step>(Listed{names_of(engine->pending()), at_rest}); });
  }

  // Once all others have ended or gone to sleep.
  void come_to_rest(History& log) {
    while (step(log)) continue;
    list(log, true);
  }

  std::unique_ptr<Engine> engine;
  std::array<Writer, kWriters> writers;
  std::function<void(const Call&)> listener;  // Hears of each call as it is recorded.
  std::function<void()> pause = [] {};

 private:
  void record(History& log, Call call) const {
    if (listener) listener(call);
    log.push_back(std::move(call));
  }

  // For a call that names no tick. It can be judged only if no write came between the snapshots around it.
  void observe(History& log, const std::function<std::optional<Step>()>& call) {
    const Moment called = now();
    const Tick tick = engine->inspect(nullptr);
    const std::optional<Step> step = call();
    if (step && engine->inspect(nullptr) == tick) record(log, {called, now(), tick, false, *step});
  }

  void attempted(History& log, Moment called, Moment returned, const Result& result) {
    const std::string node = result.placed() ? result.node : result.nominated;
    if (node.empty() && !result.refusal) {
      return record(log, {called, returned, result.decided, false, Conflicted{result.pod}});
    }
    const Names victims = set_of(result.victims);
    record(log, {called, returned, result.decided, false, Decided{result.pod, node, result.refusal, victims}});
    for (const PodPtr& pod : result.outbid) leave({Chore::Kind::kOutbid, pod, ""});
    if (node.empty()) return;
    const Committed committed{result.pod, node, victims, set_of(result.outbid), result.decided};
    record(log, {called, returned, result.committed, true, committed});
    leave({result.placed() ? Chore::Kind::kAssumed : Chore::Kind::kNominated, result.pod, node});
    for (const PodPtr& pod : result.victims) leave({Chore::Kind::kVictim, pod, ""});
  }

  static Names set_of(const std::vector<PodPtr>& pods) {
    Names names;
    for (const PodPtr& pod : pods) names.insert(pod->name);
    return names;
  }

  void leave(const Chore& chore) {
    Writer& writer = writers[owner_of(chore.pod->name)];
    const std::lock_guard lock(writer.mutex);
    writer.chores.push_back(chore);
  }
};

}  // namespace ecache::kit
