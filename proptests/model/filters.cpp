// The filters in their order, asked about one node as it is or as it might be (NOMINATE-ROOM in spec/preemption.md).
#include <algorithm>
#include <array>

#include "proptests/model/rules.hpp"

namespace ecache::model {
namespace {

struct Filter {
  std::string_view id;
  Reasons (*run)(const Question&, const Host&);
  std::string_view plugin, point = "filter";
};

constexpr auto kFilters = std::to_array<Filter>({
    {"RULE-PINNED", filter_pinned, "NodeAffinity", "preFilter"},
    {"RULE-CORDON", filter_cordon, "NodeUnschedulable"},
    {"RULE-TAINTS", filter_taints, "TaintToleration"},
    {"RULE-SELECTOR", filter_selector, "NodeAffinity"},
    {"RULE-PORTS", filter_ports, "NodePorts"},
    {"RULE-RESOURCES", filter_resources, "NodeResourcesFit"},
    {"RULE-EXCLUSIVE", filter_exclusive, "VolumeRestrictions"},
    {"RULE-DRIVER", filter_driver, "NodeVolumeLimits"},
    {"RULE-ATTACH", filter_attach, "NodeVolumeLimits"},
    {"RULE-BINDING", filter_binding, "VolumeBinding"},
    {"RULE-ZONE", filter_zone, "VolumeZone"},
    {"RULE-SPREAD", filter_spread, "PodTopologySpread"},
    {"RULE-AFFINITY", filter_affinity, "InterPodAffinity"},
    {"RULE-ANTI-AFFINITY", filter_anti_affinity, "InterPodAffinity"},
    {"RULE-REPELLED", filter_repelled, "InterPodAffinity"},
});

// Two rules take part in a what-if only if they have something to say about the cluster as it is.
bool is_left_out(const Filter& filter, const Question& real) {
  const bool has_terms = !real.pod.affinity.empty() || !real.pod.anti_affinity.empty();
  const bool optional = filter.id == "RULE-EXCLUSIVE" || (filter.id == "RULE-REPELLED" && !has_terms);
  return optional && std::ranges::all_of(real.hosts, [&](const Host& host) { return filter.run(real, host).empty(); });
}

std::optional<Refusal> run_filters(const Question& real, const Question& what_if, const Host& host) {
  for (const Filter& filter : kFilters) {
    if (!real.runs(filter.plugin, filter.point)) continue;
    const Reasons reasons = filter.run(what_if, host);
    if (!reasons.empty() && !is_left_out(filter, real)) return Refusal{filter.id, reasons};
  }
  return std::nullopt;
}

// One run of the filters, in the cluster as it would be if the node had just these pods.
std::optional<Refusal> run_filters(const Question& real, const Node& node, const Pods& pods) {
  const auto place = std::ranges::find(real.hosts, &node, [](const Host& each) { return &each.node; });
  if (place->pods == pods) return run_filters(real, real, *place);
  Question what_if = real;
  Host& host = what_if.hosts[place - real.hosts.begin()];
  host.pods = pods;
  return run_filters(real, what_if, host);
}

}  // namespace

Pods nominees(const Cluster& cluster, std::string_view node) {
  Pods pods;
  for (const auto& [id, state] : cluster.pods) {
    if (state.node().empty() && state.nominated() == node) pods.push_back(state.pod.get());
  }
  return pods;
}

std::optional<Refusal> first_refusal(const Question& question, const Node& node, const Pods& pods) {
  Pods with_nominees = pods;
  for (const Pod* nominee : nominees(question.cluster, node.name)) {
    const bool itself = nominee->id == question.pod.id && !question.pod.nominated.empty();
    if (nominee->priority >= question.pod.priority && !itself) with_nominees.push_back(nominee);
  }
  std::optional<Refusal> alone = run_filters(question, node, pods);
  if (with_nominees == pods) return alone;
  std::optional<Refusal> crowded = run_filters(question, node, with_nominees);
  if (!crowded) return alone;
  crowded->for_nominees = !alone;
  return crowded;
}

}  // namespace ecache::model
