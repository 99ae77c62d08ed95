// Writers, readers and workers on real threads, judged by the model. ECACHE_SEED picks one run; see also ci/test soak.
#include <gtest/gtest.h>
#include <malloc.h>
#include <sanitizer/allocator_interface.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/threads/sync.hpp"
#include "proptests/lockstep/only_node.hpp"
#include "stress/threads/rig.hpp"

namespace ecache::stress {
namespace {

constexpr int kSeeds = 34, kRounds = 20;

std::optional<std::uint64_t> setting(const char* name) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets a variable.
  return text == nullptr ? std::nullopt : std::optional(std::stoull(text));
}

std::string replay_command(std::uint64_t seed) {
  return "ECACHE_SEED=" + std::to_string(seed) + " " + std::filesystem::read_symlink("/proc/self/exe").string() +
         " --gtest_filter=Threads.AgreeWithTheModel";
}

// Room for a class or a few, sometimes with a history that the queue often overruns, or with every hash alike.
// Two seeds in seven preempt.
Options options_for(std::uint64_t seed) {
  Preempt preempt = Preempt::kNever;
  if (seed % 7 == 5) preempt = Preempt::kEvict;
  if (seed % 7 == 6) preempt = Preempt::kNominate;
  return {.budget = std::array{16'000U, 24'000U, 40'000U}[seed % 3],
          .history = std::array{1024U, 1U, 1024U, 8U}[seed % 4],
          .hash_mask = seed % 5 == 0 ? 0 : ~0UL,
          .preempt = preempt};
}

struct Counts {
  std::size_t operations = 0;  // Events, forgets, verdicts and attempts that had no conflict.
  std::size_t overlaps = 0;    // Verdicts with a write's return inside their call.
  std::size_t verdicts = 0, bindings = 0, refusals = 0, forgets = 0;
  std::size_t pinned = 0;  // Of the bindings.
  std::size_t outbids = 0;
  std::map<Preempt, std::size_t> preemptions;

  void add(const History<Step>& history, Preempt preempt = Preempt::kNever) {
    std::vector<Moment> writes;
    for (const Call<Step>& call : history) {
      if (call.writes) writes.push_back(call.returned);
    }
    std::ranges::sort(writes);
    for (const auto& [called, returned, tick, wrote, step] : history) {
      const auto* decided = std::get_if<Decided>(&step);
      const bool asked = std::holds_alternative<Asked>(step), committed = std::holds_alternative<Committed>(step);
      operations += committed || std::holds_alternative<Rested>(step) ? 0 : 1;
      overlaps += asked && std::ranges::lower_bound(writes, called) != std::ranges::lower_bound(writes, returned);
      verdicts += asked;
      bindings += committed;
      pinned += committed && lockstep::has_only_node(*std::get<Committed>(step).pod);
      preemptions[preempt] += committed && !std::get<Committed>(step).victims.empty();
      outbids += committed ? std::get<Committed>(step).outbid.size() : 0;
      refusals += decided != nullptr && decided->refusal;
      forgets += std::holds_alternative<Forgot>(step);
    }
  }
};

// An engine, with the oracle that follows it.
struct Subject {
  explicit Subject(const Options& options) : preempt(options.preempt), rig(options), oracle(preempt) {}

  // Plays one script at least `rounds` times, and on for a while if it has yet to reach what it is there to test.
  void run(std::uint64_t seed, int rounds, Counts& counts) {
    SCOPED_TRACE("replay: " + replay_command(seed));
    const Script script(seed, {.preemption = preempt != Preempt::kNever});
    const Stats before = rig.stats();
    const std::size_t overlaps = counts.overlaps;
    const auto reached = [&] {
      return counts.overlaps > overlaps && rig.stats().hits > before.hits && rig.stats().evictions > before.evictions;
    };
    for (int round = 0; round < rounds || (round < 10 * rounds && !reached()); ++round) {
      const History<Step> history = rig.round(script, mix(seed, round));
      const std::string fault = oracle.check(history, script);
      ASSERT_TRUE(fault.empty()) << "in round " << round << ", " << fault;
      counts.add(history, preempt);
    }
    ASSERT_TRUE(reached()) << "the run had no overlap, no hit or no eviction";
    ASSERT_EQ(oracle.check(rig.clear(), script), "");
  }

  Preempt preempt;
  Rig rig;
  Oracle oracle;
};

// PROMISE-LINEAR PROMISE-COMMIT PROMISE-WAKE COMMIT-ASSUME ORD-PUBLISH ORD-PIN ORD-LEASE ORD-FRESH ORD-QUEUE ORD-SLEEP
// COMMIT-ONLY COMMIT-WHAT-IF PREEMPT-COMMIT PREEMPT-WAKE
TEST(Threads, AgreeWithTheModel) {
  const auto only = setting("ECACHE_SEED");
  Counts all;
  std::size_t conflicts = 0;
  for (std::uint64_t seed = only.value_or(1); seed <= only.value_or(kSeeds); ++seed) {
    std::printf("%s\n", replay_command(seed).c_str());  // Beforehand, since a sanitizer's report may end the program.
    std::fflush(stdout);
    Subject subject(options_for(seed));
    ASSERT_NO_FATAL_FAILURE(subject.run(seed, only ? 10 * kRounds : kRounds, all));
    conflicts += subject.rig.stats().conflicts;
  }
  std::printf("%zu operations: %zu verdicts (%zu overlapped a write), %zu bindings, %zu refusals, %zu forgets\n",
              all.operations, all.verdicts, all.overlaps, all.bindings, all.refusals, all.forgets);
  std::printf("%zu attempts had a conflict, and %zu bindings were of pinned pods\n", conflicts, all.pinned);
  const std::size_t evicted = all.preemptions[Preempt::kEvict], nominated = all.preemptions[Preempt::kNominate];
  std::printf("%zu pods evicted others, %zu were nominated, and %zu were outbid\n", evicted, nominated, all.outbids);
  if (only) return;
  EXPECT_GT(std::min({all.bindings, all.refusals, all.forgets, all.pinned, evicted, nominated, all.outbids}), 0U);
}

template <class T>
Call<Step>& last(History<Step>& history) {
  const auto rank = [](const Call<Step>& call) { return std::pair(std::holds_alternative<T>(call.step), call.tick); };
  return *std::ranges::max_element(history, {}, rank);
}

template <class T>
T& last_step(History<Step>& history) {
  return std::get<T>(last<T>(history).step);
}

TEST(ThreadsSelfTest, RejectsADoctoredHistory) {
  const Script script(1);
  Rig rig(options_for(1));
  History<Step> history;
  for (Counts counts; counts.bindings == 0; counts.add(history)) {
    ASSERT_LT(history.size(), 100'000U) << "nothing is ever bound";
    std::ranges::move(rig.round(script, history.size()), std::back_inserter(history));
  }
  ASSERT_EQ(Oracle().check(history, script), "");

  using Doctor = void (*)(History<Step>&);
  const std::pair<const char*, Doctor> doctors[] = {
      {"got the verdict", [](auto& h) { last_step<Asked>(h).verdict.scores.emplace_back("nowhere", 1); }},
      {"got the decision", [](auto& h) { last_step<Decided>(h).node = "nowhere"; }},
      {"got the decision", [](auto& h) { last_step<Decided>(h).refusal = std::make_shared<Refusal>(Refusal{99}); }},
      {"could not be bound", [](auto& h) { last_step<Committed>(h).node = "nowhere"; }},
      {"the queue differs", [](auto& h) { last_step<Rested>(h).pending.emplace_back("nobody"); }},
      {"missing or repeated", [](auto& h) { ++last<ItemPtr>(h).tick; }},
      // Right for its tick, but from before that state existed, and then from after it had gone.
      {"returned before", [](auto& h) { last<Asked>(h).called = last<Asked>(h).returned = 0; }},
      {"returned before", [](auto& h) { last<Committed>(h).called = now(); }},
  };
  for (const auto& [fault, doctor] : doctors) {
    History<Step> doctored = history;
    doctor(doctored);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, fault, Oracle().check(doctored, script));
  }
}

TEST(ThreadsSelfTest, RejectsADoctoredEviction) {
  const Script script(5, {.preemption = true});
  Rig rig({.preempt = Preempt::kEvict});
  History<Step> history;
  for (Counts counts; counts.preemptions[Preempt::kEvict] == 0; counts.add(history, Preempt::kEvict)) {
    ASSERT_LT(history.size(), 100'000U) << "nothing is ever evicted";
    std::ranges::move(rig.round(script, history.size()), std::back_inserter(history));
  }
  ASSERT_EQ(Oracle(Preempt::kEvict).check(history, script), "");

  const auto fault_after = [&](const auto& doctor) {
    History<Step> doctored = history;
    for (Call<Step>& call : doctored) doctor(call.step);
    return Oracle(Preempt::kEvict).check(doctored, script);
  };
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "got the decision", fault_after([](Step& step) {
                        if (auto* decided = std::get_if<Decided>(&step)) decided->victims.clear();
                      }));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "could not be bound", fault_after([](Step& step) {
                        auto* committed = std::get_if<Committed>(&step);
                        if (committed != nullptr && !committed->victims.empty())
                          committed->victims.insert("default/evicted-already");
                      }));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "outbid the wrong pods", fault_after([](Step& step) {
                        if (auto* committed = std::get_if<Committed>(&step)) committed->outbid.insert("default/nobody");
                      }));
}

// A script's events with no worker to follow them, as after a lost wake-up.
TEST(ThreadsSelfTest, RejectsAPodLeftWaiting) {
  const Script script(1);
  model::Model model;
  History<Step> history;
  for (const ItemPtr& item : script.items) {
    model.apply(item->deleted ? "DELETED" : "MODIFIED", item->modelled);
    history.push_back({now(), now(), history.size() / 2 + 1, true, item});
    history.push_back({now(), now(), history.back().tick, false, Rested{model.pending()}});
  }
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "still waits", Oracle().check(history, script));
}

#if __has_feature(thread_sanitizer)
// The history's clock puts the two writes in order, and must not hide that no lock does.
void race() {
  StdSync::var<int> unguarded;
  const Moment start = now();
  std::jthread other([&] {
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
#endif

double resident_mib() {
  double size = 0, pages = 0;
  std::ifstream("/proc/self/statm") >> size >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

// What the program has allocated and not freed, without the sanitizer's own memory.
double heap_mib() {
#if __has_feature(thread_sanitizer) || __has_feature(address_sanitizer)
  return static_cast<double>(__sanitizer_get_current_allocated_bytes()) / (1 << 20);
#else
  return static_cast<double>(mallinfo2().uordblks) / (1 << 20);
#endif
}

// PROMISE-BOUNDED. Two engines, one of which preempts, play three scripts in four, so that whatever they leak adds up.
TEST(Threads, Soak) {
  const std::uint64_t minutes = setting("ECACHE_SOAK_MINUTES").value_or(0);
  if (minutes == 0) GTEST_SKIP() << "run ci/test soak MINUTES";
  std::array<Subject, 2> lasting = {Subject(options_for(2)), Subject(options_for(6))};
  Counts counts;
  std::vector<double> resident;
  double peak_resident = 0, peak_heap = 0;
  const auto start = std::chrono::steady_clock::now();
  for (std::uint64_t seed = 1; resident.size() < minutes; ++seed) {
    std::optional<Subject> brief;
    ASSERT_NO_FATAL_FAILURE(
        (seed % 4 == 0 ? brief.emplace(options_for(seed / 4)) : lasting[seed % 4 / 3]).run(seed, 50, counts));
    if (std::chrono::steady_clock::now() - start < std::chrono::minutes(resident.size() + 1)) continue;
    resident.push_back(resident_mib());
    std::printf(
        "minute %zu: %zu operations checked, %zu of them verdicts and %zu attempts; %.1f MiB resident, %.2f on the "
        "heap\n",
        resident.size(), counts.operations, counts.verdicts, counts.bindings + counts.refusals, resident.back(),
        heap_mib());
    std::fflush(stdout);
    // The first quarter fills the allocator's and the sanitizer's own pools, which the sanitizer empties now and then.
    if (resident.size() <= minutes / 4 + 1) {
      peak_resident = std::max(peak_resident, resident.back());
      peak_heap = std::max(peak_heap, heap_mib());
    }
    ASSERT_LE(resident.back(), 1.1 * peak_resident) << "resident memory grows";
    ASSERT_LE(heap_mib(), peak_heap + 1) << "the heap grows";
  }
}

}  // namespace
}  // namespace ecache::stress
