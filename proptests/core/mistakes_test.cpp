// Mistakes that show only as a program runs. Each must end it with a message. An exception that reached the caller
// would leave a table leased or a class with a worker, and the next call would hang.
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include "proptests/core/failing_new.hpp"
#include "proptests/core/site.hpp"

namespace site {
namespace {

// `story` runs in a child process. GoogleTest fails it if it returns or throws, and the alarm if it hangs.
void expect_stop(const std::function<void()>& story, const std::string& message) {
  const auto in_child = [&] {
    const rlimit no_core_file{};
    setrlimit(RLIMIT_CORE, &no_core_file);
    alarm(60);
    story();
  };
  EXPECT_EXIT(in_child(), testing::KilledBySignal(SIGABRT), message);
}

// What the rules below do. One profile holds every mistake, since each instance of Scheduler is slow to compile.
struct Conduct {
  int score = 0;
  std::int64_t wide_score = 0, raw = 0, points = 0, tally_raw = 0;
  std::uint64_t reasons = 0;
  unsigned tally_reasons = 0;
  bool names_topics = true;
  std::size_t history = 1;
  std::string_view throws_in{};
};
Conduct conduct;

template <class T>
T unless_it_throws(const char* function, T result) {
  if (conduct.throws_in == function) throw std::runtime_error(std::string("thrown in ") + function);
  return result;
}

struct EveryJob {
  static constexpr auto kName = "Careless";
  static constexpr int kWeight = 1;
  using Key = NoKey;
  static std::optional<Key> key(const Job& /*job*/) { return unless_it_throws("key", Key{}); }
};
struct CarelessFilter : EveryJob {
  static constexpr std::array kReasons{"first", "second"};
  static std::uint64_t refuses(Key /*none*/, View<Busy> /*host*/) {
    return unless_it_throws("refuses", conduct.reasons);
  }
};
struct CarelessScore : EveryJob {
  static int score(Key /*none*/, View<Busy> /*host*/) { return unless_it_throws("score", conduct.score); }
};
struct WideScore : EveryJob {
  static std::int64_t score(Key /*none*/, View<Busy> /*host*/) { return conduct.wide_score; }
};
struct ScaledScore : EveryJob {
  static constexpr std::array kOptional{"normalise"};
  static std::int64_t score(Key /*none*/, View<Busy> /*host*/) { return conduct.raw; }
  static std::int64_t normalise(int raw, Range /*range*/) {
    return unless_it_throws("normalise", raw + conduct.points);
  }
};

struct CarelessTally : BusyCores {
  static int count(Key /*none*/, View<Busy> /*host*/) { return unless_it_throws("count", 0); }
};
struct EveryRack {
  static constexpr auto kName = "CarelessOfRacks";
  static constexpr int kWeight = 1;
  using Tally = CarelessTally;
  using Key = Power::Key;
  static Key key(const Job& job) { return Power::key(job); }
  static int figure(const Power::Term& /*term*/, const auto& /*totals*/) { return unless_it_throws("figure", 0); }
};
struct RackFilter : EveryRack {
  static constexpr std::array kReasons{"first"};
  static unsigned refuses(int /*figure*/, Place<int> /*host*/) { return conduct.tally_reasons; }
};
struct RackScore : EveryRack {
  static double score(int /*figure*/, Place<int> /*host*/) { return 0; }
  static std::int64_t raw(const Key& /*terms*/, double /*sum*/) { return conduct.tally_raw; }
};

struct Careless {
  using Pod = Job;
  using Facets = List<Busy, Rack, Teams>;
  using Filters = List<CarelessFilter, RackFilter>;
  using Scores = List<CarelessScore, WideScore, ScaledScore, RackScore>;
  static void move(Editor<Facets>& edit, Slot host, const auto& /*before*/, const auto& /*after*/) {
    const std::vector<Topic> topics(conduct.names_topics ? 1 : 0, topic("red"));
    edit.update<Teams>(host, [](Teams::Value& /*teams*/) { return unless_it_throws("move", kChanged); }, topics);
  }
};

// Tries one job on one host. Returns the host, or why it was refused.
std::string place(const Conduct& given) {
  conduct = given;
  Scheduler<Careless> scheduler({.history = conduct.history});
  scheduler.apply([](auto& edit) { edit.set_present(edit.slot("ash"), unless_it_throws("an event", true)); });
  scheduler.put(std::make_shared<const Job>(Job{{"a"}}));
  std::string answer;
  scheduler.work(Until::kIdle, [&](const auto& outcome) {
    answer = unless_it_throws("a report", outcome.placed() ? outcome.node : outcome.refusal->reasons.at(0).text);
  });
  return answer;
}

void expect_stop(const Conduct& given, const std::string& message) {
  expect_stop([&] { place(given); }, message);
}

constexpr std::int64_t kLooksLikeOne = (std::int64_t{1} << 32U) + 1;  // If it is cut to 32 bits.
constexpr auto kBadScore = "ecache: .*score";

TEST(Mistakes, WithNoneAJobIsPlacedOrRefused) {
  EXPECT_EQ(place({}), "ash");
  EXPECT_EQ(place({.score = 32767}), "ash");
  EXPECT_EQ(place({.score = 1, .wide_score = 1, .raw = -9, .points = 10, .tally_raw = 1}), "ash");
  EXPECT_EQ(place({.reasons = 2}), "second");
  EXPECT_EQ(place({.tally_reasons = 1}), "first");
}

TEST(Mistakes, AScoreThatIsNegativeOrTooLarge) {
  for (const int score : {-1, 32768, std::numeric_limits<int>::max(), -std::numeric_limits<int>::max()})
    expect_stop({.score = score}, kBadScore);
  expect_stop({.score = 32767, .wide_score = 1}, kBadScore);
}

TEST(Mistakes, AWideScoreIsNotCutToOneThatLooksRight) {
  for (const std::int64_t score : {kLooksLikeOne, 2 - kLooksLikeOne, std::numeric_limits<std::int64_t>::min()})
    expect_stop({.wide_score = score}, kBadScore);
}

TEST(Mistakes, PointsFromNormaliseThatAreNegativeOrTooLarge) {
  for (const std::int64_t points : {std::int64_t{-1}, std::int64_t{32768}, kLooksLikeOne})
    expect_stop({.points = points}, kBadScore);
}

TEST(Mistakes, AReasonWithNoText) {
  expect_stop({.reasons = 4}, "ecache: Careless .*kReasons");
  expect_stop({.reasons = std::uint64_t{1} << 63U}, "ecache: Careless .*kReasons");
  expect_stop({.tally_reasons = 2}, "ecache: CarelessOfRacks .*kReasons");
}

TEST(Mistakes, AWideRawScoreIsNotCutBeforeNormalise) { expect_stop({.raw = kLooksLikeOne}, kBadScore); }
TEST(Mistakes, AWideRawScoreOfATallyIsNotCut) { expect_stop({.tally_raw = kLooksLikeOne}, kBadScore); }
TEST(Mistakes, TheLeastIntIsAsWrongAsAnyNegativeScore) {
  expect_stop({.score = std::numeric_limits<int>::min()}, kBadScore);
}
TEST(Mistakes, ATallysNinthReasonIsNotDropped) { expect_stop({.tally_reasons = 256}, "ecache: CarelessOfRacks "); }

TEST(Mistakes, AnUpdateOfATopicalFacetWithNoTopics) { expect_stop({.names_topics = false}, "ecache: .*no topics"); }

TEST(Mistakes, NoHistory) { expect_stop({.history = 0}, "ecache: Options::history"); }

TEST(Exceptions, OneFromAnythingThatTheUserSuppliesEndsTheProgram) {
  for (const std::string function :
       {"key", "refuses", "score", "normalise", "count", "figure", "move", "an event", "a report"})
    expect_stop({.throws_in = function}, "thrown in " + function);
}

// Returns how many allocations the scheduler's calls made, if none of them was the one to fail.
long story_with_failure_at(long allocation) {
  const Task task{{{}, 1, "spice"}, "red", Mixing::kSpread, true};
  std::vector<std::shared_ptr<Task>> tasks;
  for (const char* name : {"a", "b", "c"}) tasks.emplace_back(std::make_shared<Task>(task))->name = name;
  Scheduler<Site> scheduler;
  int placed = 0;
  const auto count = [&](const auto& outcome) { placed += outcome.placed() ? 1 : 0; };

  checks::allocations_before_failure = allocation;
  scheduler.apply(Host{"ash", 8, "east"});
  scheduler.apply(Host{"elm", 8, "west"});
  scheduler.apply(licence("spice", 2));
  for (const auto& each : tasks) scheduler.put(each);
  scheduler.verdict(task, Detail::kRules);
  count(*scheduler.step());
  scheduler.work(Until::kIdle, count);  // Places b, and parks c.
  scheduler.pending();
  scheduler.keys(task);
  scheduler.forget("a", "");
  scheduler.remove("b");
  scheduler.work(Until::kIdle, count);
  const long made = allocation - checks::allocations_before_failure;
  checks::allocations_before_failure = -1;

  EXPECT_EQ(placed, 4);
  return made;
}

TEST(Exceptions, EachAllocationThatFailsEndsTheProgram) {
#ifdef ECACHE_SANITIZED
  GTEST_SKIP() << "A sanitizer has its own operator new, so no allocation can be made to fail.";
#endif
  story_with_failure_at(-1);  // A few allocations are made only the first time.
  const long allocations = story_with_failure_at(-1);
  ASSERT_GT(allocations, 100);
  for (long allocation = 0; allocation < allocations && !HasFailure(); ++allocation) {
    SCOPED_TRACE(allocation);
    expect_stop([&] { story_with_failure_at(allocation); }, "bad_alloc");
  }
  std::printf("Failed each of %ld allocations.\n", allocations);
}

}  // namespace
}  // namespace site
