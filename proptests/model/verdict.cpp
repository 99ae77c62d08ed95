// A whole verdict: the weights of the scores, the message (RULE-HOLD, RULE-MESSAGE), and when a pod preempts.
#include <fmt/format.h>

#include <algorithm>

#include "proptests/model/model.hpp"
#include "proptests/model/rules.hpp"

namespace ecache::model {
namespace {

struct Scorer {
  std::int64_t weight;
  Scores (*run)(const Question&, const Feasible&);
  std::string_view plugin;
};

// In the order of kScoreIds.
constexpr std::array<Scorer, kScoreIds.size()> kScorers = {{
    {1, score_allocated, "NodeResourcesFit"},
    {1, score_balanced, "NodeResourcesBalancedAllocation"},
    {1, score_images, "ImageLocality"},
    {3, score_taints, "TaintToleration"},
    {2, score_node_affinity, "NodeAffinity"},
    {2, score_pod_affinity, "InterPodAffinity"},
    {2, score_spread, "PodTopologySpread"},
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
  if (question.runs("NodeAffinity", "preFilter") && pinned_nodes(pod) == Names()) {
    return {"RULE-PINNED", unavailable(question, "pod affinity terms conflict")};
  }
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
    const std::int64_t weight = question.weight(kScorers[rule].plugin, kScorers[rule].weight);
    const Scores scores = kScorers[rule].run(question, feasible);
    for (std::size_t i = 0; i < feasible.size(); ++i) {
      const std::string& node = feasible[i]->node.name;
      result.verdict.scores[node] += result.parts[node][rule] = weight * scores[i];
    }
  }
}

void add_nodes(const Question& question, Explanation& result) {
  Feasible feasible;
  std::map<std::string, int> counts;
  for (const Host& host : question.hosts) {
    const std::optional<Refusal> refusal = first_refusal(question, host.node, host.pods);
    if (!refusal) {
      feasible.push_back(&host);
      continue;
    }
    result.refused_by[host.node.name] = refusal->rule;
    if (refusal->for_nominees) result.kept_for_nominees.insert(host.node.name);
    for (const std::string& reason : refusal->reasons) ++counts[reason];
  }
  if (feasible.empty()) {
    result.verdict.message = summary(question, counts);
  } else {
    add_scores(question, feasible, result);
  }
}

void add_preemption(const Question& question, Explanation& result) {
  const bool allowed = question.pod.may_preempt && question.runs("DefaultPreemption", "postFilter");
  if (!allowed || !result.verdict.scores.empty() || result.held_by == "RULE-HOLD") return;
  if (result.held_by.empty()) {
    result.waits = waits_for_victims(question);
    if (result.waits) return;
    result.verdict.preempts = choose_victims(question);
  }
  result.loses_nomination = !question.pod.nominated.empty() && !result.verdict.preempts;
}

}  // namespace

Question::Question(const Cluster& whole, const Pod& asked)
    : cluster(whole), pod(asked), profile(profile_of(whole, asked)) {
  std::map<std::string_view, Pods> by_node;
  for (const auto& [id, state] : cluster.pods) by_node[state.node()].push_back(state.pod.get());
  for (const auto& [name, node] : cluster.all<Node>()) hosts.push_back({*node, by_node[name]});
}

Explanation Model::explain(const Pod& pod) const {
  const Question question(cluster_, pod);
  Explanation result;
  std::tie(result.held_by, result.verdict.message) = hold(question);
  if (result.held_by.empty()) add_nodes(question, result);
  // A pod goes where room was kept for it, however the others score (NOMINATE-FIRST).
  auto& scores = result.verdict.scores;
  if (scores.contains(pod.nominated)) scores = {{pod.nominated, scores.at(pod.nominated)}};
  if (preempts_) add_preemption(question, result);
  return result;
}

}  // namespace ecache::model
