#include "stress/threads/rig.hpp"

#include <chrono>
#include <iterator>

namespace ecache::stress {
namespace {

// A thread that wakes from a nap interrupts another in mid-call, so calls overlap even on one core.
void dawdle(std::minstd_rand& dice, unsigned one_in) {
  if (dice() % one_in == 0) std::this_thread::sleep_for(std::chrono::microseconds(dice() % 100));
}

}  // namespace

Rig::Rig(const Options& options) : callers_(options) {
  for (std::size_t i = 0; i < kWorkers; ++i)
    workers_.emplace_back([this, i] { callers_.work(logs_[i], Until::kStopped); });
}

Rig::~Rig() { callers_.engine.stop(); }

History<Step> Rig::round(const Script& script, std::uint64_t seed) {
  std::mt19937_64 dice(seed);
  const std::size_t length = script.items.size() - dice() % (script.items.size() / 2);
  shares_.clear();
  for (std::size_t i = 0; i < kWriters; ++i) {
    shares_.emplace_back([&, i, own = dice()] { write(i, script, length, std::minstd_rand(own)); });
  }
  for (std::size_t i = kWorkers; i < logs_.size(); ++i) {
    shares_.emplace_back([&, i, own = dice()] { read(logs_[i], script, length / 16, std::minstd_rand(own)); });
  }
  team_.round();
  return rest();
}

History<Step> Rig::clear() {
  for (Writer& writer : callers_.writers) delete_all(writer);
  return rest();
}

void Rig::write(std::size_t number, const Script& script, std::size_t length, std::minstd_rand dice) {
  Writer& writer = callers_.writers[number];
  delete_all(writer);
  for (std::size_t i = 0; i < length; ++i) {
    const ItemPtr& item = script.items[i];
    if (owner_of(item->real.name) != number) continue;
    callers_.send(writer, item);
    if (dice() % 4 == 0) callers_.do_chores(writer, script, dice);
    dawdle(dice, 8);
  }
}

void Rig::delete_all(Writer& writer) {
  while (!writer.live.empty()) callers_.send(writer, deletion_of(*writer.live.begin()->second));
}

// Often asks about the same pod again, and about the few that the other reader favours too.
void Rig::read(History<Step>& log, const Script& script, std::size_t questions, std::minstd_rand dice) {
  for (std::size_t pod = 0; questions > 0; --questions) {
    if (dice() % 2 == 0) pod = dice() % (dice() % 2 == 0 ? 2 : script.pending.size());
    callers_.ask(log, script.pending.at(pod));
    dawdle(dice, 1);
  }
}

// Waits for a state in which no pending pod fits or can preempt, with calls that wake no worker. After a lost wake-up
// none ever comes, so in the end it gives up.
bool Rig::await_workers(History<Step>& log) {
  constexpr int kPatience = 20'000;
  for (int tries = 0; tries < kPatience; ++tries) {
    std::optional<Tick> tick;
    const auto refused = [&](const Pending<kube::Pod>& pending) {
      const Verdict verdict = callers_.ask(log, pending.pod);
      return verdict.refusal && verdict.victims.empty() &&
             std::exchange(tick, verdict.tick).value_or(verdict.tick) == verdict.tick;
    };
    if (std::ranges::all_of(callers_.engine.pending(), refused)) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

// The quiet phase. Returns all that has happened since the last.
History<Step> Rig::rest() {
  History<Step> history;
  // Joining in would mend a lost wake-up, so it comes second. It ends once every attempt has been reported.
  if (await_workers(history)) callers_.work(history, Until::kIdle);

  const Moment called = now();
  Rested rested{callers_.pending()};
  const auto take = [&](History<Step>& log) {
    std::ranges::move(log, std::back_inserter(history));
    log.clear();
  };
  for (Writer& writer : callers_.writers) take(writer.log);
  std::ranges::for_each(logs_, take);
  if (history.empty()) return history;
  const Tick tick = std::ranges::max_element(history, {}, &Call<Step>::tick)->tick;
  history.push_back({called, now(), tick, false, std::move(rested)});
  return history;
}

}  // namespace ecache::stress
