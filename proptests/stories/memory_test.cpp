// Live heap bytes, which unlike time can be asserted on.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include "proptests/lockstep/interrupt.hpp"
#include "proptests/lockstep/script.hpp"

namespace ecache::lockstep {
namespace {

std::size_t heap_bytes() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

constexpr Options kSmall{.budget = 100'000, .history = 64};

void send(kube::Engine& engine, std::string_view events) {
  for (const Input& input : parse(events)) engine.apply(input.for_engine);
}

// Bytes a round, once every pool has reached its size and every bucket of topics has its stamp. Whatever a round
// leaked would take at least 32.
double growth(const std::function<void(int)>& round) {
  constexpr int kWarmUp = 2000, kRounds = 1000;
  for (int i = 0; i < kWarmUp; ++i) round(i);
  const auto before = static_cast<double>(heap_bytes());
  for (int i = kWarmUp; i < kWarmUp + kRounds; ++i) round(i);
  return (static_cast<double>(heap_bytes()) - before) / kRounds;
}

constexpr double kFlat = 16;

TEST(Memory, TheMeasureSeesALeak) {
  kube::Engine engine(kSmall);
  EXPECT_GT(growth([&](int i) { send(engine, fmt::format("Namespace n{} team=a", i)); }), kFlat);
}

// apache/yunikorn-k8shim 471. PROMISE-BOUNDED
TEST(Memory, StaysFlatAsDistinctObjectsComeAndGo_PROMISE_BOUNDED) {
  kube::Engine engine(kSmall);
  send(engine, "Node stays zone=a");
  const auto round = [&](int i) {
    const std::vector<Input> objects = parse(fmt::format(
        "Node n{0} zone=z{0} image=i{0} taint=t{0}; CSINode n{0} disks=9; Namespace s{0} team=t{0};"
        "Service s{0} selects=a{0}; StatefulSet a{0}; StorageClass k{0}; Claim c{0} class=k{0};"
        "Volume v{0} class=k{0} on=n{0}; VolumeAttachment v{0} on=n{0}; Pod stray{0} on=gone{0};"
        "Pod p{0} app=a{0} owner=a{0} image=i{0} port={0} tolerates=t{0} claim=c{0} repels=a{0} spreads=a{0};"
        "Pod hopeless{0} app=a{0} joins=b{0} wants-disk=d{0}",
        i + 1000));
    for (const Input& object : objects) engine.apply(object.for_engine);
    engine.verdict(*objects.back().for_engine.pod());
    int placed = 0;
    while (const auto result = engine.step()) placed += result->placed() ? 1 : 0;
    ASSERT_EQ(placed, 1);
    for (const Input& object : objects) engine.apply(object.for_engine.deleted());
  };
  EXPECT_LT(growth(round), kFlat);
}

// k/k 126962 and 138316. PROMISE-BOUNDED
TEST(Memory, APodThatGoesDuringItsAttemptPinsNothing) {
  kube::Engine engine(kSmall);
  const auto round = [&](int i) {
    send(engine, fmt::format("Node n cpu={0}m; Pod p cpu=9 uid=u{0} wants-disk=d{0}", i));
    int attempts = 0;
    engine.work(Until::kIdle, [&](const kube::Engine::Result& /*result*/) {
      send(engine, ++attempts == 1 ? "Pod p cpu=8 uid=replacement" : "-Pod p");
    });
    ASSERT_EQ(attempts, 2);
  };
  EXPECT_LT(growth(round), kFlat);
}

// PROMISE-BOUNDED
TEST(Memory, EventsDoNotPileUpWhileNoWorkerRuns) {
  kube::Engine engine(kSmall);
  const auto round = [&](int i) {
    for (int again = 0; again < 4; ++again) send(engine, fmt::format("Node n cpu={0}; Pod p{0}; -Pod p{0}", i));
  };
  EXPECT_LT(growth(round), kFlat);
}

// PROMISE-BOUNDED
TEST(Memory, TheNumbersOfDomainsAndGroupsAreUsedAgain) {
  Script s;
  const auto bytes_after = [&](int first, int last) {
    for (int i = first; i <= last; ++i)
      s.tell(fmt::format("Node n zone={0}; Pod x{0} app=x on=n", i)).fits("Pod p repels=x");
    return s.engine().stats().bytes;
  };
  const std::size_t early = bytes_after(1, 5);
  EXPECT_EQ(bytes_after(6, 50), early);
}

// The event would re-key or wake every class, and makes every table stale. PROMISE-WRITERS
TEST(Writers, AnEventDoesTheSameWhateverIsCachedOrParked_PROMISE_WRITERS) {
  const auto locks_taken = [](int classes) {
    Script s("Node n");
    for (int i = 0; i < classes; ++i)
      s.tell(fmt::format("Pod p{0} cpu=1{0} claim=c", i)).fits(fmt::format("Pod q cpu={}", i));
    s.drain();
    const Stats before = s.engine().stats();
    int locks = 0;
    for (const Input& event : parse("Node n cpu=999 cordoned; Claim c; Pod x on=n")) {
      int moment = 0;
      while (interrupt(moment, [&] { s.engine().apply(event.for_engine); }, [] {})) ++moment;
      locks += moment;
    }
    const Stats after = s.engine().stats();
    EXPECT_EQ(std::tie(after.evaluations, after.classes, after.hits, after.evictions, after.bytes),
              std::tie(before.evaluations, before.classes, before.hits, before.evictions, before.bytes));
    return locks;
  };
  EXPECT_EQ(locks_taken(0), 3);  // The writers' lock, once for each event.
  EXPECT_EQ(locks_taken(100), 3);
}

}  // namespace
}  // namespace ecache::lockstep
