// Corners of the spec that a port is likely to miss.
#include <gtest/gtest.h>

#include "proptests/stories/patched.hpp"
#include "spec/examples/seats/seats.hpp"

namespace ecache::lockstep {
namespace {

// It has a preferred term for the pods of app=a for each of these weights.
Input preferring(std::string_view pod, const std::vector<int>& weights) {
  const json term = json::parse(R"({"topologyKey": "z", "labelSelector": {"matchLabels": {"app": "a"}}})");
  json patch;
  json& terms = patch["spec"]["affinity"]["podAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"];
  for (const int weight : weights) terms.push_back({{"weight", weight}, {"podAffinityTerm", term}});
  return patched(pod, patch);
}

// RULE-AFFINITY INV-REKEY
TEST(Spec, ANamespaceWithNoObjectIsSelectedByItsName) {
  Script s("Node n z=a");
  s.apply(patched("Pod r on=n", json::parse(R"({"metadata": {"namespace": "ghost"}})")));
  s.apply(repelling("Pod p", R"({"topologyKey": "z", "labelSelector": {}, "namespaceSelector": {
      "matchLabels": {"kubernetes.io/metadata.name": "ghost"},
      "matchExpressions": [{"key": "team", "operator": "DoesNotExist"}]}})"));
  EXPECT_EQ(s.attempts(), "p:refused");
  // The selector says of this object what it said of the bare name, so nothing changes.
  EXPECT_EQ(s.tell("Namespace ghost kubernetes.io/metadata.name=ghost").attempts(), "");
  EXPECT_EQ(s.tell("Namespace ghost kubernetes.io/metadata.name=ghost team=x").attempts(), "p:n");
}

// SCORE-POD-AFFINITY INV-DOMAIN
TEST(Spec, ATermThatAPodCarriesTwiceCountsTwice) {
  Script s("Node m z=a; Node n z=b");
  const auto lead_of_m = [&](const Input& pod) {
    const auto scores = s.verdict(pod).verdict.scores;
    return scores.at("m") - scores.at("n");
  };
  s.apply(preferring("Pod r on=m", {10, 10}));
  s.apply(preferring("Pod s on=n", {15}));
  EXPECT_EQ(lead_of_m(parse_one("Pod p app=a")), 200);
  s.apply(preferring("Pod r on=m", {10}));
  EXPECT_EQ(lead_of_m(parse_one("Pod p app=a")), -200);

  // So does the new pod's own: it gives m 20, where s gives n 15.
  s.tell("Pod r app=a on=m");
  EXPECT_EQ(lead_of_m(preferring("Pod p app=a", {10, 10})), 200);
  EXPECT_EQ(lead_of_m(preferring("Pod p app=a", {10})), -200);
}

// A replica that arrives is counted once, for the term that covers it and the term that it carries. SCORE-POD-AFFINITY
TEST(Spec, ReplicasPreferencesShareATally) {
  Script s("Node m z=a; Node n z=b; Pod s on=n");
  s.apply(preferring("Pod r app=a on=m", {10}));
  const auto cost = [&] {
    const std::size_t before = s.engine().stats().evaluations;
    s.verdict(preferring("Pod p app=a", {10}));
    return s.engine().stats().evaluations - before;
  };
  cost();
  for (const Input& change : {preferring("Pod s app=a on=n", {10}), parse_one("Pod s on=n"),
                              preferring("Pod s on=n", {10}), parse_one("Pod s app=a on=n")}) {
    s.apply(change);
    EXPECT_EQ(cost(), 1U);
  }
}

// An API server merges these into the selector when it creates the pod, from the labels of that time.
// RULE-ANTI-AFFINITY
TEST(Spec, AStoredTermsLabelKeysAreNotMergedAgain_RULE_ANTI_AFFINITY) {
  Script s("Node m z=a; Node n z=b; Pod x tenant=a on=m; Pod y tenant=b on=n");
  s.apply(repelling("Pod p tenant=b", R"({"topologyKey": "z", "matchLabelKeys": ["tenant"], "labelSelector": {
      "matchExpressions": [{"key": "tenant", "operator": "In", "values": ["a"]}]}})"));
  EXPECT_EQ(s.attempts(), "p:n");
}

// The pods of an old version do not count against a new one. RULE-SPREAD
TEST(Spec, AConstraintsLabelKeysSelectThePodsOwnValues_RULE_SPREAD) {
  const json constraint = json::parse(R"({"spec": {"topologySpreadConstraints": [{
      "topologyKey": "z", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule",
      "labelSelector": {"matchLabels": {"app": "a"}}, "matchLabelKeys": ["version"]}]}})");
  const auto node_for = [&](const char* pod) {
    kube::Engine engine;
    for (const Input& input : parse("Node m z=a cpu=64; Node n z=b; Pod x app=a version=1 on=m")) {
      engine.apply(input.for_engine);
    }
    engine.apply(patched(pod, constraint).for_engine);
    return engine.step().value().node;
  };
  EXPECT_EQ(node_for("Pod p app=a version=2"), "m");
  EXPECT_EQ(node_for("Pod p app=a version=1"), "n");
  EXPECT_EQ(node_for("Pod p app=a"), "n");
}

TEST(Spec, ASnapshotKeepsItsClusterFacets_ORD_PIN) {
  using Farm = Scheduler<seats::Farm>;
  Farm farm;
  farm.apply([](Farm::Edit& edit) { edit.set<seats::Seats>("spice", 2); });
  farm.inspect([&](const core::State& snapshot) {
    farm.apply([](Farm::Edit& edit) {
      edit.set<seats::Seats>("spice", 0);
      edit.set<seats::Seats>("verilog", 1);
    });
    EXPECT_EQ(snapshot.get<seats::Seats>("spice"), 2);
    EXPECT_EQ(snapshot.get<seats::Seats>("verilog"), 0);
    EXPECT_FALSE(snapshot.changed_since(snapshot.revision, {core::read_of<seats::Seats>()}));
  });
  EXPECT_EQ(farm.inspect([](const core::State& now) { return now.get<seats::Seats>("verilog"); }), 1);
}

// INV-DIFF INV-TOPIC
TEST(Spec, AChangeRecordsItsFacetNodeDirectionAndTopic) {
  struct Guests : NodeFacet<int, true> {};
  core::State state;
  core::Ids slots;
  std::vector<Change> changes;
  Editor<List<seats::Busy, seats::Seats, Guests>> edit(state, slots, changes);
  edit.set_present(edit.slot("ash"), true);
  const Slot elm = edit.slot("elm");
  const Revision before = state.revision;
  changes.clear();

  edit.set<seats::Busy>(elm, 4, kGrew);
  edit.set<seats::Busy>(elm, 4, kGrew);
  edit.set<seats::Seats>("spice", 2);
  const std::array topics{topic_of(10), topic_of(20)};
  const auto leave = [](int& guests) {
    --guests;
    return kShrank;
  };
  edit.update<Guests>(elm, leave, topics);

  const auto fields = [](const Change& of) { return std::tuple(of.facet, of.node, of.direction, of.topic); };
  const std::vector<Change> expected{
      {core::read_of<seats::Busy>(kGrew), elm},
      {core::read_of<seats::Seats>(kChanged, topic_of(std::hash<std::string>{}("spice"))), 0},
      {core::read_of<Guests>(kShrank, topics[0]), elm},
      {core::read_of<Guests>(kShrank, topics[1]), elm}};
  EXPECT_TRUE(std::ranges::equal(changes, expected, {}, fields, fields));
  EXPECT_EQ(state.revision, before + expected.size());
  EXPECT_FALSE(state.changed_since(before, {core::read_of<seats::Busy>(kShrank)}));
  EXPECT_FALSE(state.changed_since(before, {core::read_of<Guests>(kChanged, topic_of(30))}));
  EXPECT_TRUE(state.changed_since(before, {core::read_of<Guests>(kChanged, topics[1])}));
}

// A first count looks only where the index says that there are such pods, however many nodes there are. INV-INDEX
TEST(Spec, AFirstCountStartsFromTheIndex) {
  Script s("Node k zone=1; Node l zone=2; Node m zone=3; Node n zone=4; Pod w app=w on=k; Pod x app=x on=m");
  s.fits("Pod p repels=w");
  EXPECT_EQ(s.cost("Pod p repels=absent"), 0U);
  EXPECT_EQ(s.cost("Pod p repels=x"), 1U);
  EXPECT_EQ(s.fits("Pod p repels=x"), "k l n");
  EXPECT_EQ(s.tell("-Pod x; Pod y app=x on=n").fits("Pod p repels=x"), "k l m");
}

}  // namespace
}  // namespace ecache::lockstep
