// Runs the properties on a copy of the example, with one fault at a time. stress/ does the like for the other checks.
#include <gtest/gtest.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include "kit/properties.hpp"
#include "kit/threads.hpp"
#include "spec/examples/seats/generators.hpp"

namespace seats {
namespace {

// One profile holds every fault, since each instance of Scheduler is slow to compile.
enum class Fault : std::uint8_t {
  kNone,
  kImpureRule,
  kGrewForShrank,
  kGrewForShrankInATally,
  kWrongDirection,
  kKeepsTheSeat,
  kKeepsTheDisk,
  kEmptyReason,
  kFalseChange,
  kAlwaysRoom,
  kNeverRoom,
};
Fault planted = Fault::kNone;
std::atomic<int> hidden = 0;  // No facet holds this.

struct Disks : NodeFacet<int> {};  // A commit reserves one for each job.

struct Impure : Idlest {
  static int score(Key /*key*/, View<Disks> host) {
    return planted == Fault::kImpureRule ? hidden.load() : host.get<Disks>();
  }
};

struct Wordless : Licence {
  static std::optional<Key> key(const Job& job) {
    return planted == Fault::kAlwaysRoom ? std::nullopt : Licence::key(job);
  }
  static std::string reason(const Key& /*product*/, int /*bit*/) {
    return planted == Fault::kEmptyReason ? "" : "no seat";
  }
};

// It is Room, with a wrong promise for the keys that it narrows.
struct Backwards : Room {
  using Narrow = List<Grew<Busy>>;
  static constexpr std::array kOptional{"Narrow", "narrows"};
  static bool narrows(Key /*need*/) { return planted == Fault::kGrewForShrank; }
  static std::optional<Key> key(const Job& job) {
    if (planted == Fault::kAlwaysRoom) return std::nullopt;
    return planted == Fault::kNeverRoom ? 99 : job.cores;
  }
};

// The whole site may have only three cores busy.
struct BackwardsTally {
  static constexpr auto kName = "BackwardsTally";
  static constexpr std::array kReasons{"the site is too busy"};
  using Narrow = List<Grew<Busy>>;
  static constexpr std::array kOptional{"Narrow"};
  struct Tally {
    struct Topology {
      using Key = NoKey;
      static Domain domain(Key /*none*/, View<Cores> /*host*/) { return {"site"}; }
    };
    using Key = NoKey;
    static int count(Key /*none*/, View<Busy> host) { return host.get<Busy>(); }
  };
  struct Term {
    NoKey tally, topology;
    bool operator==(const Term&) const = default;
    friend std::size_t hash_value(const Term& /*term*/) { return 0; }
  };
  using Key = std::vector<Term>;
  static Key key(const Job& /*job*/) { return Key(planted == Fault::kGrewForShrankInATally ? 1 : 0); }
  static NoKey figure(const Term& /*term*/, const auto& /*totals*/) { return {}; }
  static bool refuses(NoKey /*figure*/, Place<int> host) { return host.sum >= 3; }
};

struct Faulty : Farm {
  using Facets = List<Cores, Busy, Seats, Taken, Disks>;
  using Filters = List<Wordless, Backwards, BackwardsTally>;
  using Scores = List<Impure>;
  using Reservation = std::optional<Slot>;
  static constexpr std::array kOptional{"Preemption", "Reservation"};

  static void move(Editor<Facets>& edit, Slot host, const auto& before, const auto& after) {
    const auto count = [&](const Job& job, int sign, Direction way) {
      edit.set<Busy>(host, edit.get<Busy>(host) + sign * job.cores, planted == Fault::kWrongDirection ? kGrew : way);
      if (sign < 0 && planted == Fault::kKeepsTheSeat) return;
      edit.set<Taken>(job.product, edit.get<Taken>(job.product) + sign, way);
    };
    if (before) count(*before, -1, kShrank);
    if (after) count(*after, +1, kGrew);
  }
  static Reservation reserve(Editor<Facets>& edit, const Job& /*job*/, Slot host) {
    edit.set<Disks>(host, edit.get<Disks>(host) + 1);
    return host;
  }
  static void release(Editor<Facets>& edit, const Reservation& host) {
    if (host && planted != Fault::kKeepsTheDisk) edit.set<Disks>(*host, edit.get<Disks>(*host) - 1);
  }
};

struct FaultyResize : Resize {
  void operator()(Editor<Faulty::Facets>& edit) const {
    hidden = size;
    if (!host) return edit.set<Seats>(name, size);
    edit.set_present(edit.slot(name), size > 0);
    edit.set<Cores>(edit.slot(name), size);
    if (planted == Fault::kFalseChange) edit.update<Cores>(edit.slot(name), [](int) { return kChanged; });
  }
};

rc::Gen<FaultyResize> faulty_events() {
  return rc::gen::map(events(), [](const Resize& event) { return FaultyResize{event}; });
}

void exactness() { kit::exactness<Faulty>(faulty_events(), jobs()); }
void exactness_with_traces() { kit::exactness<Faulty>(faulty_events(), jobs(), kit::Traces::kAllowed); }
void reuse() { kit::reuse<Faulty>(faulty_events(), jobs()); }

// What the property says of the fault, with a fixed seed.
std::string failure(void (*property)(), Fault fault, int cases = 100) {
  planted = fault;
  rc::detail::TestListenerAdapter quiet;
  const rc::detail::TestParams params{.maxSuccess = cases, .disableShrinking = true};
  const auto result = rc::detail::checkTestable([&] { property(); }, rc::detail::TestMetadata(), params, quiet);
  planted = Fault::kNone;
  if (result.is<rc::detail::SuccessResult>()) return "passed";
  return result.get<rc::detail::FailureResult>().description;
}

#define EXPECT_HAS(part, text) EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

// PROMISE-EXACT, PROMISE-WAKE, PROMISE-REUSE
TEST(Kit, PassesARightProfile) {
  EXPECT_EQ(failure(exactness, Fault::kNone, 10), "passed");
  EXPECT_EQ(failure(reuse, Fault::kNone, 30), "passed");
}

TEST(Kit, CatchesAWrongPromiseOrDirection) {
  EXPECT_HAS("Lost wake-up: Room no longer refuses", failure(exactness, Fault::kGrewForShrank));
  EXPECT_HAS("Lost wake-up: Room no longer refuses", failure(exactness, Fault::kWrongDirection));
  EXPECT_HAS("the site is too busy", failure(exactness, Fault::kGrewForShrankInATally));
}

TEST(Kit, CatchesWhatIsNotGivenBack) {
  EXPECT_HAS("Not given back", failure(exactness, Fault::kKeepsTheSeat));
  EXPECT_HAS("Not given back", failure(exactness, Fault::kKeepsTheDisk));
  EXPECT_EQ(failure(exactness_with_traces, Fault::kKeepsTheDisk, 5), "passed");
}

TEST(Kit, CatchesEachOtherFault) {
  EXPECT_HAS("Inexact", failure(exactness, Fault::kImpureRule));
  EXPECT_HAS("No reason", failure(exactness, Fault::kEmptyReason));
  EXPECT_HAS("No reuse on repeating", failure(reuse, Fault::kFalseChange));
}

TEST(Kit, WantsAReasonForEveryNode) {
  EXPECT_NO_THROW(kit::require_reasons("job", Refusal{}));
  EXPECT_NO_THROW(kit::require_reasons("job", Refusal{2, {{"Room", "full", 2}}}));
  EXPECT_THROW(kit::require_reasons("job", Refusal{2}), kit::Fault);
  EXPECT_THROW(kit::require_reasons("job", Refusal{2, {{"Room", "full", 1}}}), kit::Fault);
  EXPECT_THROW(kit::require_reasons("job", Verdict()), kit::Fault);
}

TEST(Kit, FailsIfNoPodIsParkedAndWoken) {
  EXPECT_HAS("Untested", failure(exactness, Fault::kAlwaysRoom));
  EXPECT_HAS("Untested", failure(exactness, Fault::kNeverRoom));
}

// The toy in stress/ reserves nothing.
TEST(Kit, ItsJudgeFollowsReservations) {
  EXPECT_TRUE(kit::threads<Faulty>(faulty_events(), jobs(), {.count = 2, .first_seed = 5}));
}

}  // namespace
}  // namespace seats
