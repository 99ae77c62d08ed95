// Plays a plan on fibers, and judges it.
#pragma once

#include "kit/parts/narrator.hpp"
#include "kit/parts/oracle.hpp"

namespace ecache::kit {

struct Finding {
  std::string fault;         // Empty if there is none.
  std::uint64_t digest = 0;  // Of the interleaving, and of the order and ticks of the calls.
};

struct Watch {
  bool tells = false;          // Prints the story as it happens, so that a crash leaves all that came before.
  Reached* reached = nullptr;  // Is added to.
};

// Fibers take turns, so what they share here needs no lock.
class Run {
  using enum Act::Kind;

 public:
  // `seed` fixes the interleaving.
  Run(const Subject& subject, const Plan& plan, std::uint64_t seed, const Watch& watch = {})
      : subject_(subject),
        plan_(plan),
        watch_(watch),
        fibers_(seed, std::size_t{20} << (seed % 3)),
        callers_(subject.engine(plan.options)),
        chores_dice_(seed) {
    if (watch.tells) narrator_.emplace(plan, fibers_);
    if (narrator_) fibers_.observer = [&](const FiberEvent& event) { narrator_->tell(event); };
    callers_.listener = [&](const Call& call) { note(call); };
    callers_.pause = [&] { fibers_.yield(); };
  }

  Finding play() {
    act_as(kSetUp);
    for (std::size_t actor = 0; actor < kActors; ++actor) {
      fibers_.spawn(name_of(actor), [this, actor] { act_as(actor); });
    }
    fibers_.run();
    if (slow_reports_ > 0) end_slow_reports();
    if (fault_.empty()) rest();
    if (fault_.empty()) stop();
    // A wrong result often causes what else went wrong, so it comes first. But a blocked worker may owe a report.
    if (fibers_.deadlock().empty()) judge();
    if (narrator_) narrator_->say(fault_.empty() ? "All is well." : "FAULT: " + fault_);
    return {fault_, Dice(digest_ + fibers_.digest())()};
  }

 private:
  void require(bool holds, const std::string& fault) {
    if (!holds && fault_.empty()) fault_ = fault;
  }

  void reach(std::string_view what, bool happened = true) const {
    if (watch_.reached != nullptr) (*watch_.reached)[what] += happened ? 1 : 0;
  }

  void act_as(std::size_t actor) {
    for (const Act& act : plan_.acts) {
      if (act.actor != actor) continue;
      reach(call_of(act));
      if (narrator_ && act.kind != kSend && act.kind != kChores) narrator_->tell("calls " + std::string(call_of(act)));
      if (act.kind == kStop) stopped_ = true;
      if (act.kind == kCount) {
        check_stats();
      } else if (act.kind == kServe || act.kind == kServeSlowly) {
        serve(act.kind == kServeSlowly);
      } else {
        perform(act, callers_, log_, chores_dice_);
      }
    }
    ++actors_done_;
  }

  // Each actor may have one attempt that is counted and not reported, or reported and not counted.
  void check_stats() {
    const std::size_t before = attempts_;
    const std::size_t counted = callers_.engine->stats().attempts;
    require(counted + kActors >= before && counted <= attempts_ + kActors, "stats() is far from the reports");
  }

  void serve(bool slowly) {
    ++serving_;
    callers_.work(log_, Until::kStopped, [&](const Result& result) {
      // Nobody need hear of a commit until its report ends, so only another report may hold its worker up.
      if (result.committed != 0 || !std::exchange(slowly, false)) return;
      std::unique_lock lock(gate_);
      ++slow_reports_;
      while (!gate_is_open_) gate_opened_.wait(lock);
    });
    --serving_;
  }

  void note(const Call& call) {
    if (narrator_) narrator_->tell(call);
    digest_ = Dice(digest_ + 16 * call.tick + call.step.index())();
    const bool conflict = std::holds_alternative<Conflicted>(call.step);
    attempts_ += conflict || std::holds_alternative<Decided>(call.step) ? 1 : 0;
    conflicts_ += conflict ? 1 : 0;
    reach("a conflict", conflict);
    const auto* committed = std::get_if<Committed>(&call.step);
    reach("a commit after another write", committed != nullptr && call.tick > committed->decided + 1);
  }

  // Nothing can run, so no signal is on its way. A worker that sleeps now must have nothing to do (ORD-SLEEP).
  void require_no_work(std::size_t sleepers) {
    if (narrator_) narrator_->say("Nothing can run.");
    if (sleepers == 0 || stopped_) return;
    require(!callers_.step(log_), "a lost wake-up: a worker slept, and there was an attempt to make");
  }

  void end_slow_reports() {
    reach("a sleeper beside a slow report", serving_ > slow_reports_);
    require_no_work(serving_ - slow_reports_);
    gate_is_open_ = true;
    gate_opened_.notify_all();
    fibers_.run();
  }

  void rest() {
    const std::size_t sleepers = stopped_ ? 0 : serving_;
    if (actors_done_ + sleepers <= kActors) return require(false, "a deadlock: " + fibers_.deadlock());
    require_no_work(sleepers);
    callers_.come_to_rest(log_);
    const Stats stats = callers_.engine->stats();
    require(stats.attempts == attempts_ && stats.conflicts == conflicts_, "stats() differs from the reports");
    reach("a hit", stats.hits > 0);
    reach("an evicted table", stats.evictions > 0);
  }

  void stop() {
    callers_.engine->stop();
    fibers_.run();
    require(fibers_.deadlock().empty(), "a deadlock after stop(): " + fibers_.deadlock());
  }

  void judge() {
    const std::string fault = Oracle(subject_.judge(plan_.options)).check(log_, *plan_.script);
    if (!fault.empty()) fault_ = fault.substr(0, fault.find('\n'));
    if (watch_.reached != nullptr) count(log_, plan_.options.preempt, *watch_.reached);
  }

  const Subject& subject_;
  const Plan& plan_;
  Watch watch_;
  Fibers fibers_;
  Callers callers_;
  std::optional<Narrator> narrator_;
  History log_;
  Dice chores_dice_;
  FiberSync::mutex gate_;  // Slow reports wait at it.
  FiberSync::condition_variable gate_opened_;
  bool gate_is_open_ = false, stopped_ = false;
  std::size_t actors_done_ = 0;  // The set-up is one.
  std::size_t serving_ = 0, slow_reports_ = 0, attempts_ = 0, conflicts_ = 0;
  std::string fault_;
  std::uint64_t digest_ = 0;
};

}  // namespace ecache::kit
