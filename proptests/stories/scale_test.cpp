// Inputs with many of one thing, on which the work must not be the product of two counts.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "proptests/stories/patched.hpp"
#include "rules/topology.hpp"

namespace ecache::lockstep {
namespace {

json expression(const std::string& key, const char* op, const std::vector<std::string>& values = {}) {
  return {{"key", key}, {"operator", op}, {"values", values}};
}

json all_of(const std::vector<json>& expressions) { return {{"matchExpressions", expressions}}; }

json host_term(const json& selector) {
  return {{"topologyKey", "kubernetes.io/hostname"}, {"labelSelector", selector}};
}

json other_tenants(const std::string& tenant) {
  return host_term(all_of({expression("tenant", "Exists"), expression("tenant", "NotIn", {tenant})}));
}

Input in_namespace(std::string_view words, const std::string& space) {
  return patched(words, {{"metadata", {{"namespace", space}}}});
}

std::string nodes_for(Script& s, const Input& pod) {
  std::string nodes;
  for (const auto& [node, score] : s.verdict(pod).verdict.scores) nodes += node;
  return nodes;
}

std::size_t classes_among(Script& s, std::string_view pods) {
  std::vector<kube::PodPtr> asked;
  for (const Input& pod : parse(pods)) asked.push_back(std::get<kube::PodPtr>(pod.for_engine.value));
  return std::ranges::max(s.engine().classes(asked)) + 1;
}

// RULE-REPELLED INV-REKEY
TEST(Families, ATenantThatArrivesRekeysOnlyItsOwnPods) {
  Script s("Node m; Node n cordoned");
  s.apply(repelling("Pod a tenant=a on=m", other_tenants("a").dump()));
  EXPECT_EQ(s.tell("Pod p tenant=z").attempts(), "p:refused");
  for (const std::string tenant : {"b", "c", "d"}) {
    s.apply(repelling(fmt::format("Pod {0} tenant={0} on=n", tenant), other_tenants(tenant).dump()));
    EXPECT_EQ(s.attempts(), "");
  }
  EXPECT_EQ(s.fits("Pod q tenant=a"), "m");
  EXPECT_EQ(s.fits("Pod q tenant=b"), "");
  EXPECT_EQ(s.fits("Pod q"), "m");
  s.apply(repelling("Pod a tenant=z on=m", other_tenants("z").dump()));
  EXPECT_EQ(s.attempts(), "p:m");
}

// The one evaluation is the count on the node that changed. SCORE-POD-AFFINITY
TEST(Families, OneTallyServesAllPreferencesOfAFamily_SCORE_POD_AFFINITY) {
  Script s("Node m; Node n; Pod x on=m; Pod y on=n; Pod z on=n");
  const auto avoid_others = [&](const std::string& pod, const std::string& tenant) {
    json patch;
    patch["spec"]["affinity"]["podAntiAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"] = {
        {{"weight", 10}, {"podAffinityTerm", other_tenants(tenant)}}};
    s.apply(patched(pod, patch));
  };
  avoid_others("Pod x on=m", "x");
  s.fits("Pod p tenant=x");
  const std::size_t rankings = s.engine().stats().classes;
  avoid_others("Pod y on=n", "y");
  avoid_others("Pod z on=n", "z");
  EXPECT_EQ(s.cost("Pod p tenant=x"), 1U);
  EXPECT_EQ(s.engine().stats().classes, rankings);
  EXPECT_EQ(s.tell("Pod p tenant=x").attempts(), "p:m");
}

TEST(Families, OnlyALiveExemptionSplitsAClass_PROMISE_KEYS) {
  Script s("Node m; Node n");
  const char* pods = "Pod p index=0; Pod q index=1; Pod r index=2";
  s.apply(repelling("Pod x on=m", host_term(all_of({expression("index", "DoesNotExist")})).dump()));
  EXPECT_EQ(classes_among(s, pods), 1U);
  s.apply(repelling("Pod y on=n", host_term(all_of({expression("index", "NotIn", {"", "1"})})).dump()));
  EXPECT_EQ(classes_among(s, pods), 2U);
  EXPECT_EQ(s.fits("Pod p"), "");
  EXPECT_EQ(s.fits("Pod p index=0"), "m");
  EXPECT_EQ(s.fits("Pod p index=1"), "m n");
  EXPECT_EQ(s.fits("Pod p index="), "m n");
  EXPECT_EQ(classes_among(s.tell("-Pod y"), pods), 1U);
}

TEST(Families, ANamespaceIsExemptUnlessItIsListed_RULE_REPELLED) {
  Script s("Node l; Node m; Node n; Namespace red team=red; Namespace listed team=red");
  const auto repel = [&](const char* pod, const json& namespaces) {
    json term = host_term(json::object());
    term["namespaces"] = {"listed"};
    term["namespaceSelector"] = all_of({namespaces});
    s.apply(repelling(pod, term.dump()));
  };
  repel("Pod x on=l", expression("team", "NotIn", {"red"}));
  repel("Pod y on=m", expression("team", "DoesNotExist"));
  repel("Pod z on=n", expression("kubernetes.io/metadata.name", "NotIn", {"ghost"}));
  EXPECT_EQ(nodes_for(s, in_namespace("Pod p", "red")), "lm");
  EXPECT_EQ(nodes_for(s, in_namespace("Pod p", "listed")), "");
  EXPECT_EQ(nodes_for(s, in_namespace("Pod p team=red", "ghost")), "n");
  EXPECT_EQ(nodes_for(s.tell("Namespace red team=blue"), in_namespace("Pod p", "red")), "m");
}

TEST(Scale, ANamespaceCostsOnlyTheNodesOfItsPods_INV_DIFF) {
  Script s("Node l zone=a; Node m zone=b; Node n zone=c; Pod x on=l");
  s.apply(in_namespace("Pod y on=m", "other"));
  const char* pod = "Pod p repels-team=red";
  s.fits(pod);
  EXPECT_EQ(s.tell("Namespace empty team=red").cost(pod), 0U);
  EXPECT_EQ(s.tell("Namespace other team=red").cost(pod), 1U);
  EXPECT_EQ(s.fits(pod), "l n");
  s.apply(in_namespace("Pod y on=n", "other"));
  EXPECT_EQ(s.fits(pod), "l m");
  EXPECT_EQ(s.tell("-Namespace other").fits(pod), "l m n");
}

// They all share a label, so they are listed under different ones. SCORE-SPREAD
TEST(Scale, APodFindsItsServiceAmongMany_SCORE_SPREAD) {
  Script s("Node m; Node n");
  const auto select = [&](int service, int instance) {
    const json selector{{"component", "web"}, {"instance", std::to_string(instance)}};
    s.apply(patched(fmt::format("Service s{}", service), {{"spec", {{"selector", selector}}}}));
  };
  const auto spreads = [&](int instance) {
    s.tell(fmt::format("Pod x component=web instance={} on=m; Pod y on=n", instance));
    const auto scores = s.verdict(parse_one(fmt::format("Pod p component=web instance={}", instance))).verdict.scores;
    return scores.at("n") > scores.at("m");
  };
  for (int i = 0; i < 20; ++i) select(i, i);
  for (int i = 0; i < 20; ++i) EXPECT_TRUE(spreads(i)) << i;
  select(0, 1);
  s.tell("-Service s1; -Service s2");
  EXPECT_FALSE(spreads(0));
  EXPECT_TRUE(spreads(1));
  EXPECT_FALSE(spreads(2));
}

TEST(Scale, APortIsFoundAmongMany_RULE_PORTS) {
  std::string odd, even;
  for (int i = 50; i > 0; --i) {
    odd += fmt::format(" port={}", 2 * i - 1);
    even += fmt::format(" port={}", 2 * i);
  }
  Script s("Node n; Pod x on=n" + odd + "; Pod y port=200 address=10.0.0.2 on=n; Pod z port=200 address=10.0.0.1 on=n");
  EXPECT_EQ(s.fits("Pod p" + even), "n");
  for (const char* port : {"1", "51", "99", "200"}) EXPECT_EQ(s.fits("Pod p" + even + " port=" + port), "") << port;
  EXPECT_EQ(s.fits("Pod p port=200 address=10.0.0.2"), "");
  EXPECT_EQ(s.tell("-Pod y").fits("Pod p port=200 address=10.0.0.2"), "n");
}

TEST(Scale, ATolerationIsFoundAmongMany_RULE_TAINTS) {
  std::string node = "Node n", pod = "Pod p";
  for (int i = 0; i < 50; ++i) {
    node += fmt::format(" taint=t{}", i);
    pod += fmt::format(" tolerates=t{}", i);
  }
  Script s(node);
  EXPECT_EQ(s.fits(pod), "n");
  EXPECT_EQ(s.tell(node + " taint=more").fits(pod), "");
  EXPECT_EQ(s.fits(pod + " tolerates="), "n");
}

TEST(Scale, ANodeSelectorIsKeptOnceHoweverManyTermsThereAre_RULE_SELECTOR) {
  const auto bytes = [](int labels, int terms) {
    json patch;
    for (int i = 0; i < labels; ++i) patch["spec"]["nodeSelector"][fmt::format("k{}", i)] = "v";
    json& required = patch["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
    for (int i = 0; i < terms; ++i)
      required["nodeSelectorTerms"].push_back(all_of({expression(fmt::format("t{}", i), "Exists")}));
    Script s("Node n");
    s.verdict(patched("Pod p", patch));
    return s.engine().stats().bytes;
  };
  EXPECT_LT(bytes(50, 50), bytes(50, 1) + bytes(1, 50));
}

// Each volume has two claims, and is one disk. RULE-ATTACH
TEST(Scale, EachDiskOfAFullNodeCountsOnce_RULE_ATTACH) {
  Script s("Node n; Volume more; Claim more bound=more");
  for (int i = 0; i < 40; ++i) {
    s.tell(fmt::format("Volume v{0}; Claim c{0} bound=v{0}; Claim d{0} bound=v{0}", i));
    s.tell(fmt::format("Pod x{0} cpu=0 claim=c{0} claim=d{0} on=n", i));
  }
  EXPECT_EQ(s.tell("CSINode n disks=40").fits("Pod p claim=more"), "");
  EXPECT_EQ(s.fits("Pod p claim=c7"), "n");
  EXPECT_EQ(s.tell("CSINode n disks=41").fits("Pod p claim=more"), "n");
}

// One mark in 64 is the same by chance. INV-INDEX
TEST(Scale, ACountSkipsThePodsThatShareOnlyOneLabelOfItsSelector_INV_INDEX) {
  const kube::Label shared{kube::symbol("component"), kube::symbol("web")};
  const auto own = [](int i) { return kube::Label{kube::symbol("instance"), kube::symbol(std::to_string(i))}; };
  std::vector<kube::Alike> residents(100);
  for (int i = 0; i < 100; ++i) {
    residents[i].pods = 1;
    residents[i].marks = kube::mark_of(shared.topic()) | kube::mark_of(own(i).topic());
  }
  const auto requiring = [](const kube::Label& l) { return kube::Requirement{l.key, kube::Operator::kIn, {l.value}}; };
  const std::uint64_t marks = kube::marks_of(kube::Selector({requiring(shared), requiring(own(7))}));
  const int looked_at = kube::count_pods(residents, marks, [](const kube::Resident& /*pod*/) { return 1; });
  EXPECT_GE(looked_at, 1);
  EXPECT_LT(looked_at, 10);
}

}  // namespace
}  // namespace ecache::lockstep
