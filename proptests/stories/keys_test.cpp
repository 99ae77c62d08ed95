// What splits a class, and what does not.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "proptests/lockstep/script.hpp"

namespace ecache::lockstep {
namespace {

std::size_t count_classes(Script& s, std::string_view pods) {
  std::vector<kube::PodPtr> asked;
  for (const Input& pod : parse(pods)) asked.push_back(std::get<kube::PodPtr>(pod.for_engine.value));
  return std::ranges::max(s.engine().classes(asked)) + 1;
}

// k/k 56265. PROMISE-KEYS
TEST(Keys, ReplicasFollowTheirOwnVolumes) {
  Script s("Node m; Node n; StatefulSet db; Volume u on=n; Volume v on=m; Claim c bound=u; Claim d bound=v");
  EXPECT_EQ(s.tell("Pod p app=db owner=db claim=c; Pod q app=db owner=db claim=d").attempts(), "p:n q:m");
}

// volcano-sh/volcano 3666 and 2756. PROMISE-KEYS
TEST(Keys, PodsOfOneOwnerSelectDifferentNodes) {
  Script s("Node m cordoned disk=hdd; Node n disk=ssd");
  EXPECT_EQ(s.tell("Pod p owner=o wants-disk=hdd; Pod q owner=o wants-disk=ssd").attempts(), "p:refused q:n");
  EXPECT_EQ(s.tell("Pod r owner=o pinned=m; Pod t owner=o pinned=n").attempts(), "r:refused t:n");
}

// kubernetes/autoscaler 4724. PROMISE-KEYS
TEST(Keys, AnIndexedJobIsOneClass) {
  std::string pods;
  for (int i = 0; i < 2000; ++i) pods += fmt::format("Pod p{0} hostname=h{0} index={0} env={0} token=t{0};", i);
  Script s("Node n");
  EXPECT_EQ(count_classes(s, pods), 1U);
}

// PROMISE-KEYS
TEST(Keys, AFieldSplitsAClassOnlyWhileSomethingReadsIt) {
  struct Case {
    const char *pods, *reader, *gone;
  };
  for (const auto& [pods, reader, gone] : std::initializer_list<Case>{
           {"Pod p image=a; Pod q image=b", "Node n image=a", "Node n"},
           {"Pod p app=a; Pod q app=b", "Pod x repels=a on=n", "-Pod x"},
           {"Pod p app=a; Pod q app=b", "Pod x joins=a on=n", "-Pod x"},
           {"Pod p app=a; Pod q app=b", "Service a selects=a", "-Service a"},
           {"Pod p owner=a; Pod q owner=b", "StatefulSet a", "-StatefulSet a"},
           {"Pod p claim=c; Pod q claim=d", "Pod x claim=c on=n", "-Node n"},
       }) {
    Script s("Node n; StorageClass local driver=csi; Claim c; Claim d");
    EXPECT_EQ(count_classes(s, pods), 1U) << pods;
    EXPECT_EQ(count_classes(s.tell(reader), pods), 2U) << reader;
    EXPECT_EQ(count_classes(s.tell(gone), pods), 1U) << gone;
  }
}

TEST(Keys, AParkedClassSplitsOnALabel_INV_REKEY) {
  Script s("Node n zone=a cpu=2; Pod big cpu=2 on=n; Pod p app=0; Pod q app=1");
  EXPECT_EQ(s.attempts(), "p:refused");
  EXPECT_EQ(s.tell("Pod x cpu=0 repels=0 on=n; -Pod big").attempts(), "p:refused q:n");
}

// INV-REKEY
TEST(Keys, AParkedClassSplitsWhenOneClaimIsBound) {
  Script s("Node n; StorageClass local; Volume v class=other; Claim c; Claim d; Pod p claim=c; Pod q claim=d");
  EXPECT_EQ(s.attempts(), "p:refused");
  EXPECT_EQ(s.tell("Claim d bound=v").attempts(), "q:n");
}

// The 2018 cache took a 32-bit hash for the class, and never compared more. PROMISE-KEYS
TEST(Keys, AConstantHashConfusesNothing) {
  Script s("Node m cpu=1; Node n cpu=2", {.hash_mask = 0});
  EXPECT_EQ(s.fits("Pod p cpu=1"), "m n");
  EXPECT_EQ(s.fits("Pod p cpu=2"), "n");
  EXPECT_EQ(s.tell("Pod p cpu=3; Pod q cpu=2").attempts(), "p:refused q:n");
}

// RULE-BINDING COMMIT-ASSUME PROMISE-KEYS
TEST(Volumes, AlikeClaimsShareAClassButNeverAVolume) {
  Script s("Node m; Node n; StorageClass local; Volume u on=m; Volume v on=n; Claim c; Claim d; Claim e");
  const char* pods = "Pod p claim=c; Pod q claim=d; Pod r claim=e";
  EXPECT_EQ(count_classes(s, pods), 1U);
  EXPECT_EQ(s.tell(pods).attempts(), "p:m q:n r:refused");
}

// RULE-BINDING
TEST(Volumes, TwoClaimsOfOnePodNeedTwoVolumes) {
  Script s("Node n; StorageClass local; Volume u; Claim c; Claim d; Pod p claim=c claim=d");
  EXPECT_EQ(s.attempts(), "p:refused");
  EXPECT_EQ(s.tell("Volume v").attempts(), "p:n");
}

// RULE-BINDING COMMIT-ASSUME
TEST(Volumes, PodsThatShareAClaimFollowItsChoice) {
  for (const char* storage : {"StorageClass local; Volume u on=m; Volume v on=n", "StorageClass local driver=csi"}) {
    Script s("Node m; Node n; Claim c; Pod p claim=c; Pod q claim=c");
    EXPECT_EQ(s.tell(storage).attempts(), "p:m q:m") << storage;
  }
}

TEST(Volumes, ChoicesHoldUntilThePodIsForgottenOrGone_COMMIT_ASSUME) {
  for (const std::string_view end : {"forget", "-Pod p", "Pod p uid=new", "Pod p on=n claim=c phase=Failed"}) {
    Script s("Node n; StorageClass local; Volume v; Claim c; Claim d; Pod p claim=c");
    EXPECT_EQ(s.attempts(), "p:n");
    EXPECT_EQ(s.tell("Pod p claim=c app=edited").fits("Pod q claim=d"), "");
    if (end == "forget") {
      s.forget("default/p");
    } else {
      EXPECT_EQ(s.tell("Pod p claim=c on=n").fits("Pod q claim=d"), "");
      s.tell(end);
    }
    EXPECT_EQ(s.fits("Pod q claim=d"), "n") << end;
  }
}

}  // namespace
}  // namespace ecache::lockstep
