// The kit's threads check, on the toy and on Kubernetes' rules, and that it can fail. ECACHE_SEED picks one run.
#include "kit/threads.hpp"

#include <gtest/gtest.h>

#include "stress/toy.hpp"
#ifdef ECACHE_KUBERNETES
#include "stress/kubernetes.hpp"
#endif

namespace ecache::stress {
namespace {

using namespace kit;

#ifdef ECACHE_KUBERNETES
// PROMISE-LINEAR PROMISE-COMMIT PROMISE-WAKE COMMIT-ASSUME ORD-PUBLISH ORD-PIN ORD-LEASE ORD-FRESH ORD-QUEUE ORD-SLEEP
// COMMIT-ONLY COMMIT-WHAT-IF PREEMPT-COMMIT PREEMPT-WAKE
TEST(Threads, AgreeWithTheModel) {
  const Runs runs = as_set({.count = 34, .must_reach = Reach::kEverything});
  std::size_t pinned = 0;
  ASSERT_EQ(run_on_threads(kubernetes(&pinned), runs), "");
  EXPECT_TRUE(pinned > 0 || runs.must_reach == Reach::kNothing) << "no pinned pod was bound";
}
#endif

TEST(ToyThreads, AgreeWithTheToyModel) {
  EXPECT_EQ(run_on_threads(toy::modelled<StdSync>(), as_set({.count = 7, .must_reach = Reach::kEverything})), "");
}

TEST(ToyThreads, AgreeWithTheReference) {
  EXPECT_TRUE(
      threads<toy::Profile>(rc::gen::exec(toy::any_event), rc::gen::exec(toy::any_pod), {.count = 2, .first_seed = 5}));
}

TEST(ThreadsSelfTest, FindsARuleWithHiddenState) {
  const toy::Planting planting(toy::Planted::kStaleScore);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, " got the ", run_on_threads(toy::referenced<StdSync>(), {.count = 3}));
}

// Each judge must reject what follows.
std::vector<Subject> subjects() {
  std::vector all{toy::modelled<StdSync>(), toy::referenced<StdSync>()};
#ifdef ECACHE_KUBERNETES
  all.push_back(kubernetes());
#endif
  return all;
}

// A true history, to doctor.
class Recording {
 public:
  // It goes on until it has reached what is `wanted`.
  Recording(const Subject& subject, std::uint64_t seed, std::string_view wanted)
      : subject_(subject), options_(options_for(subject, seed)) {
    const Script script = subject.usable_script(seed, options_.preempt != Preempt::kNever, 200);
    Rig rig(subject.engine(options_));
    Reached reached;
    while (reached[wanted] == 0 && history_.size() < 100'000) {
      const History round = rig.round(script, history_.size());
      count(round, options_.preempt, reached);
      history_.insert(history_.end(), round.begin(), round.end());
    }
    EXPECT_GT(reached[wanted], 0U);
    EXPECT_EQ(Oracle(subject.judge(options_)).check(history_), "");
  }

  void expect(const char* fault, void (*doctor)(History&)) const {
    History doctored = history_;
    doctor(doctored);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, fault, Oracle(subject_.judge(options_)).check(doctored));
  }

 private:
  const Subject& subject_;
  Options options_;
  History history_;
};

template <class T>
Call& last(History& history) {
  const auto rank = [](const Call& call) { return std::pair(std::holds_alternative<T>(call.step), call.tick); };
  return *std::ranges::max_element(history, {}, rank);
}

template <class T>
T& last_step(History& history) {
  return std::get<T>(last<T>(history).step);
}

template <class T>
T& evicting(History& history) {
  const auto has_victims = [](const Call& call) {
    return std::holds_alternative<T>(call.step) && !std::get<T>(call.step).victims.empty();
  };
  return std::get<T>(std::ranges::find_if(history, has_victims)->step);
}

TEST(ThreadsSelfTest, RejectsADoctoredHistory) {
  for (const Subject& subject : subjects()) {
    const Recording run(subject, 1, "a binding");
    run.expect("got the verdict", [](History& h) { last_step<Asked>(h).verdict.scores.emplace_back("nowhere", 1); });
    run.expect("got the decision", [](History& h) { last_step<Decided>(h).node = "nowhere"; });
    run.expect("got the decision", [](History& h) {
      auto& refusal = last_step<Decided>(h).refusal;
      refusal = refusal ? nullptr : std::make_shared<Refusal>(Refusal{99});
    });
    run.expect("could not be bound", [](History& h) { last_step<Committed>(h).node = "nowhere"; });
    run.expect("the queue differs", [](History& h) { last_step<Listed>(h).pending.emplace_back("nobody"); });
    run.expect("missing or repeated", [](History& h) { ++last<ItemPtr>(h).tick; });
    // Right for its tick, but from before that state existed, and then from after it had gone.
    run.expect("returned before", [](History& h) { last<Asked>(h).called = last<Asked>(h).returned = 0; });
    run.expect("returned before", [](History& h) { last<Committed>(h).called = now(); });
  }
}

TEST(ThreadsSelfTest, RejectsADoctoredEviction) {
  for (const Subject& subject : subjects()) {
    const Recording run(subject, 5, "an eviction");
    run.expect("got the decision", [](History& h) { evicting<Decided>(h).victims.clear(); });
    run.expect("could not be bound", [](History& h) { evicting<Committed>(h).victims.insert("default/gone-already"); });
    run.expect("outbid the wrong pods", [](History& h) { evicting<Committed>(h).outbid.insert("default/nobody"); });
  }
}

// A script's events with no worker to follow them, as after a lost wake-up.
TEST(ThreadsSelfTest, RejectsAPodLeftWaiting) {
  for (const Subject& subject : subjects()) {
    const std::unique_ptr<Judge> judge = subject.judge({});
    const Script script = subject.usable_script(1, false, 200);
    History history;
    for (const ItemPtr& item : script.items) {
      judge->write(*item);
      history.push_back({now(), now(), history.size() / 2 + 1, true, item});
      history.push_back({now(), now(), history.back().tick, false, Listed{names_of(judge->pending()), true}});
    }
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "still waits", Oracle(subject.judge({})).check(history));
  }
}

#ifdef ECACHE_TSAN
// The history's clock puts the two writes in order, and must not hide that no lock does.
void race() {
  StdSync::var<int> unguarded;
  const Moment start = now();
  std::thread other([&] {
    ++unguarded.write();
    now();
  });
  for (Moment ours = start + 1; now() == ours; ++ours) std::this_thread::yield();
  ++unguarded.write();
  other.join();
  std::exit(unguarded.read());  // NOLINT(concurrency-mt-unsafe): the other thread has ended.
}

TEST(ThreadsSelfTest, ReportsAPlantedRace) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(race(), testing::ExitedWithCode(66), "ThreadSanitizer: data race");
}

// The counter changes no answer, so only the sanitizer can see it.
void count_in_a_rule() {
  const toy::Planting planting(toy::Planted::kRacyCounter);
  run_on_threads(toy::referenced<StdSync>(), {.count = 2});
  std::exit(0);  // NOLINT(concurrency-mt-unsafe): the other threads have ended.
}

TEST(ThreadsSelfTest, ReportsARaceInARule) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(count_in_a_rule(), testing::ExitedWithCode(66), "ThreadSanitizer: data race");
}
#endif

}  // namespace
}  // namespace ecache::stress
