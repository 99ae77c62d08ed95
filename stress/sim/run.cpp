#include "stress/sim/run.hpp"

#include <cstdio>

#include "stress/sim/engine.hpp"
#include "stress/sim/fibers.hpp"
#include "stress/sim/story.hpp"

namespace ecache::sim {
namespace {

using stress::Moment;
using stress::now;

// Fibers take turns, so what they share here needs no lock.
class Run {
  using enum Act::Kind;

 public:
  Run(const Plan& plan, std::uint64_t seed, const Watch& watch)
      : plan_(plan),
        watch_(watch),
        fibers_(seed, std::size_t{20} << (seed % 3)),
        callers_(plan.options),
        chores_dice_(seed) {
    if (watch.tells) story_.emplace(plan, fibers_);
    if (story_) fibers_.observer = [&](const Event& event) { story_->tell(event); };
    callers_.listener = [&](const stress::Call<stress::Step>& call) {
      if (story_) story_->tell(call);
      reach("forget()", std::holds_alternative<stress::Forgot>(call.step));
      digest_ = mix(digest_, mix(call.tick, call.step.index()));
    };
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
    if (story_) story_->say(fault_.empty() ? "All is well." : "FAULT: " + fault_);
    return {fault_, mix(digest_, fibers_.digest())};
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
      if (story_ && act.kind != kSend && act.kind != kChores) story_->tell("calls " + std::string(call_of(act)));
      perform(act);
    }
    ++actors_done_;
  }

  void perform(const Act& act) {
    const auto pod = [](const stress::ItemPtr& item) { return std::get<kube::PodPtr>(item->real.value); };
    switch (act.kind) {
      case kSend:
        return callers_.send(callers_.writers[stress::owner_of(act.item->real.name)], act.item);
      case kChores:
        return callers_.do_chores(callers_.writers[act.actor], *plan_.script, chores_dice_);
      case kAsk:
      case kExplain:
        return void(callers_.ask(log_, pod(act.item), act.kind == kAsk ? Detail::kScores : Detail::kRules));
      case kCompare:
        return observe([&]() -> std::optional<stress::Step> {
          if (!callers_.engine.same_class(*pod(act.item), *pod(act.other))) return std::nullopt;
          return stress::Alike{pod(act.item), pod(act.other)};
        });
      case kLook:
        return look();
      case kList:
        return observe([&] { return std::optional<stress::Step>(stress::Listed{callers_.pending()}); });
      case kCount:
        return count();
      case kStep:
        return void(step());
      case kWork:
        return callers_.work(log_, Until::kIdle, [&](const Engine::Result& result) { note(result); });
      case kServe:
      case kServeSlowly:
        return serve(act.kind == kServeSlowly);
      case kStop:
        stopped_ = true;
        return callers_.engine.stop();
    }
  }

  // For a call that names no tick. It can be judged only if no write came between the snapshots around it.
  void observe(const auto& call) {
    const Moment called = now();
    const Tick tick = callers_.engine.tick();
    const std::optional<stress::Step> step = call();
    if (step && callers_.engine.tick() == tick) callers_.record(log_, {called, now(), tick, false, *step});
  }

  void look() {
    const Moment called = now();
    const auto [tick, nodes] = callers_.engine.nodes();
    callers_.record(log_, {called, now(), tick, false, stress::Looked{nodes}});
  }

  // Each actor may have one attempt that is counted and not reported, or reported and not counted.
  void count() {
    const std::size_t before = attempts_;
    const std::size_t counted = callers_.engine.stats().attempts;
    require(counted + kActors >= before && counted <= attempts_ + kActors, "stats() is far from the reports");
  }

  bool step() {
    const Moment called = now();
    const std::optional<Engine::Result> result = callers_.engine.step();
    if (!result) return false;
    callers_.attempted(log_, called, now(), *result);
    note(*result);
    return true;
  }

  void serve(bool slowly) {
    ++serving_;
    callers_.work(log_, Until::kStopped, [&](const Engine::Result& result) {
      note(result);
      // Nobody need hear of a commit until its report ends, so only another report may hold its worker up.
      if (result.committed != 0 || !std::exchange(slowly, false)) return;
      std::unique_lock lock(gate_);
      ++slow_reports_;
      while (!gate_is_open_) gate_opened_.wait(lock);
    });
    --serving_;
  }

  void note(const Engine::Result& result) {
    const bool conflict = result.committed == 0 && !result.refusal;
    ++attempts_;
    conflicts_ += conflict ? 1 : 0;
    if (story_ && conflict) story_->tell("has a conflict over " + result.pod->name);
    reach("a conflict", conflict);
    reach("a refusal", result.refusal != nullptr);
    reach("a binding", result.placed());
    reach("a commit after another write", result.committed > result.decided + 1);
    reach("an eviction", result.placed() && !result.victims.empty());
    reach("a nomination", !result.nominated.empty());
    reach("an outbid nominee", result.committed != 0 && !result.outbid.empty());
  }

  // Nothing can run, so no signal is on its way. A worker that sleeps now must have nothing to do (ORD-SLEEP).
  void require_no_work(std::size_t sleepers) {
    if (story_) story_->say("Nothing can run.");
    if (sleepers > 0 && !stopped_) require(!step(), "a lost wake-up: a worker slept, and there was an attempt to make");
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
    while (step()) continue;
    observe([&] { return std::optional<stress::Step>(stress::Rested{callers_.pending()}); });
    const Stats stats = callers_.engine.stats();
    require(stats.attempts == attempts_ && stats.conflicts == conflicts_, "stats() differs from the reports");
    reach("a hit", stats.hits > 0);
    reach("an evicted table", stats.evictions > 0);
  }

  void stop() {
    perform({kSetUp, kStop});
    fibers_.run();
    require(fibers_.deadlock().empty(), "a deadlock after stop(): " + fibers_.deadlock());
  }

  void judge() {
    for (stress::Writer& writer : callers_.writers) std::ranges::move(writer.log, std::back_inserter(log_));
    const std::string fault = stress::Oracle(plan_.options.preempt).check(log_, *plan_.script);
    if (!fault.empty()) fault_ = fault.substr(0, fault.find('\n'));
  }

  const Plan& plan_;
  Watch watch_;
  Fibers fibers_;
  stress::Callers<Engine> callers_;
  std::optional<Story> story_;
  stress::History<stress::Step> log_;  // Of all but the writers.
  std::minstd_rand chores_dice_;
  FiberSync::mutex gate_;  // Slow reports wait at it.
  FiberSync::condition_variable gate_opened_;
  bool gate_is_open_ = false, stopped_ = false;
  std::size_t actors_done_ = 0;  // The set-up is one.
  std::size_t serving_ = 0, slow_reports_ = 0, attempts_ = 0, conflicts_ = 0;
  std::string fault_;
  std::uint64_t digest_ = 0;
};

}  // namespace

Finding run(const Plan& plan, std::uint64_t seed, const Watch& watch) { return Run(plan, seed, watch).play(); }

}  // namespace ecache::sim
