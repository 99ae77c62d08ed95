// An engine and the threads that use it. They all last as long as it does, since ThreadSanitizer keeps a little
// memory for every thread that there ever was.
#pragma once

#include <array>
#include <chrono>
#include <iterator>
#include <thread>
#include <vector>

#include "kit/parts/callers.hpp"
#include "kit/parts/team.hpp"

namespace ecache::kit {

class Rig {
 public:
  explicit Rig(std::unique_ptr<Engine> engine) : callers_(std::move(engine)) {
    for (std::size_t i = kWriters + kReaders; i < logs_.size(); ++i) {
      workers_.emplace_back([this, i] { callers_.work(logs_[i], Until::kStopped); });
    }
  }
  ~Rig() {
    callers_.engine->stop();
    for (std::thread& worker : workers_) worker.join();
  }
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;

  // The writers delete what they can of all that they made before, and play some of the script, while readers ask about
  // its pods. Then comes the quiet phase. The seed fixes what each thread sets out to do, but not how they interleave.
  History round(const Script& script, std::uint64_t seed) {
    Dice dice(seed);
    const std::size_t length = script.items.size() - dice.below(script.items.size() / 2);
    shares_.clear();
    for (std::size_t i = 0; i < kWriters; ++i) {
      shares_.emplace_back([&, i, own = dice()] { write(i, script, length, Dice(own)); });
    }
    for (std::size_t i = kWriters; i < kWriters + kReaders; ++i) {
      shares_.emplace_back([&, i, own = dice()] { read(logs_[i], script, length / 16, Dice(own)); });
    }
    team_.round();
    return rest();
  }

  // Deletes all that can be deleted.
  History clear() {
    for (std::size_t i = 0; i < kWriters; ++i) delete_all(i);
    return rest();
  }

  Stats stats() const { return callers_.engine->stats(); }

 private:
  static constexpr std::size_t kReaders = 2, kWorkers = 2;

  // A thread that wakes from a nap interrupts another in mid-call, so calls overlap even on one core.
  static void dawdle(Dice& dice, std::size_t odds) {
    if (dice.one_in(odds)) std::this_thread::sleep_for(std::chrono::microseconds(dice.below(100)));
  }

  void write(std::size_t writer, const Script& script, std::size_t length, Dice dice) {
    delete_all(writer);
    for (std::size_t i = 0; i < length; ++i) {
      if (owner_of(script.items[i]->name) != writer) continue;
      callers_.send(logs_[writer], script.items[i]);
      if (dice.one_in(4)) callers_.do_chores(logs_[writer], callers_.writers[writer], dice);
      dawdle(dice, 8);
    }
  }

  // Nodes go before their pods.
  void delete_all(std::size_t writer) {
    for (const auto* live : {&callers_.writers[writer].others, &callers_.writers[writer].pods}) {
      while (!live->empty()) callers_.send(logs_[writer], deletion_of(*live->begin()->second));
    }
  }

  // Often asks about the same pod again, and about the few that the other reader favours too.
  void read(History& log, const Script& script, std::size_t questions, Dice dice) {
    const std::size_t all = script.pending.size(), favourites = std::min<std::size_t>(2, all);
    for (std::size_t pod = 0; questions > 0; --questions) {
      if (dice.one_in(2)) pod = dice.below(dice.one_in(2) ? favourites : all);
      callers_.ask(log, script.pending[pod]->pod);
      dawdle(dice, 1);
    }
  }

  // Waits for a state in which no pending pod fits or can preempt, with calls that wake no worker. After a lost wake-up
  // none ever comes, so in the end it gives up.
  bool await_workers(History& log) {
    constexpr int kPatience = 20'000;
    for (int tries = 0; tries < kPatience; ++tries) {
      std::optional<Tick> tick;
      const auto refused = [&](const PodPtr& pod) {
        const Verdict verdict = callers_.ask(log, pod);
        const bool same_state = std::exchange(tick, verdict.tick).value_or(verdict.tick) == verdict.tick;
        return verdict.refusal && verdict.victims.empty() && same_state;
      };
      if (std::ranges::all_of(callers_.engine->pending(), refused)) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return false;
  }

  // The quiet phase. Returns all that has happened since the last.
  History rest() {
    History history;
    // Joining in would mend a lost wake-up, so it comes second. It ends once every attempt has been reported.
    if (await_workers(history)) callers_.work(history, Until::kIdle);

    const Moment called = now();
    const Listed listed{names_of(callers_.engine->pending()), true};
    for (History& log : logs_) {
      std::ranges::move(log, std::back_inserter(history));
      log.clear();
    }
    if (history.empty()) return history;
    const Tick tick = std::ranges::max_element(history, {}, &Call::tick)->tick;
    history.push_back({called, now(), tick, false, listed});
    return history;
  }

  Callers callers_;
  std::array<History, kWriters + kReaders + kWorkers> logs_;  // By thread, in that order.
  std::vector<std::thread> workers_;
  std::vector<std::function<void()>> shares_;  // Of this round: the writers', then the readers'.
  Team team_{kWriters + kReaders, [this](unsigned member) { shares_[member](); }};
};

}  // namespace ecache::kit
