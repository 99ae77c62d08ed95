#include <gtest/gtest.h>

#include "proptests/generate/gen.hpp"
// After gtest.h, which it needs.
#include <rapidcheck/gtest.h>

#include <nlohmann/json.hpp>

#include "proptests/model/replay.hpp"

namespace ecache::generate {
namespace {

struct Reach {
  std::map<std::string, int> rules;  // How often each rule refused, or each score told two nodes apart.
  std::string messages;
  std::set<std::string> kinds;

  void count(const model::Explanation& why) {
    messages += why.verdict.message;
    if (!why.held_by.empty()) ++rules[std::string(why.held_by)];
    for (const auto& [node, rule] : why.refused_by) ++rules[std::string(rule)];
    for (const auto& [node, parts] : why.parts) {
      for (std::size_t i = 0; i < parts.size(); ++i) {
        if (parts[i] != why.parts.begin()->second[i]) ++rules[std::string(model::kScoreIds[i])];
      }
    }
  }
};

Reach reach(Features features) {
  Reach reached;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    model::Model model;
    for (const Event& event : story(features, seed, 150)) {
      reached.kinds.insert(event.object->value("kind", ""));
      if (const auto pod = replay(model, event.type, model::decode(*event.object))) reached.count(model.explain(*pod));
    }
  }
  return reached;
}

TEST(Generate, ReachesEveryRuleKindAndRefusal) {
  const Reach reached = reach({});
  EXPECT_EQ(reached.rules.size(), 24U);  // Every ID in spec/rules.md.
  EXPECT_EQ(reached.kinds.size(), 14U);
  for (const auto& [rule, count] : reached.rules) std::cout << rule << ' ' << count << '\n';
  for (const char* part : {"scheduling gates",
                           "resourceClaims",
                           "ephemeral volume",
                           "cloud disk",
                           "free storage",
                           "not owner",
                           "non-existent pv(s)",
                           "not installed",
                           "no nodes",
                           "terms conflict",
                           "persistentvolumeclaim",
                           ": persistentvolume \"",
                           "non-existent",
                           "being deleted",
                           "unbound immediate",
                           "Too many pods",
                           "Insufficient cpu",
                           "missing required label",
                           "PersistentVolume's node affinity",
                           "volumes to bind"}) {
    EXPECT_NE(reached.messages.find(part), std::string::npos) << part;
  }
}

TEST(Generate, LocalStoriesNeedOnlyTheLocalRules) {
  const Reach reached = reach({.topology = false, .volumes = false, .extras = false});
  std::string rules;
  for (const auto& [rule, count] : reached.rules) rules += rule + " ";
  EXPECT_EQ(rules,
            "RULE-CORDON RULE-PINNED RULE-PORTS RULE-RESOURCES RULE-SELECTOR RULE-TAINTS SCORE-BALANCED SCORE-IMAGES "
            "SCORE-LEAST SCORE-NODE-AFFINITY SCORE-TAINTS ");
  EXPECT_EQ(reached.kinds, (std::set<std::string>{"Namespace", "Node", "Pod"}));
}

// A port that knows nothing of the feature must never meet it.
TEST(Generate, OnlyCsiStoriesUseIt) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    for (const Event& event : story({.csi = false}, seed, 150)) {
      const std::string line = event.line();
      for (const char* part : {"volumeClaimTemplate", "CSIStorageCapacity", R"("storageCapacity":true)",
                               "migrated-plugins", "IfMissing"}) {
        ASSERT_EQ(line.find(part), std::string::npos) << line;
      }
    }
  }
}

TEST(Generate, OnlyPreemptionStoriesUseIt) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    for (const Event& event : story({}, seed, 150)) {
      const std::string line = event.line();
      for (const char* part : {"nominatedNodeName", "Disruption", "preemptionPolicy", "startTime"}) {
        ASSERT_EQ(line.find(part), std::string::npos) << line;
      }
    }
  }
}

RC_GTEST_PROP(Generate, RepairLeavesAWholeStoryAlone, ()) {
  const Story events = story({}, *any_seed(), 100);
  RC_ASSERT(rc::toString(repair(events)) == rc::toString(events));
}

RC_GTEST_PROP(Generate, ARepairedSubsequenceIsAValidWatch, ()) {
  Story events = *any_story();
  std::erase_if(events, [](const Event& /*event*/) { return *rc::gen::arbitrary<bool>(); });
  std::map<std::string, nlohmann::json> live;
  for (const Event& event : repair(events)) {
    RC_ASSERT(live.contains(event.key()) == (event.type != "ADDED"));
    for (const char* path : {"/metadata/uid", "/spec/nodeName", "/spec/volumeName", "/metadata/deletionTimestamp"}) {
      const nlohmann::json::json_pointer fixed(path);
      if (event.type == "ADDED" || event.replaces || !live[event.key()].contains(fixed)) continue;
      RC_ASSERT(event.object->value(fixed, "") == live[event.key()].value(fixed, ""));
    }
    live[event.key()] = *event.object;
    if (event.type == "DELETED") live.erase(event.key());
  }
}

}  // namespace
}  // namespace ecache::generate
