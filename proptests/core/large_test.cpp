// The engine against the model, on clusters that are large enough for what tiny ones never reach: several blocks of
// 128, vector instructions, hundreds of domains, and tables that fall hundreds of changes behind.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "proptests/lockstep/script.hpp"

namespace ecache::lockstep {
namespace {

using nlohmann::json;

constexpr int kNodeNames = 330;  // Nine in ten are present at any time.
constexpr int kApps = 6, kShapes = 24, kRounds = 12;
constexpr auto kHost = "kubernetes.io/hostname", kZone = "topology.kubernetes.io/zone";

Input with(const Input& input, const json& patch) {
  json object = *input.event.object;
  object.merge_patch(patch);
  return Input({input.event.type, std::make_shared<const json>(std::move(object))});
}

// One story, which its seed fixes. The lockstep checks each verdict and each attempt, and throws if one is wrong.
class LargeCluster {
 public:
  LargeCluster(unsigned seed, const Options& options) : script("", options), random_(seed) {
    script.tell("StorageClass local; StorageClass network driver=csi; Service s selects=a0; StatefulSet a1");
    for (int i = 0; i < kShapes; ++i) shapes_.push_back(any_shape(i));
    for (int node = 0; node < kNodeNames; ++node) change_node(node);
    for (int i = 0; i < 60; ++i) add_volume();
    for (int i = 0; i < 200; ++i) add_resident();
  }

  void play_round(int round) {
    // Most tables catch up on a few changes. After a burst they redo whole blocks.
    if (round == 3) {
      for (int i = 0; i < 400; ++i) change_something(true);
    } else if (round == 6) {
      resize_every_node();
    } else if (round == 9) {
      replace_half_the_nodes();
    } else {
      for (int i = 1 + pick(5); i > 0; --i) change_something(round % 2 == 1);
    }
    for (const Input& shape : shapes_) {
      if (pick(2) == 0) note(script.verdict(shape));
    }
    for (int i = 0; i < 3; ++i) add_replicas(shapes_[pick(kShapes)]);
    for (const auto& result : script.drain()) placed += result.placed() ? 1 : 0;
    script.check_queue();

    // A few pods stay parked, to be woken. The model asks about each of them at every step.
    const std::vector<std::string> parked = script.model().pending();
    for (std::size_t i = 2; i < parked.size(); ++i) script.tell("-Pod " + parked[i].substr(parked[i].find('/') + 1));
  }

  Script script;
  std::set<std::string_view> decisive;  // Each rule that refused a node, and each score that told two nodes apart.
  int verdicts = 0, placed = 0;

 private:
  int pick(int below) { return static_cast<int>(random_() % below); }
  std::string sometimes(int one_in, const std::string& words) { return pick(one_in) == 0 ? words : ""; }
  std::string numbered(const char* prefix, int below) { return prefix + std::to_string(pick(below)); }

  // A rack has up to three nodes. One `serial` label is on no two nodes, so each is alone in that domain.
  void change_node(int node) {
    if (pick(10) == 0) {
      script.tell(fmt::format("-Node n{}", node));
      return;
    }
    std::string words = fmt::format("Node n{}", node) + numbered(" cpu=1", 9);
    if (pick(20) > 0) words += numbered(" zone=z", 4);
    if (pick(20) > 0) words += fmt::format(" rack=r{}", pick(3) == 0 ? node / 3 + 1000 : node / 2);
    if (pick(20) > 0) words += fmt::format(" serial=s{}", node);
    words += sometimes(3, " disk=ssd");
    words += sometimes(3, numbered(" image=i", 3));
    words += sometimes(10, " taint=t");
    words += sometimes(40, " cordoned");
    json patch = json::object();
    if (pick(20) == 0) patch["metadata"]["labels"][kHost] = nullptr;
    if (pick(20) == 0) patch["metadata"]["labels"][kHost] = fmt::format("n{}", node + 1);
    if (pick(10) == 0) patch["spec"]["taints"] = {{{"key", "slow"}, {"effect", "PreferNoSchedule"}}};
    script.apply(with(parse_one(words), patch));
    if (pick(3) == 0) script.tell(fmt::format("CSINode n{} disks={}", node, pick(3)));
  }

  // Nothing else changes, so no other table can hide one that fails to stamp its blocks.
  void resize_every_node() {
    const std::map<std::string, Input> objects = script.live();
    for (const auto& [key, input] : objects) {
      if (key.starts_with("Node/"))
        script.apply(with(input, {{"status", {{"allocatable", {{"cpu", numbered("2", 9)}}}}}}));
    }
  }

  void replace_half_the_nodes() {
    for (int node = 0; node < kNodeNames; node += 2) script.tell(fmt::format("-Node n{}", node));
    for (int node = 0; node < kNodeNames; node += 2) change_node(node);
  }

  json any_term(int app) {
    constexpr std::array kTopologies{"rack", "rack", "serial", kHost, kZone};
    return {{"topologyKey", kTopologies.at(pick(kTopologies.size()))},
            {"labelSelector", {{"matchLabels", {{"app", fmt::format("a{}", app)}}}}}};
  }

  json any_spread(int app, const char* when_unsatisfiable) {
    json spread = any_term(app);
    spread["maxSkew"] = 1 + pick(2);
    spread["whenUnsatisfiable"] = when_unsatisfiable;
    spread["nodeTaintsPolicy"] = pick(2) == 0 ? "Honor" : "Ignore";
    return spread;
  }

  // Every shape has a tally rule, or the default spreading, and some have a second.
  Input any_shape(int number) {
    const int app = pick(kApps);
    std::string words = fmt::format("Pod shape app=a{} cpu={}", app, 1 + pick(4));
    words += numbered(" image=i", 4);
    words += sometimes(4, " wants-disk=ssd");
    words += sometimes(3, " tolerates=t");
    words += sometimes(6, " port=80");
    json spec = json::object();
    for (const int rule : {number % 8, pick(16)}) {
      constexpr auto kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
      constexpr auto kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";
      const char* kind = rule % 2 == 0 ? "podAffinity" : "podAntiAffinity";
      if (rule < 2) {
        spec["affinity"][kind][kRequired].push_back(any_term(pick(kApps)));
      } else if (rule < 4) {
        const json term = any_term(pick(kApps));
        spec["affinity"][kind][kPreferred].push_back({{"weight", 1 + pick(100)}, {"podAffinityTerm", term}});
      } else if (rule < 6) {
        spec["topologySpreadConstraints"] =
            json::array({any_spread(app, rule == 4 ? "DoNotSchedule" : "ScheduleAnyway")});
      } else if (rule == 6) {
        words += " app=a1 owner=a1";
      } else if (rule == 7) {
        words += " app=a0";
        spec["affinity"]["nodeAffinity"][kPreferred] = json::parse(R"([{"weight": 7, "preference":
            {"matchExpressions": [{"key": "disk", "operator": "Exists"}]}}])");
      }
    }
    return with(parse_one(words), {{"spec", spec}});
  }

  json new_pod() {
    const std::string name = fmt::format("p{}", pods_++);
    return {{"metadata", {{"name", name}, {"uid", name}}}};
  }

  // Few residents have terms of their own, or each zone would soon repel every pod.
  void add_resident() {
    json patch = new_pod();
    patch["spec"]["nodeName"] = numbered("n", kNodeNames);
    if (pick(8) > 0) patch["spec"]["affinity"] = nullptr;
    script.apply(with(shapes_[pick(kShapes)], patch));
  }

  void add_volume() {
    const std::string name = numbered("Volume v", 100);
    script.tell(name + numbered(" on=n", kNodeNames));
  }

  void add_replicas(const Input& shape) {
    const std::string storage = sometimes(2, pick(2) == 0 ? "local" : "network");
    for (int i = 1 + pick(3); i > 0; --i) {
      json patch = new_pod();
      if (!storage.empty()) {
        const std::string claim = fmt::format("c{}", pods_);
        script.tell(fmt::format("Claim {} class={}", claim, storage));
        patch["spec"]["volumes"] = {{{"name", "data"}, {"persistentVolumeClaim", {{"claimName", claim}}}}};
      }
      const Input pod = with(shape, patch);
      if (!storage.empty()) note(script.verdict(pod));
      script.apply(pod);
    }
  }

  // A change of nodes makes a tally start again, which would hide a fault in how it follows pods. So some rounds have
  // none.
  void change_something(bool nodes_too) {
    const int kind = pick(nodes_too ? 12 : 8);
    const std::string pod = numbered("p", pods_);
    if (kind < 3) {
      add_resident();
    } else if (kind < 6) {
      script.tell("-Pod " + pod);
    } else if (kind == 6) {
      if (script.model().is_assumed("default/" + pod)) script.forget("default/" + pod);
    } else if (kind == 7) {
      add_volume();
    } else {
      change_node(pick(kNodeNames));
    }
  }

  void note(const model::Explanation& answer) {
    ++verdicts;
    for (const auto& [node, rule] : answer.refused_by) decisive.insert(rule);
    for (const auto& [node, parts] : answer.parts) {
      for (std::size_t i = 0; i < parts.size(); ++i) {
        if (parts[i] != answer.parts.begin()->second[i]) decisive.insert(model::kScoreIds[i]);
      }
    }
  }

  std::mt19937 random_;
  std::vector<Input> shapes_;
  int pods_ = 0;
};

// PROMISE-EXACT, PROMISE-WAKE, INV-DOMAIN, INV-BEHIND
TEST(LargeClusters, AgreeWithTheModel) {
  constexpr std::array kSetups{Options{}, Options{.budget = 200'000}, Options{.history = 16}};
  std::set<std::string_view> decisive;
  int verdicts = 0, placed = 0;
  std::size_t evictions = 0;
  for (unsigned seed = 0; seed < 4; ++seed) {
    LargeCluster cluster(seed, kSetups[seed % kSetups.size()]);
    for (int round = 0; round < kRounds; ++round)
      ASSERT_NO_THROW(cluster.play_round(round)) << "Seed " << seed << ", round " << round;
    decisive.merge(cluster.decisive);
    verdicts += cluster.verdicts;
    placed += cluster.placed;
    evictions += cluster.script.engine().stats().evictions;
  }
  fmt::print("{} verdicts, {} placements and {} evictions.\n", verdicts, placed, evictions);
  EXPECT_GT(placed, 200);
  EXPECT_GT(evictions, 0);
  for (const std::string_view score : model::kScoreIds) EXPECT_TRUE(decisive.contains(score)) << score;
  for (const char* rule : {"RULE-SPREAD", "RULE-AFFINITY", "RULE-ANTI-AFFINITY", "RULE-REPELLED", "RULE-RESOURCES",
                           "RULE-BINDING", "RULE-ATTACH", "RULE-PORTS", "RULE-TAINTS", "RULE-SELECTOR"})
    EXPECT_TRUE(decisive.contains(rule)) << rule;
}

TEST(LargeClusters, OneStaleNodeIsNoticed) {
  LargeCluster cluster(0, {});
  cluster.script.tell("Node last").fits("Pod p");
  cluster.script.engine().apply(parse_one("Node last cpu=2").for_engine);  // The model does not hear of this.
  EXPECT_THROW(cluster.script.fits("Pod p"), std::logic_error);
}

}  // namespace
}  // namespace ecache::lockstep
