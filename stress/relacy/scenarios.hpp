// The races. The toy model judges every execution; each scenario also lists exactly the outcomes that its executions
// reach.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "stress/relacy/world.hpp"

namespace ecache::stress {

using Act = void (*)(World&);

inline constexpr unsigned kFull = 0;

struct Scenario {
  const char* name;
  unsigned bound = kFull;  // How many times an execution may switch away from a thread that could go on.
  Options options{.history = 16};
  Act before;
  std::vector<Act> threads;
  Act after = [](World& /*world*/) {};
  std::set<std::string> outcomes;
};

inline toy::Pod pod(const char* name, const char* node = "") { return {{.name = name, .node = node}}; }
inline toy::Pod loner(const char* name, const char* node = "") { return {pod(name, node), "", true}; }
inline toy::Pod pinned(const char* name) { return {pod(name), "", false, "a"}; }
inline toy::Pod big(const char* name) { return {pod(name), "big"}; }  // In a class of its own once "big" needs more.
inline toy::Pod high(toy::Pod pod, const char* nominated = "") {
  pod.priority = 1;
  pod.nominated = nominated;
  return pod;
}

inline constexpr Options kEvicting{.history = 16, .preempt = Preempt::kEvict};

inline void ask(World& w) { w.note(w.ask(pod("p"))); }
inline void ask_as_loner(World& w) { w.note(w.ask(loner("p"))); }
inline void step(World& w) { w.step(); }
inline void work(World& w) { w.work(); }
inline void work_until_stopped(World& w) { w.work(Until::kStopped); }
inline void work_and_stop(World& w) { w.work(), w.note("waiting=" + std::to_string(w.pending())), w.stop(); }
inline void serve_one(World& w) { w.serve(1); }
inline void serve_two(World& w) { w.serve(2); }
inline void seat_and_pod(World& w) { w.node("a", 1), w.put(pod("p")); }
inline void full_and_pod(World& w) { w.node("a", 1), w.put(pod("x", "a")), w.put(pod("p")); }
inline void two_classes(World& w) { w.put(pod("p")), w.put(loner("q")); }

// clang-format off
inline const std::vector<Scenario> kScenarios{
    // ORD-PUBLISH ORD-PIN PROMISE-LINEAR PROMISE-EXACT. The reader may store "no room" after the room has come back.
    {.name = "StoreRacesWithChange_ORD_PUBLISH",
     .before = [](World& w) { w.node("a", 1), w.put(pod("x", "a")); },
     .threads = {ask, [](World& w) { w.remove("x"); }},
     .after = ask,
     .outcomes = {"- a1", "a1 a1"}},
    {.name = "TwoReadersCatchUpOneClass_ORD_LEASE",
     .before = [](World& w) { w.node("a", 1), w.ask(pod("p")), w.node("a", 2); },
     .threads = {ask, ask},
     .after = [](World& w) { w.note("evaluations=" + std::to_string(w.stats().evaluations)); },
     .outcomes = {"a2 a2 evaluations=4"}},
    // ORD-FRESH ORD-LEASE. Two classes share tables, and one reader may take them past what the other has seen.
    {.name = "ReaderOvertakesReader_ORD_FRESH",
     .before = [](World& w) { w.node("a", 1), w.ask(pod("p")); },
     .threads = {ask, [](World& w) { w.node("a", 2), w.ask(loner("q")); }},
     .after = ask,
     .outcomes = {"a1 a2", "a2 a2"}},
    // ORD-LEASE ORD-FRESH. Two may wait for one release.
    {.name = "ThreeReadersAndAChange", .bound = 3,
     .before = [](World& w) { w.node("a", 1); },
     .threads = {ask, ask, [](World& w) { w.node("a", 2), ask(w); }},
     .outcomes = {"a1 a1 a2", "a1 a2 a2", "a2 a2 a2"}},
    // CACHE-EVICT ORD-LEASE
    {.name = "EvictionDuringRead", .options = {.budget = 0, .history = 16},
     .before = [](World& w) { w.node("a", 2), w.node("b", 1, "west"), w.put(loner("x", "a")); },
     .threads = {ask_as_loner, [](World& w) { w.extra("big", 1), w.note(w.ask(big("q"))); }},
     .after = [](World& w) { w.note(w.stats().evictions > 0 ? "evicted" : "kept"); },
     .outcomes = {"- b1 evicted"}},
    // INV-BEHIND ORD-PIN
    {.name = "ReaderFallsBehind", .options = {.history = 1},
     .before = [](World& w) { w.node("a", 1), w.node("b", 1), w.ask(loner("p")); },
     .threads = {ask_as_loner, [](World& w) { w.node("a", 2), w.node("b", 2), w.node("b", 3), w.node("b", 4); }},
     .after = ask_as_loner,
     .outcomes = {"a1b1 a2b4", "a2b1 a2b4", "a2b2 a2b4", "a2b3 a2b4", "a2b4 a2b4"}},
    // INV-NODE PROMISE-LINEAR
    {.name = "NodeDeletedAndAddedAgain",
     .before = [](World& w) { w.node("a", 1), w.ask(pod("p")); },
     .threads = {ask, [](World& w) { w.delete_node("a"), w.node("a", 2); }},
     .after = ask,
     .outcomes = {"a1 a2", "- a2", "a2 a2"}},
    // PROMISE-LINEAR INV-REKEY. The pod fits before and after; only the old key in the new state would refuse it.
    {.name = "KeyChangesUnderVerdict",
     .before = [](World& w) { w.node("a", 2), w.extra("big", 1); },
     .threads = {[](World& w) { w.note(w.ask(big("p"))); }, [](World& w) { w.extra("big", 0), w.node("a", 1); }},
     .outcomes = {"a1", "a2"}},

    // PROMISE-COMMIT COMMIT-NODE ORD-PUBLISH ORD-QUEUE
    {.name = "TwoWorkersOneLastSlot",
     .before = [](World& w) { w.node("a", 1), two_classes(w); },
     .threads = {step, step},
     .outcomes = {"p@a q@", "p@ q@a"}},
    // PROMISE-COMMIT COMMIT-TALLY. Only b has room for q, and p goes there too unless a has grown.
    {.name = "TwoWorkersRepelAcrossZone",
     .before = [](World& w) {
       w.node("a", 1), w.node("b", 2), w.extra("big", 1), w.put(loner("p")), w.put({pod("q"), "big", true});
     },
     .threads = {step, [](World& w) { w.node("a", 3), w.step(); }},
     .outcomes = {"p@a q@", "p@b q@", "p@ q@a"}},
    // PROMISE-FAILURE ORD-QUEUE
    {.name = "TwoWorkersOneHopelessClass",
     .before = [](World& w) { w.node("a", 0), w.put(pod("p")), w.put(pod("q")); },
     .threads = {work, work},
     .after = [](World& w) { w.note("attempts=" + std::to_string(w.stats().attempts)); },
     .outcomes = {"attempts=1 p@ q@"}},
    // COMMIT-POD
    {.name = "PodDeletedDuringAttempt",
     .before = seat_and_pod,
     .threads = {step, [](World& w) { w.remove("p"), w.put(loner("q")); }},
     .outcomes = {"q@a"}},
    // COMMIT-POD
    {.name = "PodReplacedDuringAttempt",
     .before = [](World& w) { seat_and_pod(w), w.extra("big", 1); },
     .threads = {step, [](World& w) { w.put({{.name = "p", .uid = "2"}, "big"}); }},
     .outcomes = {"p2@"}},
    // COMMIT-KEY INV-REKEY
    {.name = "PodRekeyedDuringAttempt",
     .before = [](World& w) { w.node("a", 1), w.put(big("p")); },
     .threads = {step, [](World& w) { w.extra("big", 1); }},
     .outcomes = {"p@a", "p@"}},
    // COMMIT-POD INV-REKEY. The pod leaves the class that one worker has, for one that the other takes, and returns.
    {.name = "TwoWorkersOnePod",
     .before = [](World& w) { w.node("a", 3), w.put(big("p")); },
     .threads = {step, [](World& w) { w.extra("big", 1), w.step(), w.extra("big", 0); }},
     .outcomes = {"p@a"}},
    // COMMIT-TALLY. The loner's node moves into the zone of the chosen one.
    {.name = "NodeRelabelledDuringAttempt",
     .before = [](World& w) { w.node("a", 1), w.node("b", 1, "west"), w.put(loner("x", "b")), w.put(loner("p")); },
     .threads = {step, [](World& w) { w.node("b", 1, "east"); }},
     .outcomes = {"p@a", "p@"}},
    // COMMIT-TALLY. The loner's node comes back, with the zone and the count that it kept.
    {.name = "NodeReturnsDuringAttempt",
     .before = [](World& w) { w.node("a", 1), w.node("b", 1), w.put(loner("x", "b")), w.hide("b"), w.put(loner("p")); },
     .threads = {step, [](World& w) { w.node("b", 1); }},
     .outcomes = {"p@a", "p@"}},
    // COMMIT-TALLY INV-BEHIND. A loner joins the zone, and the list of changes is dropped. The stamps still say so.
    {.name = "CommitFallsBehind", .options = {.history = 1},
     .before = [](World& w) { w.node("a", 1), w.node("b", 1), w.put(loner("p")); },
     .threads = {step, [](World& w) { w.put(loner("x", "b")), w.extra("x", 1), w.extra("x", 2), w.extra("x", 3); }},
     .outcomes = {"p@a", "p@"}},
    // COMMIT-NODE. Another node takes its number.
    {.name = "NodeDeletedDuringAttempt",
     .before = seat_and_pod,
     .threads = {step, [](World& w) { w.delete_node("a"), w.node("b", 1); }},
     .outcomes = {"p@a", "p@b"}},
    // COMMIT-NODE. It keeps its number, its name and its seats.
    {.name = "NodeHiddenDuringAttempt",
     .before = seat_and_pod,
     .threads = {step, [](World& w) { w.hide("a"); }},
     .outcomes = {"p@a", "p@"}},
    // COMMIT-ONLY COMMIT-NODE. Another node takes the number of the pod's only one.
    {.name = "OnlyNodeDeleted",
     .before = [](World& w) { w.node("a", 1), w.put(pinned("p")); },
     .threads = {step, [](World& w) { w.delete_node("a"), w.node("b", 1); }},
     .outcomes = {"p@a", "p@"}},
    // COMMIT-ONLY PROMISE-COMMIT. One worker ranks and the other does not.
    {.name = "OnlyNodeFills",
     .before = [](World& w) { w.node("a", 1), w.put(pinned("p")), w.put(pod("q")); },
     .threads = {step, step},
     .outcomes = {"p@a q@", "p@ q@a"}},
    // COMMIT-ONLY QUEUE-PARK. The seat may come free after the commit has failed, and before or after the ranking.
    {.name = "OnlyNodeEmpties",
     .before = [](World& w) { w.node("a", 1), w.put(pod("x", "a")), w.put(pinned("p")); },
     .threads = {step, [](World& w) { w.remove("x"), w.pending(); }},
     .outcomes = {"p@a"}},
    // COMMIT-ONLY COMMIT-TALLY. A loner on another node closes the zone.
    {.name = "OnlyNodesZoneCloses",
     .before = [](World& w) { w.node("a", 1), w.node("b", 1), w.put({pod("p"), "", true, "a"}); },
     .threads = {step, [](World& w) { w.put(loner("x", "b")); }},
     .outcomes = {"p@a", "p@"}},

    // QUEUE-PARK PROMISE-WAKE ORD-QUEUE. The second thread takes the change through the queue.
    {.name = "ParkingAgainstWakeUp",
     .before = full_and_pod,
     .threads = {step, [](World& w) { w.remove("x"), w.pending(); }},
     .outcomes = {"p@a"}},
    // QUEUE-PARK INV-BEHIND
    {.name = "ParkingFallsBehind", .options = {.history = 1},
     .before = full_and_pod,
     .threads = {step, [](World& w) { w.remove("x"), w.extra("x", 1), w.extra("x", 2), w.extra("x", 3); }},
     .outcomes = {"p@a"}},
    // QUEUE-PARK COMMIT-ASSUME. The forgotten pod no longer fits, so its seat must go to the other.
    {.name = "ForgetAgainstParking",
     .before = [](World& w) { w.node("a", 1), w.put(big("p")), w.step(), w.extra("big", 1), w.put(pod("q")); },
     .threads = {step, [](World& w) { w.forget("p"); }},
     .outcomes = {"p@ q@a"}},
    // ORD-QUEUE. Watching adds no race, and takes no news away from the queue.
    {.name = "WatchingDuringAttempt_ORD_QUEUE",
     .before = seat_and_pod,
     .threads = {step, [](World& w) { w.stats(), w.put(pod("q")), w.pending(), w.stats(); }},
     .outcomes = {"p@a q@"}},

    // COMMIT-WHAT-IF PREEMPT-COMMIT
    {.name = "TwoWorkersOneVictim", .bound = 4, .options = kEvicting,
     .before = [](World& w) { w.node("a", 1), w.put(pod("x", "a")), w.put(high(pod("p"))), w.put(high(loner("q"))); },
     .threads = {step, step},
     .outcomes = {"p@a q@", "p@ q@a"}},
    // COMMIT-WHAT-IF PREEMPT-COMMIT. The victim stays, but the first promise has taken its room.
    {.name = "TwoWorkersPromiseOneSeat", .bound = 4, .options = {.history = 16, .preempt = Preempt::kNominate},
     .before = [](World& w) { w.node("a", 1), w.put(pod("x", "a")), w.put(high(pod("p"))), w.put(high(loner("q"))); },
     .threads = {step, step},
     .outcomes = {"p?a q@", "p@ q?a"}},
    // COMMIT-WHAT-IF. The node shrinks, so that the eviction would be in vain.
    {.name = "NodeShrinksDuringPreemption", .options = kEvicting,
     .before = [](World& w) { w.node("a", 1), w.put(pod("x", "a")), w.put(high(pod("p"))); },
     .threads = {step, [](World& w) { w.node("a", 0); }},
     .outcomes = {"p@a", "p@"}},
    // INV-WHAT-IF PROMISE-LINEAR. The victim may go between the look-up of the ranking and that of the victims.
    {.name = "VictimGoesUnderVerdict", .options = kEvicting,
     .before = [](World& w) { w.node("a", 1), w.put(pod("x", "a")); },
     .threads = {[](World& w) { w.note(w.ask(high(pod("p")))); }, [](World& w) { w.remove("x"); }},
     .outcomes = {"!x", "a1"}},
    // PREEMPT-WAKE QUEUE-PARK. Once y is gone the pod still does not fit, but can preempt.
    {.name = "ParkingAgainstRoomToPreempt", .options = kEvicting,
     .before = [](World& w) { w.node("a", 1), w.put(pod("x", "a")), w.put(high(pod("y", "a"))), w.put(high(pod("p"))); },
     .threads = {step, [](World& w) { w.remove("y"), w.pending(); }},
     .outcomes = {"p@a"}},
    // COMMIT-WHAT-IF NOMINATE-ROOM. The first nominee is on another node, so the second changes no key.
    {.name = "NomineeArrivesDuringAttempt",
     .before = [](World& w) { seat_and_pod(w), w.extra("big", 9), w.put({{.name = "m", .nominated = "b"}, "big"}); },
     .threads = {step, [](World& w) { w.put({{.name = "n", .nominated = "a"}, "big"}); }},
     .outcomes = {"m@ n@ p@a", "m@ n@ p@"}},

    // ORD-SLEEP PROMISE-WAKE
    {.name = "SleeperAgainstEvent",
     .before = full_and_pod,
     .threads = {serve_one, [](World& w) { w.remove("x"); }},
     .outcomes = {"p@a"}},
    // ORD-SLEEP. A pending pod changes no facet.
    {.name = "SleeperAgainstArrival_ORD_SLEEP",
     .before = [](World& w) { w.node("a", 1); },
     .threads = {serve_one, [](World& w) { w.put(pod("p")); }},
     .outcomes = {"p@a"}},
    // ORD-SLEEP. One event makes two classes ready, and the worker that it wakes waits for the other to help.
    {.name = "WorkerWakesWorker", .bound = 3,
     .before = [](World& w) { two_classes(w), w.work(); },
     .threads = {[](World& w) { w.serve_together(); }, [](World& w) { w.serve_together(); },
                 [](World& w) { w.node("a", 2); }},
     .outcomes = {"p@a q@a"}},
    // ORD-SLEEP. The sleeper saw the class while step() had it. A full search takes three times as long as this bound,
    // and finds the same 384 orders in which the threads can get the three locks.
    {.name = "StepWakesSleeper", .bound = 10,
     .before = [](World& w) { w.node("a", 2), w.put(pod("p")), w.put(pod("q")); },
     .threads = {serve_two, [](World& w) { w.step(), w.stop_at(2); }},
     .outcomes = {"p@a q@a"}},
    // ORD-SLEEP. One worker waits only for the other's attempt to end, and the other then goes to sleep.
    {.name = "IdlerBesideSleeper", .bound = 5,
     .before = seat_and_pod,
     .threads = {work_until_stopped, work_and_stop},
     .outcomes = {"p@a waiting=0"}},
    // ORD-SLEEP. The same, but a signal that woke only one might wake the wrong one.
    {.name = "IdlerBesideTwoSleepers", .bound = 2,
     .before = seat_and_pod,
     .threads = {work_until_stopped, work_until_stopped, work_and_stop},
     .outcomes = {"p@a waiting=0"}},
    // ORD-SLEEP
    {.name = "ShutdownWithSleepers", .bound = 4,
     .before = [](World& w) { w.node("a", 1); },
     .threads = {serve_one, serve_one, [](World& w) { w.stop(); }},
     .outcomes = {""}},
};
// clang-format on

}  // namespace ecache::stress
