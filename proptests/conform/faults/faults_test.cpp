// That a run at the defaults catches each fault of faulty_port.cpp, from five seeds whose stories do not overlap.
#include <gtest/gtest.h>

#include "proptests/conform/shell.hpp"

namespace ecache::conform {
namespace {

void expect_caught_from_any_seed(const std::string& options, std::initializer_list<const char*> faults) {
  for (const char* fault : faults) {
    std::cout << fault << ", stories:";
    for (const int seed : {1, 1000, 20000, 300000, 4000000}) {
      const Outcome outcome =
          conform(options + " --shrink 0 --seed " + std::to_string(seed) + " -- '" ECACHE_FAULTY_PORT "' " + fault);
      EXPECT_EQ(outcome.status, 1) << fault << " from seed " << seed << ": " << outcome.output.substr(0, 200);
      if (outcome.status == 1) std::cout << ' ' << std::stoi(outcome.after(" --seed ")) - seed + 1;
    }
    std::cout << '\n' << std::flush;
  }
}

TEST(Faults, InKeys) {
  expect_caught_from_any_seed("", {"key-lacks:namespace", "key-lacks:overhead", "key-lacks:minDomains",
                                   "key-lacks:hostIP", "key-lacks:namespaceSelector", "key-lacks:nodeTaintsPolicy",
                                   "key-lacks:tolerations:RULE-SPREAD", "key-lacks:ownerReferences"});
}

TEST(Faults, InInvalidation) {
  expect_caught_from_any_seed(
      "", {"misses:Node:zone:RULE-SPREAD", "misses:Node:taints:RULE-SPREAD", "misses:Node:DELETED:SCORE-IMAGES",
           "misses:Pod:deletionTimestamp", "misses:Namespace:DELETED", "misses:PersistentVolume:claimRef",
           "misses:CSINode:count", "misses:Service:selector", "stale-tally"});
}

TEST(Faults, InLargeClusters) {
  expect_caught_from_any_seed("", {"64-dirty-bits", "1024-changes", "100-nodes-are-enough"});
}

TEST(Faults, InWakeUps) {
  expect_caught_from_any_seed(
      "--queue", {"sleeps:Node:taints", "sleeps:Node:DELETED", "sleeps:Pod:labels", "sleeps:Namespace:labels",
                  "sleeps:PersistentVolume:ADDED", "forget-wakes-nothing", "commit-wakes-nothing", "no-rekeying"});
}

TEST(Faults, InOrderAndCommits) {
  expect_caught_from_any_seed("--queue", {"order-without-creation", "drains-each-class", "edit-loses-place",
                                          "forget-loses-place", "uid-not-read", "edit-unassumes", "confirms-in-place",
                                          "never-forgets", "forget-ignores-uid", "forget-keeps-cache"});
}

TEST(Faults, InSavingWork) { expect_caught_from_any_seed("--queue", {"never-hits", "key-has-name", "key-has-env"}); }

}  // namespace
}  // namespace ecache::conform
