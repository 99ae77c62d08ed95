#include "kube/manifests/skipped.hpp"

#include <fmt/format.h>

#include "kube/files/document.hpp"
#include "kube/manifests/compare.hpp"

namespace ecache::kube {
namespace {

constexpr auto kAboutPods = std::to_array<std::string_view>(
    {"ClusterPolicy", "ClusterQueue", "ClusterResourceQuota", "HelmRelease", "HorizontalPodAutoscaler",
     "MutatingAdmissionPolicy", "MutatingWebhookConfiguration", "PodGroup", "ResourceQuota", "ScaledObject",
     "ValidatingAdmissionPolicy", "ValidatingWebhookConfiguration", "VerticalPodAutoscaler"});

// All that a profile may say and still be the one that the rules follow.
constexpr const char* kDefaultProfile = R"({
  "plugins": {"multiPoint": {"enabled": [
    {"name": "TaintToleration", "weight": 3}, {"name": "NodeAffinity", "weight": 2},
    {"name": "PodTopologySpread", "weight": 2}, {"name": "InterPodAffinity", "weight": 2},
    {"name": "NodeResourcesFit", "weight": 1}, {"name": "NodeResourcesBalancedAllocation", "weight": 1},
    {"name": "ImageLocality", "weight": 1}, {"name": "SchedulingGates"}, {"name": "PrioritySort"},
    {"name": "NodeUnschedulable"}, {"name": "NodeName"}, {"name": "NodePorts"}, {"name": "VolumeRestrictions"},
    {"name": "NodeVolumeLimits"}, {"name": "VolumeBinding"}, {"name": "VolumeZone"}, {"name": "DynamicResources"},
    {"name": "DefaultPreemption"}, {"name": "DefaultBinder"}]}},
  "args": {
    "hardPodAffinityWeight": 1, "defaultingType": "System",
    "resources": [{"name": "cpu", "weight": 1}, {"name": "memory", "weight": 1}],
    "scoringStrategy": {"type": "LeastAllocated", "resources": [{"name": "cpu", "weight": 1}, {"name": "memory", "weight": 1}]}}})";

constexpr auto kHarmlessArguments =
    std::to_array<std::string_view>({"apiVersion", "kind", "bindTimeoutSeconds", "filterTimeout",
                                     "minCandidateNodesAbsolute", "minCandidateNodesPercentage"});

void check_configuration(const Field& configuration) {
  constexpr const char* kWhy = "would change the answers, and only the default profile is supported";
  const auto document = parse(kDefaultProfile);
  const Field defaults(document->root());
  if (configuration["extenders"].size() > 0) configuration["extenders"].fail(kWhy);
  configuration["profiles"].each([&](const Field& profile) {
    if (!is_part_of(profile, defaults, "plugins")) profile["plugins"].fail(kWhy);
    // A plugin that is listed without a weight gets 1.
    profile["plugins"]["multiPoint"]["enabled"].each([&](const Field& plugin) {
      defaults["plugins"]["multiPoint"]["enabled"].each([&](const Field& usual) {
        const bool reweighted = std::max(plugin["weight"].count(1), 1) != usual["weight"].count(1);
        if (usual["name"].view() == plugin["name"].view() && reweighted) plugin["weight"].fail(kWhy);
      });
    });
    profile["pluginConfig"].each([&](const Field& plugin) {
      plugin["args"].each_entry([&](std::string_view name, const Field& value) {
        if (contains(kHarmlessArguments, name)) return;
        // A list of resources replaces the default one, so it must name both.
        const Field resources = name == "scoringStrategy" ? value["resources"] : value;
        const bool one_resource = resources.is_list() && resources.size() == 1;
        if (one_resource || !is_part_of(plugin["args"], defaults["args"], name)) value.fail(kWhy);
      });
    });
  });
}

bool has_containers(const Field& field) {
  bool found = false;
  if (field.is_list()) field.each([&](const Field& item) { found = found || has_containers(item); });
  if (!field.is_mapping()) return found;
  field.each_entry([&](std::string_view key, const Field& value) {
    found = found || (key == "containers" && value.is_list()) || has_containers(value);
  });
  return found;
}

}  // namespace

void Skipped::add(const Item& item) {
  if (item.kind == "KubeSchedulerConfiguration") return check_configuration(item.object);
  const Field spec = item.object["spec"];
  const bool makes_pods = spec.is_mapping() && (spec["replicas"] || has_containers(spec));
  if (item.named && (makes_pods || contains(kAboutPods, item.kind))) {
    about_pods_.push_back(fmt::format("{} {}", item.kind, item.object["metadata"]["name"].text()));
  } else {
    ++others_[std::string(item.kind)];
  }
}

void Skipped::add_notes(std::size_t files, std::vector<std::string>& notes) const {
  constexpr std::size_t kMostNamed = 20;
  std::vector<std::string> names = about_pods_;
  if (names.size() > kMostNamed) {
    names.resize(kMostNamed);
    names.push_back(fmt::format("and {} more", about_pods_.size() - kMostNamed));
  }
  if (!names.empty())
    notes.push_back(fmt::format("not examined, but may make or limit pods: {}", fmt::join(names, ", ")));

  std::vector<std::string> counts;
  counts.reserve(others_.size());
  for (const auto& [kind, count] : others_) counts.push_back(fmt::format("{} {}", count, kind));
  if (files > 0) counts.push_back(fmt::format("{} {} with no Kubernetes object", files, files == 1 ? "file" : "files"));
  if (!counts.empty())
    notes.push_back(fmt::format("skipped what scheduling does not read: {}", fmt::join(counts, ", ")));
}

}  // namespace ecache::kube
