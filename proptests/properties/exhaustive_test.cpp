// Every sequence of a few moves in a tiny cluster, against the model.
#include <gtest/gtest.h>

#include "proptests/lockstep/script.hpp"

namespace ecache::lockstep {
namespace {

struct Universe {
  const char* opening;
  const char* question;               // Asked after every move, so that there is always a cached answer to go stale.
  std::vector<std::string> alphabet;  // Events, "step", or "forget" for pod p.
};

void try_every_sequence(const Universe& universe, std::size_t length) {
  const std::vector<Input> opening = parse(universe.opening);
  const Input question = parse_one(universe.question);
  std::vector<std::function<void(Lockstep&)>> moves;
  for (const std::string& letter : universe.alphabet) {
    if (letter == "step") {
      moves.emplace_back([](Lockstep& both) { both.step(); });
    } else if (letter == "forget") {
      moves.emplace_back([](Lockstep& both) { both.forget("default/p"); });
    } else {
      moves.emplace_back([input = parse_one(letter)](Lockstep& both) { both.apply(input); });
    }
  }
  std::size_t sequences = 1;
  for (std::size_t i = 0; i < length; ++i) sequences *= moves.size();

  for (std::size_t sequence = 0; sequence < sequences; ++sequence) {
    std::string told;
    try {
      Lockstep both({.history = 64});
      for (const Input& input : opening) both.apply(input);
      both.drain();
      both.verdict(question);
      for (std::size_t i = 0, rest = sequence; i < length; ++i, rest /= moves.size()) {
        told += universe.alphabet[rest % moves.size()] + "; ";
        moves[rest % moves.size()](both);
        both.verdict(question);
      }
      both.drain();
    } catch (const std::exception& error) {
      FAIL() << "After " << told << error.what();
    }
  }
  std::cout << "alphabet=" << moves.size() << " length=" << length << " sequences=" << sequences << '\n';
}

// PROMISE-EXACT PROMISE-WAKE PROMISE-COMMIT INV-DOMAIN INV-REKEY
TEST(EverySequence, OfNodesAndPods) {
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

}  // namespace
}  // namespace ecache::lockstep
