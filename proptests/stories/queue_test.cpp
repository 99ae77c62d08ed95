// The order of attempts, and which events end a wait.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "proptests/stories/patched.hpp"

namespace ecache::lockstep {
namespace {

// Pod p is refused. One event that cannot help does not wake it; after the next, it goes to node n.
struct Wait {
  const char *name, *cluster, *useless, *helpful;
};

void PrintTo(const Wait& wait, std::ostream* out) { *out << wait.name; }

constexpr auto kWaits = std::to_array<Wait>({
    {"FirstNode", "Pod p", "Pod x on=n", "Node n"},
    {"AnotherNode", "Node m cpu=0; Pod p", "Pod x on=gone; -Pod x", "Node n"},
    {"AttachLimitOfAnUnboundClaim",
     "Node n; Node m cpu=0; CSINode n disks=1; StorageClass local driver=csi; Claim c; Claim d; Claim e; Pod x claim=d "
     "on=n; Pod p claim=c",
     "Pod y claim=e cpu=0 on=m", "-Pod x"},
    {"OneVolume", "Node n; StorageClass local; Volume u; Volume v; Claim c size=2; Pod p claim=c", "-Volume u",
     "Volume v size=2"},
    {"Gate", "Node n; Pod p gate=g", "Node n cpu=8", "Pod p"},
    {"Pinned", "Node m; Pod p pinned=n", "Node m cpu=8", "Node n"},
    {"Cordon", "Node m taint=t; Node n cordoned; Pod p", "Node m taint=t cordoned", "Node n"},
    // k/k 127427
    {"NewToleration", "Node n cordoned; Pod p", "Pod p note=x", "Pod p tolerates=node.kubernetes.io/unschedulable"},
    {"Taint", "Node n taint=t; Pod p", "Node n taint=t cpu=8", "Node n"},
    {"Label", "Node n; Pod p wants-disk=ssd", "Node n cpu=8", "Node n disk=ssd"},
    {"Port", "Node n; Pod x port=80 on=n; Pod p port=80", "Pod y port=81 on=n", "-Pod x"},
    {"KeptPort", "Node n; Pod x port=80 on=n; Pod p port=80", "Pod x port=80 port=81 on=n", "Pod x port=81 on=n"},
    {"Usage", "Node n; Pod x cpu=4 on=n; Pod p", "Pod y on=n cpu=0", "Pod x cpu=3 on=n"},
    {"Capacity", "Node n; Pod p cpu=5", "Pod x on=n", "Node n cpu=6"},
    {"EnoughIsFreed", "Node n; Pod x on=n; Pod y cpu=3 on=n; Pod p cpu=2", "-Pod x", "-Pod y"},
    {"EnoughIsAdded", "Node n; Pod p cpu=6", "Node n cpu=5", "Node n cpu=6"},
    {"TheRightLabel", "Node n; Pod p wants-disk=ssd", "Node n disk=hdd", "Node n disk=ssd"},
    {"Seat", "Node n pods=1; Pod x cpu=0 on=n; Pod p", "Node n pods=1 zone=a", "-Pod x"},
    {"MoreSeats", "Node n pods=1; Pod x on=n; Pod p", "Node n pods=0", "Node n pods=2"},
    {"OtherUsage", "Node n gpu=2; Pod x gpu=1 cpu=0 on=n; Pod p gpu=2", "Pod x gpu=1 cpu=0 app=x on=n", "-Pod x"},
    {"OtherCapacity", "Node n; Pod p gpu=1", "Pod x gpu=1 on=n", "Node n gpu=2"},
    // k/k 73216
    {"ClaimBinds", "Node n; Volume v; Claim c; Pod p claim=c", "Claim d", "Claim c bound=v"},
    {"BoundVolume", "Node n; Claim c bound=v; Pod p claim=c", "Volume w", "Volume v"},
    {"FreeVolume", "Node n; StorageClass local; Volume u size=0 on=n; Claim c; Pod p claim=c", "Pod x on=n",
     "Volume v on=n"},
    {"CapacityDriver", "Node n; StorageClass local driver=csi; CSIDriver csi tracks-capacity; Claim c; Pod p claim=c",
     "CSIDriver other", "CSIDriver csi"},
    {"PoolGrows",
     "Node n; StorageClass local driver=csi; CSIDriver csi tracks-capacity; Pool x size=2 on=n; Claim c size=3; Pod p "
     "claim=c",
     "Pool x size=1 on=n", "Pool x size=3 on=n"},
    {"PoolMoves",
     "Node n; StorageClass local driver=csi; CSIDriver csi tracks-capacity; Pool x size=2 on=m; Claim c; Pod p claim=c",
     "Pod x on=n", "Pool x size=1 on=n"},
    {"EphemeralClaim", "Node n; StorageClass local driver=csi; Pod p ephemeral=v", "Claim v owner=p",
     "Claim p-v owner=p"},
    {"ClaimAdopted", "Node n; StorageClass local driver=csi; Claim p-v; Pod p ephemeral=v", "Claim p-v owner=q",
     "Claim p-v owner=p"},
    {"EphemeralVolume", "Node n; Claim p-v owner=p bound=u; Pod p ephemeral=v", "Volume w for=c", "Volume u"},
    {"PluginMigrates",
     "Node n topology.ebs.csi.aws.com/zone=b; CSINode n migrated=aws-ebs; Volume v ebs zone=a; Claim c bound=v; Pod p "
     "claim=c",
     "Pod x on=n", "CSINode n migrated=gce-pd"},
    // RULE-DRIVER
    {"DriverArrives", "Node n; CSIDriver csi required; Volume v; Claim c bound=v; Pod p claim=c", "Node n zone=a",
     "CSINode n disks=1"},
    {"DriverRelents", "Node n; CSIDriver csi required; Volume v; Claim c bound=v; Pod p claim=c", "CSIDriver other",
     "CSIDriver csi"},
    {"Exclusive",
     "Node m cpu=0; Node n; Volume v; Claim c bound=v access=ReadWriteOncePod; Pod x claim=c on=m; Pod p claim=c",
     "Node n zone=a", "-Node m"},
    {"VolumeZone", "Node n zone=a; Volume v zone=b; Claim c bound=v; Pod p claim=c", "Pod x on=n", "Node n zone=b"},
    {"DiskLimit", "Node n; CSINode n disks=0; Volume v; Claim c bound=v; Pod p claim=c", "VolumeAttachment u",
     "-CSINode n"},
    {"Attachment", "Node n; CSINode n disks=1; Volume u; VolumeAttachment u; Volume v; Claim c bound=v; Pod p claim=c",
     "Node n zone=a", "-VolumeAttachment u"},
    {"AttachedVolume",
     "Node n; CSINode n disks=1; Volume u; VolumeAttachment u; Volume v; Claim c bound=v; Pod p claim=c",
     "Node n zone=a", "-Volume u"},
    {"DiskShared", "Node n; CSINode n disks=0; Volume v; Claim c bound=v; Pod p claim=c", "Pod y on=n",
     "Pod x claim=c on=n"},
    {"ClaimShared",
     "Node m cpu=0; Node n; CSINode n disks=0; StorageClass local driver=csi; Claim c; Pod x claim=c on=m; "
     "Pod p claim=c",
     "Pod y on=n", "Pod z claim=c on=n"},
    // k/k 122627
    {"EmptiestZoneFills", "Node m zone=a cordoned; Node n zone=b; Pod x app=w on=n; Pod p app=w spreads=w",
     "Pod y app=other on=m", "Pod z app=w on=m"},
    {"EmptiestZoneGoes", "Node m zone=a cordoned; Node n zone=b; Pod x app=w on=n; Pod p app=w spreads=w",
     "Node n zone=b cpu=8", "-Node m"},
    {"EmptiestZoneIsTainted", "Node m zone=a cordoned; Node n zone=b; Pod x app=w on=n; Pod p app=w spreads=w",
     "Node n zone=b cpu=8", "Node m zone=a cordoned taint=t"},
    {"SpreadPodEnds", "Node m zone=a cordoned; Node n zone=b; Pod x app=w on=n; Pod p app=w spreads=w",
     "Pod x app=w on=n cpu=2", "Pod x app=w on=n terminating"},
    {"Partner", "Node n zone=a; Pod p joins=db", "Pod x app=web on=n", "Pod x app=db on=n"},
    {"PartnerStays", "Node n zone=a; Pod p joins=db", "Pod x app=db on=n; -Pod x", "Pod x app=db on=n"},
    {"RivalOfASecondTermGoesForGood", "Node n zone=a; Pod p repels=db repels=web; Pod x app=web on=n",
     "-Pod x; Pod y app=web on=n", "-Pod y"},
    // k/k 141354
    {"LastOfItsKindGoes", "Node m zone=a cordoned; Node n zone=b; Pod x app=w on=m; Pod p app=w joins=w", "Pod y on=n",
     "-Pod x"},
    {"RivalGoes", "Node n zone=a; Pod x app=db on=n; Pod p repels=db", "Pod y app=db on=n", "-Pod x; -Pod y"},
    {"RivalIsRelabelled", "Node n zone=a; Pod x app=db on=n; Pod p repels=db", "Pod y on=n; -Pod y", "Pod x on=n"},
    {"RivalsNodeGoes", "Node m zone=a; Node n zone=a; Pod x app=db on=m; Pod p repels=db", "Pod y on=m", "-Node m"},
    {"RivalsTeamChanges", "Node n zone=a; Namespace default team=red; Pod x on=n; Pod p repels-team=red",
     "Namespace other team=blue", "Namespace default team=blue"},
    // k/k 134393
    {"RepellerGoes", "Node n zone=a; Pod x repels=web on=n; Pod p app=web", "Pod y on=n; -Pod y", "-Pod x"},
    {"OneOfTwoRepellersGoes",
     "Node m zone=b; Node n zone=a; Pod x repels=web on=n; Pod y repels=web on=m; Pod p app=web",
     "Pod z repels=web on=m", "-Pod x"},
});

class Waking : public testing::TestWithParam<Wait> {};

// QUEUE-WAKE INV-REKEY PROMISE-WAKE PROMISE-FAILURE
TEST_P(Waking, TakesAnEventThatCouldHelp) {
  Script s(GetParam().cluster);
  EXPECT_EQ(s.attempts(), "p:refused");
  EXPECT_EQ(s.tell(GetParam().useless).attempts(), "");
  EXPECT_EQ(s.tell(GetParam().helpful).attempts(), "p:n");
}

INSTANTIATE_TEST_SUITE_P(On, Waking, testing::ValuesIn(kWaits), testing::PrintToStringParamName());

// k/k 122284. QUEUE-WAKE
TEST(Queue, APodWaitsOnARuleThatItHadNeverFailed_QUEUE_WAKE) {
  Script s("Node m; Pod p wants-disk=ssd");
  EXPECT_EQ(s.attempts(), "p:refused");
  EXPECT_EQ(s.tell("Node n disk=ssd taint=t").attempts(), "p:refused");
  EXPECT_EQ(s.tell("Node n disk=ssd").attempts(), "p:n");
}

// One class waits for pods to leave, and the other for any change to them. QUEUE-WAKE
TEST(Queue, EachClassIsWokenInItsOwnDirection) {
  Script s("Node n zone=a; Pod x app=db on=n; Pod p repels=db; Pod q joins=web");
  EXPECT_EQ(s.attempts(), "p:refused q:refused");
  EXPECT_EQ(s.tell("Pod y app=db on=n").attempts(), "");
  EXPECT_EQ(s.tell("Pod x on=n; Pod y on=n").attempts(), "p:n");
}

TEST(Queue, APlacementEndsItsClassesRefusal_QUEUE_PARK) {
  Script s("Node n cpu=0; Pod p; Pod q");
  EXPECT_EQ(s.attempts(), "p:refused");
  EXPECT_EQ(s.tell("Node n").attempt(), "p:n");
  EXPECT_FALSE(s.engine().pending().at(0).refusal);
}

// k/k 96478. COMMIT-ASSUME
TEST(Queue, AFailedBindWakesThoseItKeptOut) {
  Script s("Node n cpu=2; Pod a cpu=2");
  EXPECT_EQ(s.attempts(), "a:n");
  EXPECT_EQ(s.tell("Pod b priority=1").attempts(), "b:refused");
  s.engine().forget("default/a", "an older uid");
  EXPECT_EQ(s.attempts(), "");
  s.forget("default/a");
  EXPECT_EQ(s.attempts(), "b:n a:refused");
}

// COMMIT-ASSUME
TEST(Queue, AnAssumedPodThatCanNoLongerBeBoundFreesItsRoom) {
  Script s("Node n cpu=1; Pod a; Pod b");
  EXPECT_EQ(s.attempts(), "a:n b:refused");
  EXPECT_EQ(s.tell("Pod a terminating").attempts(), "b:n");
  EXPECT_EQ(s.tell("Pod b on=n terminating; Pod c").attempts(), "c:refused");
}

TEST(Queue, TheOrderHoldsAcrossClasses_QUEUE_ORDER) {
  Script s("Node n cpu=20; Pod e; Pod f cpu=2; Pod g; Pod d created=2021; Pod c cpu=2 created=2020; Pod b priority=1");
  EXPECT_EQ(s.attempts(), "b:n c:n d:n e:n f:n g:n");
}

// QUEUE-ORDER
TEST(Queue, OnlyANewUidLosesItsPlace) {
  Script s("Node n cpu=20; Pod a; Pod b; Pod c; Pod d");
  EXPECT_EQ(s.attempt(), "a:n");
  s.forget("default/a");
  EXPECT_EQ(s.tell("Pod b uid=new; Pod c cpu=2").attempts(), "a:n c:n d:n b:n");
}

// QUEUE-PARK PROMISE-FAILURE
TEST(Queue, OneFailureParksLaterArrivals) {
  Script s("Node n; Pod p cpu=5");
  EXPECT_EQ(s.attempts(), "p:refused");
  EXPECT_EQ(s.tell("Pod q cpu=5 priority=1; -Pod p; Pod r cpu=5").attempts(), "");
  for (const auto& [pod, refusal] : s.engine().pending()) {
    ASSERT_TRUE(refusal);
    EXPECT_EQ(kube::message(*pod, *refusal), "0/1 nodes are available: 1 Insufficient cpu.");
  }
  EXPECT_EQ(s.tell("Node n cpu=10").attempts(), "q:n r:n");
}

// PROMISE-FAILURE
TEST(Queue, NineThousandHopelessEqualsCostOneAttempt) {
  kube::Engine engine;
  engine.apply(parse_one("Node n cpu=1000 pods=1000").for_engine);
  const std::vector<Input> shapes = parse("Pod fits; Pod hopeless cpu=2000");
  for (int i = 0; i < 10'000; ++i) {
    auto pod = std::make_shared<kube::Pod>(*shapes[i % 10 == 9 ? 0 : 1].for_engine.pod());
    pod->name += std::to_string(i);
    engine.apply({pod->name, pod});
  }
  engine.work(Until::kIdle, [](const kube::Engine::Result& /*result*/) {});
  EXPECT_EQ(engine.pending().size(), 9000U);
  EXPECT_EQ(engine.stats().attempts, 1001U);
}

// A term that covers neither kind of pod that is being placed, though each of its parts is true of one of them.
struct Hopeless {
  const char *name, *term, *partner_space;
};

void PrintTo(const Hopeless& hopeless, std::ostream* out) { *out << hopeless.name; }

constexpr auto kHopeless = std::to_array<Hopeless>({
    {"Labels", R"({"labelSelector": {"matchLabels": {"for": "prod", "app": "db"}}})", "default"},
    {"In", R"({"labelSelector": {"matchExpressions": [{"key": "for", "operator": "In", "values": ["prod", "live"]},
                                                      {"key": "app", "operator": "In", "values": ["db", "log"]}]}})",
     "default"},
    {"Exists", R"({"labelSelector": {"matchExpressions": [{"key": "public", "operator": "Exists"},
                                                          {"key": "stateful", "operator": "Exists"}]}})",
     "default"},
    {"NotIn", R"({"labelSelector": {"matchExpressions": [{"key": "for", "operator": "In", "values": ["prod"]},
                                                         {"key": "app", "operator": "NotIn", "values": ["web"]}]}})",
     "default"},
    {"AnotherNamespace", R"({"labelSelector": {"matchLabels": {"for": "prod"}}, "namespaces": ["other"]})", "other"},
});

class Sleeping : public testing::TestWithParam<Hopeless> {};

// PROMISE-FAILURE QUEUE-WAKE
TEST_P(Sleeping, LastsWhilePodsThatShareALabelArePlaced) {
  constexpr std::size_t kClasses = 100, kPlaced = 20;
  Script s("Node m zone=a cpu=99 pods=999; Node n zone=b cpu=99 pods=999");
  json term = json::parse(GetParam().term), patch;
  term["topologyKey"] = "topology.kubernetes.io/zone";
  patch["spec"]["affinity"]["podAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"].push_back(term);
  for (std::size_t i = 1; i <= kClasses; ++i) s.apply(patched(fmt::format("Pod h{0} cpu={0}m", i), patch));
  for (std::size_t i = 0; i < kPlaced / 2; ++i)
    s.tell(fmt::format("Pod w{0} for=prod app=web public=y; Pod d{0} for=test app=db stateful=y", i));
  const std::size_t attempts = s.drain().size();
  EXPECT_EQ(s.engine().stats().classes, kClasses + 1);
  EXPECT_EQ(s.engine().pending().size(), kClasses);
  EXPECT_LE(attempts, 2 * kClasses + kPlaced);

  s.apply(patched("Pod x for=prod app=db public=y stateful=y on=n",
                  {{"metadata", {{"namespace", GetParam().partner_space}}}}));
  EXPECT_EQ(s.drain().size(), kClasses);
  EXPECT_TRUE(s.engine().pending().empty());
}

INSTANTIATE_TEST_SUITE_P(With, Sleeping, testing::ValuesIn(kHopeless), testing::PrintToStringParamName());

// PROMISE-FAILURE QUEUE-WAKE
TEST(Queue, ADeletionWakesOnlyThoseThatItMakesRoomFor) {
  Script s("Node n cpu=6; Pod x on=n; Pod y cpu=2 on=n; Pod z cpu=3 on=n; Pod a cpu=4; Pod b cpu=3; Pod c cpu=5");
  EXPECT_EQ(s.attempts(), "a:refused b:refused c:refused");
  EXPECT_EQ(s.tell("-Pod x").attempts(), "");
  EXPECT_EQ(s.tell("-Pod y").attempts(), "b:n");
}

// Node m has room, so a look at it would pass. Only narrowing says that a binding there is no help. QUEUE-WAKE
TEST(Queue, ABindingOnANodeWithRoomWakesNobody) {
  Script s("Node m taint=t; Node n cpu=1; Pod p cpu=2");
  EXPECT_EQ(s.attempts(), "p:refused");
  EXPECT_EQ(s.tell("Pod x on=m").attempts(), "");
}

// Makes attempts, each followed by an event that ends node m's refusal and gives it another, and so wakes every class.
std::string attempts_under_churn(Script& s, int count) {
  std::string attempts;
  s.tell("Node m pods=0");
  for (int i = 0; i < count; ++i) {
    attempts += s.attempt() + ' ';
    s.tell(i % 2 == 0 ? "Node m cpu=9 taint=t" : "Node m pods=0");
  }
  return attempts;
}

// k/k 71486. QUEUE-PASS PROMISE-FAILURE
TEST(Queue, EndlessEventsStarveNobody) {
  Script s("Node n; Pod a cpu=8; Pod b cpu=9; Pod fits");
  EXPECT_EQ(attempts_under_churn(s, 6), "a:refused a:refused b:refused b:refused fits:n a:refused ");
}

// QUEUE-WAKE PROMISE-FAILURE
TEST(Queue, EndlessEventsThatCannotHelpWakeNobody) {
  Script s("Node n; Pod a cpu=8; Pod b cpu=9");
  EXPECT_EQ(s.attempts(), "a:refused b:refused");
  for (const char* event : {"Node n cpu=5", "Node n cpu=4", "Node n cpu=7"}) EXPECT_EQ(s.tell(event).attempts(), "");
}

// QUEUE-PASS QUEUE-PARK
TEST(Queue, NorDoEventsThatComeJustBeforeParking) {
  Script s("Node n; Pod a cpu=8; Pod b");
  std::string tried;
  s.engine().work(Until::kIdle, [&](const Script::Result& result) {
    tried += result.pod->name.back();
    if (tried.size() < 3) s.tell(tried.size() == 1 ? "Node n cpu=5" : "Node n cpu=6");
  });
  EXPECT_EQ(tried, "aaba");
}

TEST(Queue, EndlessArrivalsDoNotProlongAPass_QUEUE_PASS) {
  Script s("Node n; Pod a cpu=8; Pod b cpu=0");
  std::string attempts = attempts_under_churn(s, 2);
  for (const char* pod : {"Pod c cpu=0", "Pod d cpu=0", "Pod e cpu=0"}) attempts += s.tell(pod).attempt() + ' ';
  EXPECT_EQ(attempts, "a:refused a:refused b:n c:n a:refused ");
}

// Each partner changes a count, but in a zone where p cannot go. QUEUE-PASS
TEST(Queue, OurOwnCommitsNeverPutAClassOff) {
  Script s("Node m zone=b disk=ssd; Node n zone=a cpu=9 disk=hdd; Pod p joins=x wants-disk=ssd");
  s.tell("Pod a app=x wants-disk=hdd; Pod b app=x cpu=2 wants-disk=hdd; Pod c wants-disk=hdd");
  EXPECT_EQ(s.attempts(), "p:refused a:n p:refused b:n p:refused c:n");
}

// A partner must match both terms. QUEUE-WAKE
TEST(Queue, OurOwnCommitsThatChangeNoCountWakeNobody) {
  Script s("Node n zone=a cpu=9; Pod p joins=x joins=y; Pod a app=x; Pod b app=x cpu=2; Pod c");
  EXPECT_EQ(s.attempts(), "p:refused a:n b:n c:n");
}

// hashicorp/nomad 1255. PROMISE-FAILURE
TEST(Queue, AHopelessPodCostsNothingWhileNothingHappens) {
  Script s("Node n; Pod p cpu=5");
  EXPECT_EQ(s.attempts(), "p:refused");
  const std::size_t evaluations = s.engine().stats().evaluations;
  for (int i = 0; i < 10; ++i) EXPECT_EQ(s.tell("Node n heartbeat=" + std::to_string(i)).attempts(), "");
  EXPECT_EQ(s.engine().stats().evaluations, evaluations);
}

}  // namespace
}  // namespace ecache::lockstep
