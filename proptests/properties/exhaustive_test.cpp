// Every sequence of a few moves in a tiny cluster, against the model.
#include <gtest/gtest.h>

#include "proptests/lockstep/script.hpp"

namespace ecache::lockstep {
namespace {

struct Universe {
  const char* opening;
  const char* question;               // Asked after every move, so that there is always a cached answer to go stale.
  std::vector<std::string> alphabet;  // Events, "step", "forget" for pod p, or "step and follow up".
  Preempt preempt = Preempt::kNever;
};

std::function<void(Lockstep&)> move_for(const std::string& letter) {
  if (letter == "step") return [](Lockstep& both) { both.step(); };
  if (letter == "forget") return [](Lockstep& both) { both.forget("default/p"); };
  if (letter != "step and follow up") return [input = parse_one(letter)](Lockstep& both) { both.apply(input); };
  return [](Lockstep& both) {
    if (const auto result = both.step()) both.follow_up(*result);
  };
}

void try_every_sequence(const Universe& universe, std::size_t length) {
  const std::vector<Input> opening = parse(universe.opening);
  const Input question = parse_one(universe.question);
  std::vector<std::function<void(Lockstep&)>> moves;
  std::ranges::transform(universe.alphabet, std::back_inserter(moves), move_for);
  std::size_t sequences = 1;
  for (std::size_t i = 0; i < length; ++i) sequences *= moves.size();

  std::size_t late_preemptions = 0;
  for (std::size_t sequence = 0; sequence < sequences; ++sequence) {
    std::string told;
    try {
      Lockstep both({.history = 64, .preempt = universe.preempt});
      for (const Input& input : opening) both.apply(input);
      both.drain();
      both.verdict(question);
      for (std::size_t i = 0, rest = sequence; i < length; ++i, rest /= moves.size()) {
        told += universe.alphabet[rest % moves.size()] + "; ";
        moves[rest % moves.size()](both);
        both.verdict(question);
      }
      for (const Lockstep::Result& result : both.drain()) late_preemptions += result.victims.empty() ? 0 : 1;
    } catch (const std::exception& error) {
      FAIL() << "After " << told << error.what();
    }
  }
  std::cout << "alphabet=" << moves.size() << " length=" << length << " sequences=" << sequences << '\n';
  EXPECT_EQ(late_preemptions > 0, universe.preempt != Preempt::kNever);
}

// PROMISE-EXACT PROMISE-WAKE PROMISE-COMMIT INV-DOMAIN INV-REKEY
TEST(EverySequence, OfNodesAndPods_PROMISE_COMMIT) {
  try_every_sequence({"Node m zone=a cpu=1; Node n zone=a cpu=2; Pod p app=web repels=web; Pod q app=web spreads=web",
                      "Pod asked app=web spreads=web",
                      {"Node m zone=a cpu=1", "Node m zone=b cpu=1", "-Node m", "Node n zone=a cpu=2 cordoned",
                       "Pod x app=web on=m", "Pod x app=db repels=web on=n", "-Pod x", "Pod p app=db joins=web",
                       "Pod q app=web spreads=web uid=new", "step", "forget"}},
                     4);
}

// PROMISE-EXACT PROMISE-WAKE COMMIT-ASSUME INV-OBJECT INV-REKEY
TEST(EverySequence, OfVolumes) {
  try_every_sequence(
      {"Node m; Node n; StorageClass local; Claim c; Claim d; Volume v on=m; Pod p claim=c; Pod q claim=d",
       "Pod asked claim=d",
       {"Volume v on=m for=d", "-Volume v", "Volume w on=n", "Claim c bound=v", "-Claim c",
        "StorageClass local driver=csi", "CSINode n disks=0", "step", "forget"}},
      4);
}

// PROMISE-EXACT PROMISE-WAKE INV-OBJECT INV-REKEY RULE-BINDING RULE-DRIVER
TEST(EverySequence, OfPoolsAndDrivers) {
  try_every_sequence(
      {"Node m zone=a; Node n zone=a; StorageClass local driver=csi; CSIDriver csi tracks-capacity; "
       "Claim p-v size=2 owner=p; Claim d; Pod p ephemeral=v",
       "Pod asked claim=d",
       {"Pool x size=2 on=m", "Pool x size=1 on=m", "Pool x size=1 in-zone=a", "-Pool x", "CSIDriver csi required",
        "CSINode n disks=9", "Claim p-v size=2 owner=other", "step", "forget"}},
      4);
}

// NOMINATE-ROOM NOMINATE-FIRST PROMISE-WAKE
TEST(EverySequence, OfNominations) {
  try_every_sequence(
      {"Node m zone=a cpu=1; Node n zone=b cpu=2; Pod x app=web on=n; "
       "Pod high app=web priority=5 nominated=m gate=g; Pod p app=web priority=5 spreads=web",
       "Pod asked priority=5 repels=web cpu=0",
       {"Pod high app=db priority=5 nominated=n gate=g", "Pod high app=web priority=4 nominated=m", "-Pod high",
        "-Node m", "Node m zone=b cpu=2", "-Pod x", "Pod p priority=5 nominated=n joins=db", "step", "forget"}},
      4);
}

// PREEMPT-VICTIMS PREEMPT-BUDGETS PREEMPT-KEYS PREEMPT-WAKE PREEMPT-COMMIT INV-WHAT-IF
TEST(EverySequence, OfEvictions) {
  try_every_sequence({"Node m zone=a cpu=2; Node n zone=a cpu=1; Pod x app=web priority=9 on=m; "
                      "Pod y app=web priority=1 on=n; Pod z app=db priority=1 on=m; Pod p priority=5 repels=web",
                      "Pod asked priority=5",
                      {"Pod x app=web priority=2 on=m uid=new", "-Pod x", "-Pod y", "Node n zone=b cpu=1",
                       "Budget b selects=db allows=0", "Pod q app=web priority=5 nominated=n gate=g",
                       "Pod q priority=3 nominated=m", "step and follow up", "forget"},
                      Preempt::kEvict},
                     4);
}

// PREEMPT-WAIT PREEMPT-RESOLVABLE PREEMPT-WAKE PREEMPT-COMMIT
TEST(EverySequence, OfWaitingForVictims_PREEMPT_RESOLVABLE) {
  try_every_sequence({"Node m zone=a cpu=1; Node n zone=b cpu=1; Pod x priority=1 on=m leaving; "
                      "Pod y priority=2 on=n; Pod p priority=5 nominated=m",
                      "Pod asked priority=5",
                      {"-Pod x", "Pod x priority=1 on=m terminating", "-Pod y", "Node m zone=a cpu=1 taint=t",
                       "Pod q priority=9", "Pod q priority=5", "step", "step and follow up", "forget"},
                      Preempt::kNominate},
                     4);
}

}  // namespace
}  // namespace ecache::lockstep
