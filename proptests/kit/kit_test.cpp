// Runs the properties on the example, and on copies of it with one fault each.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/detail/TestListenerAdapter.h>
#include <rapidcheck/gtest.h>

#include "kit/properties.hpp"
#include "spec/examples/seats/seats.hpp"

namespace seats {

// NOLINTNEXTLINE(misc-use-anonymous-namespace): RapidCheck looks for it in the namespace of Job.
static std::ostream& operator<<(std::ostream& out, const Job& job) {
  return out << job.name << " (" << job.cores << " cores, " << job.product << ", host '" << job.node << "')";
}

namespace {

// Gives a host its cores, or a product its seats. A host with no cores is gone.
struct Resize {
  bool host;
  std::string name;
  int size;

  void operator()(Editor<Farm::Facets>& edit) const {
    if (!host) return edit.set<Seats>(name, size);
    edit.set_present(edit.slot(name), size > 0);
    edit.set<Cores>(edit.slot(name), size);
  }
  friend std::ostream& operator<<(std::ostream& out, const Resize& event) {
    return out << event.name << " = " << event.size;
  }
};

int pick(int below) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, below)); }
std::string any_host() { return *rc::gen::element("ash", "elm", "oak"); }
std::string any_product() { return *rc::gen::element("spice", "matlab"); }

rc::Gen<Resize> events() {
  return rc::gen::exec(
      [] { return pick(2) == 0 ? Resize{true, any_host(), pick(5)} : Resize{false, any_product(), pick(4)}; });
}

rc::Gen<Job> jobs() {
  return rc::gen::exec([] {
    const PodBase base{.name = std::to_string(pick(5)), .node = pick(4) == 3 ? any_host() : "", .priority = pick(2)};
    return Job{base, 1 + pick(3), any_product()};
  });
}

// PROMISE-EXACT, PROMISE-WAKE
RC_GTEST_PROP(Kit, TheExampleIsExact, ()) { kit::exactness<Farm>(events(), jobs()); }

// PROMISE-REUSE
RC_GTEST_PROP(Kit, TheExampleReuses, ()) { kit::reuse<Farm>(events(), jobs()); }

// One profile holds every fault, since each instance of Scheduler is slow to compile.
enum class Fault : std::uint8_t { kNone, kImpureRule, kWrongNarrowing, kFalseChange };
Fault planted = Fault::kNone;
int hidden = 0;  // No facet holds this.

struct Impure : Idlest {
  static int score(Key /*key*/, View<Cores> /*host*/) { return planted == Fault::kImpureRule ? hidden : 0; }
};

struct Backwards : Room {
  static std::optional<Key> key(const Job& job) {
    return planted == Fault::kWrongNarrowing ? Room::key(job) : std::nullopt;
  }
  static bool refuses(Key need, View<Cores, Grew<Busy>> host) { return host.get<Busy>() + need > host.get<Cores>(); }
};

struct Faulty : Farm {
  using Filters = List<Backwards>;
  using Scores = List<Impure>;
};

struct FaultyResize : Resize {
  void operator()(Editor<Farm::Facets>& edit) const {
    Resize::operator()(edit);
    hidden = size;
    if (planted == Fault::kFalseChange && host) edit.update<Cores>(edit.slot(name), [](int) { return kChanged; });
  }
};

using Property = void (*)(const rc::Gen<FaultyResize>&, const rc::Gen<Job>&);

// What the property says of the fault, with a fixed seed.
std::string failure(Property property, Fault fault) {
  planted = fault;
  const auto faulty_events = rc::gen::map(events(), [](const Resize& event) { return FaultyResize{event}; });
  rc::detail::TestListenerAdapter quiet;
  rc::detail::TestParams params;
  params.disableShrinking = true;
  const auto result =
      rc::detail::checkTestable([&] { property(faulty_events, jobs()); }, rc::detail::TestMetadata(), params, quiet);
  return result.is<rc::detail::FailureResult>() ? result.get<rc::detail::FailureResult>().description : "passed";
}

TEST(Kit, CatchesEachFault) {
  using testing::HasSubstr;
  EXPECT_EQ(failure(kit::exactness<Faulty>, Fault::kNone), "passed");
  EXPECT_EQ(failure(kit::reuse<Faulty>, Fault::kNone), "passed");
  EXPECT_THAT(failure(kit::exactness<Faulty>, Fault::kImpureRule), HasSubstr("Inexact"));
  EXPECT_THAT(failure(kit::exactness<Faulty>, Fault::kWrongNarrowing), HasSubstr("Lost wake-up"));
  EXPECT_THAT(failure(kit::reuse<Faulty>, Fault::kFalseChange), HasSubstr("No reuse on repeating"));
}

}  // namespace
}  // namespace seats
