// Corners of the rules that random clusters seldom reach, and scores worked out from spec/rules.md.
#include <gtest/gtest.h>

#include "proptests/stories/patched.hpp"

namespace ecache::lockstep {
namespace {

using Points = std::map<std::string, std::int64_t>;

// What the label app=web adds to a pod's score on each node.
Points points_for_label(const char* events) {
  Script s("Node l zone=a; Node m zone=a; Node n zone=b");
  s.tell(events);
  const auto without = s.verdict(parse_one("Pod p")).verdict.scores;
  const auto with = s.verdict(parse_one("Pod p app=web")).verdict.scores;
  Points points;
  for (const auto& [node, score] : with) points[node] = score - without.at(node);
  return points;
}

// SCORE-POD-AFFINITY
TEST(Scores, APlacedPodsRequiredAffinityDrawsPodsToItsZone) {
  EXPECT_EQ(points_for_label("Pod x joins=web on=m"), (Points{{"l", 200}, {"m", 200}, {"n", 0}}));
}

// With 10,000 terms of weight 100, the raw scores are 3e9, 2.25e9 and 0. The model would take too long.
// SCORE-POD-AFFINITY
TEST(Scores, PodAffinityIsExactPastTheLargestInt) {
  kube::Engine engine;
  for (const Input& node : parse("Node l zone=a cpu=9 pods=9999; Node m zone=b cpu=9 pods=9999; Node n zone=c"))
    engine.apply(node.for_engine);
  const std::vector<Input> shapes = parse("Pod x app=w cpu=0 on=l; Pod y app=w cpu=0 on=m");
  for (int i = 0; i < 3000 + 2250; ++i) {
    auto pod = std::make_shared<kube::Pod>(*shapes[i < 3000 ? 0 : 1].for_engine.pod());
    pod->name += std::to_string(i);
    engine.apply({pod->name, pod});
  }
  const json patch = json::parse(R"({"spec": {"affinity": {"podAffinity": {
      "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": {
          "topologyKey": "topology.kubernetes.io/zone", "labelSelector": {"matchLabels": {"app": "w"}}}}]}}}})");
  kube::Pod pod = *patched("Pod p", patch).for_engine.pod();
  // A manifest may have only 100 terms, with which it would take half a million pods to reach these scores.
  pod.terms = kube::Interned(std::vector(10'000, pod.terms->at(0)));

  const Verdict verdict = engine.verdict(pod, Detail::kRules);
  Points points;
  for (const auto& [node, detail] : verdict.details) {
    for (const auto& [rule, weighted] : detail.points) {
      if (rule == "InterPodAffinity") points[node] = weighted;
    }
  }
  EXPECT_EQ(points, (Points{{"l", 2 * 100}, {"m", 2 * 75}, {"n", 0}}));
}

// The raw scores are 6 + ln 4, 6 + ln 4 + ln 5 and 6, which round to 7, 9 and 6. SCORE-SPREAD
TEST(Scores, AServicesPodsSpreadOverHostsAndZones) {
  EXPECT_EQ(points_for_label("Service s selects=web; Pod x app=web on=m"),
            (Points{{"l", 2 * 88}, {"m", 2 * 66}, {"n", 2 * 100}}));
}

// RULE-PORTS
TEST(Ports, ClashOnlyOnOneProtocolAndAddress) {
  Script s("Node n; Pod x port=80 address=127.0.0.1 on=n");
  EXPECT_EQ(s.fits("Pod p port=80"), "");
  EXPECT_EQ(s.fits("Pod p port=80 protocol=UDP"), "n");
  EXPECT_EQ(s.fits("Pod p port=80 address=127.0.0.1"), "");
  EXPECT_EQ(s.fits("Pod p port=80 address=127.0.0.2"), "n");
}

TEST(Volumes, TheSmallerClaimChoosesFirst_RULE_BINDING) {
  Script s("Node n; StorageClass local; Volume u size=2; Volume v size=3; Claim c size=2; Claim d size=1");
  const auto choices = s.tell("Pod p claim=c claim=d").drain().at(0).reservation;
  EXPECT_EQ(*choices.at(0).claim + ' ' + *choices.at(0).volume, "default/d u");
}

}  // namespace
}  // namespace ecache::lockstep
