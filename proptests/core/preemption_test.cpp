// Preemption for rules of a user's own, against a plain model of the example. Its licences are a cluster facet that
// move() edits, which none of Kubernetes' filters read.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "proptests/core/pick.hpp"
#include "spec/examples/seats/seats.hpp"

namespace seats {
namespace {

using ecache::checks::pick;
using Jobs = std::vector<Job>;

struct Plain {
  std::map<std::string, int> cores, seats;
  std::map<std::string, Job> jobs;

  // With just these jobs on the host, and the rest of the farm as it is.
  bool fits(const Job& job, const std::string& host, const Jobs& there) const {
    int busy = 0, taken = 0;
    for (const auto& [name, other] : jobs)
      taken += !other.node.empty() && other.node != host && other.product == job.product ? 1 : 0;
    for (const Job& other : there) busy += other.cores;
    for (const Job& other : there) taken += other.product == job.product ? 1 : 0;
    return busy + job.cores <= cores.at(host) && taken < seats.at(job.product);
  }

  // The nominees take room, and give none, so the run with them decides.
  Jobs staying(const Job& job, const std::string& host, bool with_lower) const {
    Jobs there;
    for (const auto& [name, other] : jobs) {
      const bool nominee = other.node.empty() && other.nominated == host && name != job.name;
      if (other.priority >= job.priority ? nominee || other.node == host : with_lower && other.node == host)
        there.push_back(other);
    }
    return there;
  }

  Jobs victims(const Job& job, const std::string& host) const {
    Jobs there = staying(job, host, false), lower, evicted;
    if (!fits(job, host, there)) return {};
    for (const auto& [name, other] : jobs) {
      if (other.node == host && other.priority < job.priority) lower.push_back(other);
    }
    std::ranges::stable_sort(lower, std::greater(), &Job::cores);
    for (const Job& other : lower) {
      there.push_back(other);
      if (fits(job, host, there)) continue;
      there.pop_back();
      evicted.push_back(other);
    }
    return evicted;
  }

  // Its feasible hosts, or else the host and the victims.
  std::vector<std::string> answer(const Job& job) const {
    std::vector<std::string> hosts, best;
    for (const auto& [host, size] : cores) {
      if (fits(job, host, staying(job, host, true))) hosts.push_back(host);
    }
    if (std::ranges::count(hosts, job.nominated) > 0) return {job.nominated};
    if (!hosts.empty()) return hosts;
    int least = INT_MAX;
    for (const auto& [host, size] : cores) {
      int lost = 0;
      std::vector<std::string> names;
      for (const Job& victim : victims(job, host)) {
        lost += victim.cores;
        names.push_back(victim.name);
      }
      if (lost == 0 || lost >= least) continue;
      least = lost;
      std::ranges::sort(names);
      best = {"on " + host};
      core::append(best, names);
    }
    return best;
  }
};

std::vector<std::string> answer_in(const Verdict& verdict) {
  std::vector<std::string> answer;
  answer.reserve(verdict.scores.size());
  for (const auto& [host, score] : verdict.scores) answer.push_back(host);
  if (!verdict.victims.empty()) answer.push_back("on " + verdict.nominated);
  core::append(answer, verdict.victims);
  return answer;
}

std::string any_host() { return checks::one_of({"a", "b", "c"}); }

Job any_job() {
  Job job{{.name = std::to_string(pick(12)), .priority = pick(4)}, 1 + pick(3), pick(2) == 0 ? "spice" : "matlab"};
  if (pick(2) == 0) job.node = any_host();
  if (job.node.empty() && pick(3) == 0) job.nominated = any_host();
  job.uid = job.node + std::to_string(pick(1000000));
  return job;
}

// INV-WHAT-IF PREEMPT-VICTIMS PREEMPT-WAKE NOMINATE-ROOM NOMINATE-FIRST
RC_GTEST_PROP(Preemption, TheExampleEqualsAPlainModel, ()) {
  Scheduler<Farm> farm({.preempt = Preempt::kEvict});
  Plain plain;
  const auto resize = [&](const std::string& host, const std::string& product) {
    plain.cores[host] = 2 + pick(5);
    plain.seats[product] = 1 + pick(5);
    farm.apply([&](Scheduler<Farm>::Edit& edit) {
      edit.set_present(edit.slot(host), true);
      edit.set<Cores>(edit.slot(host), plain.cores[host]);
      edit.set<Seats>(product, plain.seats[product]);
    });
  };
  resize("a", "spice");
  resize("b", "matlab");
  for (int round = 0; round < 40; ++round) {
    const Job job = any_job();
    if (pick(8) == 0) resize(any_host(), job.product);
    if (pick(4) == 0) {
      plain.jobs.erase(job.name);
      farm.remove(job.name);
    } else {
      plain.jobs[job.name] = job;
      farm.put(std::make_shared<const Job>(job));
    }
    while (const auto outcome = farm.step()) {
      if (!outcome->placed()) continue;
      std::vector<std::string> done{outcome->victims.empty() ? outcome->node : "on " + outcome->node};
      for (const auto& victim : outcome->victims) done.push_back(victim->name);
      const std::vector<std::string> expected = plain.answer(*outcome->pod);
      if (outcome->victims.empty()) RC_ASSERT(std::ranges::count(expected, outcome->node) == 1);
      if (!outcome->victims.empty()) RC_ASSERT(done == expected);
      for (const auto& victim : outcome->victims) plain.jobs.erase(victim->name);
      plain.jobs.at(outcome->pod->name).node = outcome->node;
    }
    for (const auto& left : farm.pending()) RC_ASSERT(plain.answer(*left.pod).empty());
    Job probe = any_job();
    probe.name = "probe";
    RC_ASSERT(answer_in(farm.verdict(probe)) == plain.answer(probe));
  }
}

class Promise : public testing::Test {
 protected:
  Promise() {
    farm.apply([](Scheduler<Farm>::Edit& edit) {
      edit.set_present(edit.slot("ash"), true);
      edit.set<Cores>(edit.slot("ash"), 2);
      edit.set<Seats>("", 9);
    });
    put({.name = "low", .node = "ash"});
    put({.name = "high", .priority = 2});
  }

  void put(const PodBase& base) { farm.put(std::make_shared<const Job>(Job{base, 2})); }
  bool fits_at(int priority) { return !farm.verdict({{.name = "probe", .priority = priority}}).scores.empty(); }

  Scheduler<Farm> farm{{.preempt = Preempt::kNominate}};
};

// PREEMPT-COMMIT
TEST_F(Promise, KeepsTheRoomAndThePodOutOfTheQueueUntilItIsForgotten) {
  const auto outcome = farm.step().value();
  EXPECT_FALSE(outcome.placed());
  EXPECT_EQ(outcome.nominated, "ash");
  EXPECT_EQ(outcome.victims.at(0)->name, "low");
  EXPECT_FALSE(fits_at(3)) << "The victim is still there.";
  farm.remove("low");
  put({.name = "high", .priority = 2, .created = 1});
  EXPECT_FALSE(farm.step());
  EXPECT_FALSE(fits_at(2));
  EXPECT_TRUE(fits_at(3));
  farm.forget("high", "");
  EXPECT_TRUE(fits_at(2));
  EXPECT_EQ(farm.step().value().node, "ash");
  EXPECT_EQ(farm.stats().conflicts, 0);
}

// PREEMPT-COMMIT
TEST_F(Promise, OutbidsOnlyTheNomineesOfLowerPriority) {
  farm.put(std::make_shared<const Job>(Job{{.name = "lower", .priority = 1, .nominated = "ash"}, 9}));
  farm.put(std::make_shared<const Job>(Job{{.name = "equal", .priority = 2, .nominated = "ash"}, 0}));
  const auto outcome = farm.step().value();
  ASSERT_EQ(outcome.outbid.size(), 1);
  EXPECT_EQ(outcome.outbid[0]->name, "lower");
}

}  // namespace
}  // namespace seats
