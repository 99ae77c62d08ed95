// A profile that was written for version 0.1.0 keeps working.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "kit/properties.hpp"
#include "proptests/core/pick.hpp"
#include "proptests/core/site.hpp"

namespace site {

// NOLINTNEXTLINE(misc-use-anonymous-namespace): RapidCheck looks for it in the namespace of Task.
static std::ostream& operator<<(std::ostream& out, const Task& task) {
  return out << task.name << " (" << task.cores << " cores, " << task.product << ", " << task.team << ", mixing "
             << static_cast<int>(task.mixing) << ", scratch " << task.scratch << ", host '" << task.node << "')";
}

namespace {

using ecache::checks::one_of;
using ecache::checks::pick;

struct Event {
  std::string text;
  std::function<void(Site::Edit&)> apply;

  void operator()(Site::Edit& edit) const { apply(edit); }
  friend std::ostream& operator<<(std::ostream& out, const Event& event) { return out << event.text; }
};

std::string any_host() { return one_of({"ash", "elm", "fir", "oak", "yew"}); }
std::string any_team() { return one_of({"red", "blue"}); }
std::string any_product() { return one_of({"spice", "spice", "matlab"}); }

Event any_event() {
  const int kind = pick(8);
  if (kind == 7) {
    const std::string place = one_of({"ash", "east"}), team = one_of({"", "red"});
    return {place + " is closed to '" + team + "'", closure(place, team)};
  }
  if (kind >= 5) {
    const std::string product = any_product();
    const int seats = one_of({9, 9, 1, 0});
    return {product + " = " + std::to_string(seats), licence(product, seats)};
  }
  const Host host{any_host(), pick(9), one_of({"east", "west", "north", ""}), pick(4) == 3};
  return {host.name + " = " + std::to_string(host.cores) + " in '" + host.rack + (host.spare ? "', spare" : "'"), host};
}

Task any_task() {
  const PodBase base{.name = std::to_string(pick(8)), .node = pick(4) == 3 ? any_host() : "", .priority = pick(2)};
  return {{base, 1 + pick(3), any_product()}, any_team(), static_cast<Mixing>(pick(4)), pick(2) == 1};
}

// PROMISE-EXACT, PROMISE-WAKE
RC_GTEST_PROP(Library, IsExact, ()) { kit::exactness<Site>(rc::gen::exec(any_event), rc::gen::exec(any_task)); }

// PROMISE-REUSE
RC_GTEST_PROP(Library, Reuses, ()) { kit::reuse<Site>(rc::gen::exec(any_event), rc::gen::exec(any_task)); }

// The properties compare the core with itself. These are the answers that version 0.1.0 gives.
class Answers : public testing::Test {
 protected:
  Answers() {
    scheduler.apply(licence("spice", 9));
    for (const Host& host : {Host{"ash", 8, "east"}, {"elm", 8, "west"}, {"fir", 8, "north", true}, {"oak", 2}})
      scheduler.apply(host);
  }

  static Task task(const char* name, const char* host, Mixing mixing = Mixing::kAny, bool scratch = false) {
    return {{{.name = name, .node = host}, 1, "spice"}, "red", mixing, scratch};
  }
  void put(const Task& task) { scheduler.put(std::make_shared<const Task>(task)); }
  std::string ask(const Task& task) { return kit::describe(scheduler.verdict(task)); }

  Scheduler<Site> scheduler{Options{.cache = true, .budget = 1U << 20U, .history = 100, .hash_mask = 0xff}};
};

TEST_F(Answers, ARackOfHostsThatAreNotCountedDoesNotExist) {
  scheduler.apply(Host{"oak"});
  put(task("a", "ash"));
  put(task("b", "elm"));
  EXPECT_EQ(ask(task("c", "", Mixing::kSpread)), "ash scores 10; elm scores 10; fir scores 28; ");
  scheduler.apply(Host{"fir", 8, "north"});  // Now the emptiest rack has none of the team.
  EXPECT_EQ(ask(task("c", "", Mixing::kSpread)), "fir scores 11; ");
}

TEST_F(Answers, AHostThatIsUnrankedGetsNothingAndIsOutsideTheRange) {
  put(task("a", "ash"));
  std::string points;
  for (const auto& [host, detail] : scheduler.verdict(task("b", ""), Detail::kRules).details)
    points += host + ' ' + std::to_string(detail.points.back().second) + "; ";
  EXPECT_EQ(points, "ash 3; elm 12; fir 0; oak 0; ");
}

TEST_F(Answers, AFilterThatJoinsAlsoReports) {
  scheduler.apply(closure("east", "red"));
  Task large = task("a", "", Mixing::kTogether, true);
  large.cores = 3;
  EXPECT_EQ(ask(large), "1 closed; 1 too few cores; 1 too small for a disk; 2 lacks red; ");
}

TEST_F(Answers, AReservationIsHeldUntilItsPodIsForgotten) {
  for (const char* host : {"elm", "fir"}) scheduler.apply(Host{host});
  for (const char* name : {"a", "b", "c"}) put(task(name, "", Mixing::kAny, true));
  EXPECT_TRUE(scheduler.keys(task("a", "")) == scheduler.keys(task("b", "")));
  std::string disks;
  const auto note = [&](const auto& outcome) {
    if (outcome.placed()) disks += outcome.pod->name + std::to_string(outcome.reservation.disk) + ' ';
  };
  scheduler.work(Until::kIdle, note);
  EXPECT_EQ(scheduler.pending().at(0).refusal->reasons.at(0).text, "no disk is free");

  scheduler.forget("a", "");
  scheduler.remove("a");
  scheduler.work(Until::kStopped, [&](const auto& outcome) {
    note(outcome);
    scheduler.stop();
  });
  EXPECT_EQ(disks, "a0 b1 c0 ");
  const Stats stats = scheduler.stats();
  EXPECT_EQ(stats.attempts, 4);
  EXPECT_GT(stats.hits, 0);
  EXPECT_EQ(stats.evictions, 0);
}

// Its raw scores are far past 2^31, and differ only in their last bits.
struct Largest {
  static constexpr auto kName = "Largest";
  static constexpr int kWeight = 1;
  static constexpr std::array kOptional{"normalise"};
  using Key = NoKey;
  static std::optional<Key> key(const Job& /*job*/) { return Key{}; }
  static std::int64_t score(Key /*none*/, View<Cores> host) { return (std::int64_t{1} << 52U) + host.get<Cores>(); }
  static int normalise(double raw, RangeOf<double> range) {
    return static_cast<int>(100 * (raw - range.low) / std::max(range.high - range.low, 1.0));
  }
};

struct BySize {
  using Pod = Job;
  using Facets = List<Cores, Busy>;
  using Filters = List<Room>;
  using Scores = List<Largest>;
  static void move(Editor<Facets>& /*edit*/, Slot /*host*/, const auto& /*before*/, const auto& /*after*/) {}
};

// INV-FIGURE
TEST(Library, ARuleMayTakeItsRangeInDoubles) {
  Scheduler<BySize> scheduler;
  const auto put_host = [&](const char* name, int cores) {
    scheduler.apply([&](auto& edit) {
      const Slot host = edit.slot(name);
      edit.set_present(host, true);
      edit.template set<Cores>(host, cores);
    });
  };
  const auto ask = [&] { return kit::describe(scheduler.verdict(Job{{"a"}, 2})); };
  put_host("ash", 2);
  put_host("elm", 3);
  put_host("fir", 6);
  put_host("oak", 1);  // Too small, and so outside the range.
  EXPECT_EQ(ask(), "ash scores 0; elm scores 25; fir scores 100; ");
  put_host("fir", 4);
  EXPECT_EQ(ask(), "ash scores 0; elm scores 50; fir scores 100; ");
}

}  // namespace
}  // namespace site
