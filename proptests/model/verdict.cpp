// The profile: the order of the rules, the weights of the scores, and the message (RULE-HOLD, RULE-MESSAGE).
#include <fmt/format.h>

#include <algorithm>

#include "proptests/model/model.hpp"
#include "proptests/model/rules.hpp"

namespace ecache::model {
namespace {

struct Filter {
  std::string_view id;
  Reasons (*run)(const Question&, const Host&);
};

constexpr auto kFilters = std::to_array<Filter>({
    {"RULE-PINNED", filter_pinned},
    {"RULE-CORDON", filter_cordon},
    {"RULE-TAINTS", filter_taints},
    {"RULE-SELECTOR", filter_selector},
    {"RULE-PORTS", filter_ports},
    {"RULE-RESOURCES", filter_resources},
    {"RULE-EXCLUSIVE", filter_exclusive},
    {"RULE-DRIVER", filter_driver},
    {"RULE-ATTACH", filter_attach},
    {"RULE-BINDING", filter_binding},
    {"RULE-ZONE", filter_zone},
    {"RULE-SPREAD", filter_spread},
    {"RULE-AFFINITY", filter_affinity},
    {"RULE-ANTI-AFFINITY", filter_anti_affinity},
    {"RULE-REPELLED", filter_repelled},
});

struct Scorer {
  std::int64_t weight;
  Scores (*run)(const Question&, const Feasible&);
};

// In the order of kScoreIds.
constexpr std::array<Scorer, kScoreIds.size()> kScorers = {{
    {1, score_least},
    {1, score_balanced},
    {1, score_images},
    {3, score_taints},
    {2, score_node_affinity},
    {2, score_pod_affinity},
    {2, score_spread},
}};

std::string unavailable(const Question& question, std::string_view why) {
  return fmt::format("0/{} nodes are available: {}.", question.hosts.size(), why);
}

// The rule that refuses the pod as a whole, and the message. Both are empty if there is none.
std::pair<std::string_view, std::string> hold(const Question& question) {
  const Pod& pod = question.pod;
  if (!pod.gates.empty()) {
    return {"RULE-HOLD",
            fmt::format("waiting for scheduling gates: [{}] (spec.schedulingGates)", fmt::join(pod.gates, " "))};
  }
  if (!pod.unsupported.empty()) return {"RULE-HOLD", pod.unsupported};
  if (question.hosts.empty()) return {"RULE-MESSAGE", "no nodes available to schedule pods"};
  if (pinned_nodes(pod) == Names()) return {"RULE-PINNED", unavailable(question, "pod affinity terms conflict")};
  if (const auto why = claim_problem(question); !why.empty()) return {"RULE-BINDING", unavailable(question, why)};
  return {};
}

std::string summary(const Question& question, const std::map<std::string, int>& counts) {
  std::set<std::string> parts;
  for (const auto& [reason, count] : counts) parts.insert(fmt::format("{} {}", count, reason));
  return unavailable(question, fmt::to_string(fmt::join(parts, ", ")));
}

void add_scores(const Question& question, const Feasible& feasible, Explanation& result) {
  for (std::size_t rule = 0; rule < kScorers.size(); ++rule) {
    const Scores scores = kScorers[rule].run(question, feasible);
    for (std::size_t i = 0; i < feasible.size(); ++i) {
      const std::string& node = feasible[i]->node.name;
      result.verdict.scores[node] += result.parts[node][rule] = kScorers[rule].weight * scores[i];
    }
  }
}

}  // namespace

Question::Question(const Cluster& whole, const Pod& asked) : cluster(whole), pod(asked) {
  for (const auto& [name, node] : cluster.all<Node>()) {
    hosts.push_back({*node, {}});
    for (const auto& [id, state] : cluster.pods) {
      if (state.node() == name) hosts.back().pods.push_back(state.pod.get());
    }
  }
}

Explanation Model::explain(const Pod& pod) const {
  const Question question(cluster_, pod);
  Explanation result;
  std::tie(result.held_by, result.verdict.message) = hold(question);
  if (!result.held_by.empty()) return result;

  Feasible feasible;
  std::map<std::string, int> counts;
  for (const Host& host : question.hosts) {
    Reasons reasons;
    for (const Filter& filter : kFilters) {
      reasons = filter.run(question, host);
      if (reasons.empty()) continue;
      result.refused_by[host.node.name] = filter.id;
      break;
    }
    if (reasons.empty()) feasible.push_back(&host);
    for (const std::string& reason : reasons) ++counts[reason];
  }
  if (feasible.empty()) {
    result.verdict.message = summary(question, counts);
  } else {
    add_scores(question, feasible, result);
  }
  return result;
}

}  // namespace ecache::model
