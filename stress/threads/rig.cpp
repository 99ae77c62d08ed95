#include "stress/threads/rig.hpp"

#include <chrono>
#include <iterator>

namespace ecache::stress {
namespace {

// A thread that wakes from a nap interrupts another in mid-call, so calls overlap even on one core.
void dawdle(std::minstd_rand& dice, unsigned one_in) {
  if (dice() % one_in == 0) std::this_thread::sleep_for(std::chrono::microseconds(dice() % 100));
}

void record_write(History<Step>& log, Step step, const auto& call) {
  const Moment called = now();
  const Tick tick = call();
  log.push_back({called, now(), tick, true, std::move(step)});
}

model::Names names_of(const std::vector<kube::PodPtr>& pods) {
  model::Names names;
  for (const kube::PodPtr& pod : pods) names.insert(pod->name);
  return names;
}

}  // namespace

Rig::Rig(const Options& options) : engine_(options) {
  for (std::size_t i = 0; i < kWorkers; ++i) workers_.emplace_back([this, i] { work(logs_[i], Until::kStopped); });
}

Rig::~Rig() { engine_.stop(); }

History<Step> Rig::round(const Script& script, std::uint64_t seed) {
  std::mt19937_64 dice(seed);
  const std::size_t length = script.items.size() - dice() % (script.items.size() / 2);
  shares_.clear();
  for (Writer& writer : writers_) {
    shares_.emplace_back([&, own = dice()] { write(writer, script, length, std::minstd_rand(own)); });
  }
  for (std::size_t i = kWorkers; i < logs_.size(); ++i) {
    shares_.emplace_back([&, i, own = dice()] { read(logs_[i], script, length / 16, std::minstd_rand(own)); });
  }
  team_.round();
  return rest();
}

History<Step> Rig::clear() {
  for (Writer& writer : writers_) delete_all(writer);
  return rest();
}

void Rig::write(Writer& writer, const Script& script, std::size_t length, std::minstd_rand dice) {
  delete_all(writer);
  for (std::size_t i = 0; i < length; ++i) {
    const ItemPtr& item = script.items[i];
    if (&owner(item->real.name) != &writer) continue;
    // The script does not know which pods we confirmed, and no pod loses its node.
    const auto live = writer.live.find(item->key);
    const kube::Pod* old = live == writer.live.end() ? nullptr : live->second->real.pod();
    if (old != nullptr && !old->node.empty() && item->real.pending() && item->real.pod()->uid == old->uid) continue;
    send(writer, item);
    if (dice() % 4 == 0) do_chores(writer, script, dice);
    dawdle(dice, 8);
  }
}

void Rig::send(Writer& writer, const ItemPtr& item) {
  record_write(writer.log, item, [&] { return engine_.apply(item->real); });
  item->deleted ? void(writer.live.erase(item->key)) : void(writer.live[item->key] = item);
}

void Rig::leave(const Chore& chore) {
  Writer& writer = owner(chore.pod->name);
  const std::lock_guard lock(writer.mutex);
  writer.chores.push_back(chore);
}

// Of the assumed pods, forgets some, confirms some and leaves the rest. Of the nominated ones, puts most as such and
// forgets all. The pod may have changed or gone since the attempt.
void Rig::do_chores(Writer& writer, const Script& script, std::minstd_rand& dice) {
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
      record_write(writer.log, Forgot{pod}, [&] { return engine_.forget(pod->name, pod->uid); });
    }
  }
}

void Rig::delete_all(Writer& writer) {
  while (!writer.live.empty()) send(writer, deletion_of(*writer.live.begin()->second));
}

// Often asks about the same pod again, and about the few that the other reader favours too.
void Rig::read(History<Step>& log, const Script& script, std::size_t questions, std::minstd_rand dice) {
  for (std::size_t pod = 0; questions > 0; --questions) {
    if (dice() % 2 == 0) pod = dice() % (dice() % 2 == 0 ? 2 : script.pending.size());
    ask(log, script.pending.at(pod));
    dawdle(dice, 1);
  }
}

Verdict Rig::ask(History<Step>& log, const kube::PodPtr& pod) {
  const Moment called = now();
  Verdict verdict = engine_.verdict(*pod);
  log.push_back({called, now(), verdict.tick, false, Asked{pod, verdict}});
  return verdict;
}

// An attempt begins after the report of the one before.
void Rig::work(History<Step>& log, Until until) {
  Moment last = now();
  engine_.work(until, [&](const kube::Engine::Result& result) {
    const Moment called = std::exchange(last, now());
    const std::string node = result.placed() ? result.node : result.nominated;
    if (node.empty() && !result.refusal) return;
    const model::Names victims = names_of(result.victims);
    log.push_back({called, last, result.decided, false, Decided{result.pod, node, result.refusal, victims}});
    for (const kube::PodPtr& pod : result.outbid) leave({Chore::Kind::kOutbid, pod, ""});
    if (node.empty()) return;
    log.push_back(
        {called, last, result.committed, true, Committed{result.pod, node, victims, names_of(result.outbid)}});
    leave({result.placed() ? Chore::Kind::kAssumed : Chore::Kind::kNominated, result.pod, node});
    for (const kube::PodPtr& pod : result.victims) leave({Chore::Kind::kVictim, pod, ""});
  });
}

// Waits for a state in which no pending pod fits or can preempt, with calls that wake no worker. After a lost wake-up
// none ever comes, so in the end it gives up.
bool Rig::await_workers(History<Step>& log) {
  constexpr int kPatience = 20'000;
  for (int tries = 0; tries < kPatience; ++tries) {
    std::optional<Tick> tick;
    const auto refused = [&](const Pending<kube::Pod>& pending) {
      const Verdict verdict = ask(log, pending.pod);
      return verdict.refusal && verdict.victims.empty() &&
             std::exchange(tick, verdict.tick).value_or(verdict.tick) == verdict.tick;
    };
    if (std::ranges::all_of(engine_.pending(), refused)) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

// The quiet phase. Returns all that has happened since the last.
History<Step> Rig::rest() {
  History<Step> history;
  // Joining in would mend a lost wake-up, so it comes second. It ends once every attempt has been reported.
  if (await_workers(history)) work(history, Until::kIdle);

  const Moment called = now();
  Rested rested;
  for (const auto& pending : engine_.pending()) rested.pending.push_back(pending.pod->name);
  const auto take = [&](History<Step>& log) {
    std::ranges::move(log, std::back_inserter(history));
    log.clear();
  };
  for (Writer& writer : writers_) take(writer.log);
  std::ranges::for_each(logs_, take);
  if (history.empty()) return history;
  const Tick tick = std::ranges::max_element(history, {}, &Call<Step>::tick)->tick;
  history.push_back({called, now(), tick, false, std::move(rested)});
  return history;
}

}  // namespace ecache::stress
