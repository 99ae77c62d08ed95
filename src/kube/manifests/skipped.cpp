#include "kube/manifests/skipped.hpp"

#include <fmt/format.h>

namespace ecache::kube {
namespace {

constexpr auto kAboutPods = std::to_array<std::string_view>(
    {"ClusterPolicy", "ClusterQueue", "ClusterResourceQuota", "HelmRelease", "HorizontalPodAutoscaler",
     "MutatingAdmissionPolicy", "MutatingWebhookConfiguration", "PodGroup", "ResourceQuota", "ScaledObject",
     "ValidatingAdmissionPolicy", "ValidatingWebhookConfiguration", "VerticalPodAutoscaler"});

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
