// The rules of spec/rules.md, one function each. Internal to the model.
#pragma once

#include <string_view>

#include "proptests/model/cluster.hpp"

namespace ecache::model {

inline constexpr std::string_view kHostLabel = "kubernetes.io/hostname";
inline constexpr std::string_view kZoneLabel = "topology.kubernetes.io/zone";

using Pods = std::vector<const Pod*>;

// A node that exists, with the pods that are bound or assumed there.
struct Host {
  const Node& node;
  Pods pods;
};

// "Where does this pod go in this cluster?"
struct Question {
  Question(const Cluster& whole, const Pod& asked);

  // Whether the pod's profile runs a plugin at an extension point, and the weight of its score.
  [[nodiscard]] bool runs(std::string_view plugin, std::string_view point) const;
  [[nodiscard]] std::int64_t weight(std::string_view plugin, std::int64_t usual) const;

  const Cluster& cluster;
  const Pod& pod;
  const Profile& profile;
  std::vector<Host> hosts;
};

using Reasons = std::vector<std::string>;  // Empty where the node passes.
using Feasible = std::vector<const Host*>;
using Scores = std::vector<std::int64_t>;  // From 0 to 100, one for each feasible node.

inline Reasons refuse_if(bool refused, const char* reason) { return refused ? Reasons{reason} : Reasons{}; }

template <class Function>
Scores score_each(const Feasible& feasible, Function score) {
  Scores scores;
  scores.reserve(feasible.size());
  for (const Host* host : feasible) scores.push_back(score(*host));
  return scores;
}

struct Refusal {
  std::string_view rule;
  Reasons reasons;
  bool for_nominees = false;  // The node would pass without them.
};

// profile.cpp
const Profile& profile_of(const Cluster& cluster, const Pod& pod);

// filters.cpp
Pods nominees(const Cluster& cluster, std::string_view node);
// What the node would say if just these pods were on it. Its nominees count too.
std::optional<Refusal> first_refusal(const Question& question, const Node& node, const Pods& pods);

// preempt.cpp. Both require that every node refuses the pod.
bool waits_for_victims(const Question& question);
std::optional<Preemption> choose_victims(const Question& question);

// match.cpp
const std::string* label(const Labels& labels, std::string_view key);
bool matches(const Selector& selector, const Labels& labels);
bool matches(const std::optional<Selector>& selector, const Labels& labels);
bool matches(const NodeTerm& term, const Node& node);
bool selects(const Pod& pod, const Node& node);
bool tolerates(const Pod& pod, const Taint& taint);
bool tolerates(const Pod& pod, const Node& node);
bool same_domain(const Node& one, const Node& other, std::string_view key);

// local.cpp
std::optional<Names> pinned_nodes(const Pod& pod);
bool outgrows(const Pod& pod, const Node& node);
Reasons filter_pinned(const Question& question, const Host& host);
Reasons filter_cordon(const Question& question, const Host& host);
Reasons filter_taints(const Question& question, const Host& host);
Reasons filter_selector(const Question& question, const Host& host);
Reasons filter_ports(const Question& question, const Host& host);
Reasons filter_resources(const Question& question, const Host& host);
Scores score_allocated(const Question& question, const Feasible& feasible);
Scores score_balanced(const Question& question, const Feasible& feasible);
Scores score_images(const Question& question, const Feasible& feasible);
Scores score_taints(const Question& question, const Feasible& feasible);
Scores score_node_affinity(const Question& question, const Feasible& feasible);

// migration.cpp
bool has_migrated(const Cluster& cluster, const Node& node, const std::string& plugin);
Volume translate(Volume volume);

using Choices = std::variant<std::vector<Choice>, std::string>;  // Or the reason why there are none.

// volumes.cpp. The filters and choose_volumes() require that claim_problem() found none.
std::string claim_problem(const Question& question);
Choices choose_volumes(const Question& question, const Node& node);
Reasons filter_exclusive(const Question& question, const Host& host);
Reasons filter_driver(const Question& question, const Host& host);
Reasons filter_attach(const Question& question, const Host& host);
Reasons filter_binding(const Question& question, const Host& host);
Reasons filter_zone(const Question& question, const Host& host);

// spread.cpp
Reasons filter_spread(const Question& question, const Host& host);
Scores score_spread(const Question& question, const Feasible& feasible);

// affinity.cpp
Reasons filter_affinity(const Question& question, const Host& host);
Reasons filter_anti_affinity(const Question& question, const Host& host);
Reasons filter_repelled(const Question& question, const Host& host);
Scores score_pod_affinity(const Question& question, const Feasible& feasible);

}  // namespace ecache::model
