// What an in-tree volume asks of a node that has migrated its plugin (RULE-BINDING).
#include <algorithm>

#include "proptests/model/rules.hpp"

namespace ecache::model {
namespace {

constexpr std::string_view kOlderZone = "failure-domain.beta.kubernetes.io/zone";

std::vector<Requirement*> with_key(Volume& volume, std::string_view key) {
  std::vector<Requirement*> found;
  if (!volume.required_nodes) return found;
  for (NodeTerm& term : *volume.required_nodes) {
    for (Requirement& each : term.labels) {
      if (each.key == key) found.push_back(&each);
    }
  }
  return found;
}

// Empty if it has none.
std::string_view zone_key(Volume& volume) {
  for (const std::string_view key : {kZoneLabel, kOlderZone}) {
    if (!with_key(volume, key).empty()) return key;
  }
  for (const std::string_view key : {kZoneLabel, kOlderZone}) {
    if (volume.labels.contains(key)) return key;
  }
  return "";
}

// Does nothing, and returns false, unless the terms list a value for the key.
bool replace_key(Volume& volume, std::string_view key, const std::string& replacement) {
  const std::vector<Requirement*> found = with_key(volume, key);
  if (std::ranges::all_of(found, [](const Requirement* each) { return each->values.empty(); })) return false;
  for (Requirement* each : found) each->key = replacement;
  return true;
}

void require_zones(Volume& volume, const std::string& key, const std::string& list) {
  Requirement zones{key, Requirement::Op::kIn, {}};
  for (std::size_t start = 0; start < list.size();) {
    const std::size_t end = std::min(list.find("__", start), list.size());
    if (end > start) zones.values.insert(list.substr(start, end - start));
    start = end + 2;
  }
  if (zones.values.empty()) return;
  if (!volume.required_nodes) {
    volume.required_nodes = NodeTerms{{{zones}, {}}};
    return;
  }
  for (NodeTerm& term : *volume.required_nodes) {
    if (!term.labels.empty() || !term.fields.empty()) term.labels.push_back(zones);
  }
}

}  // namespace

bool has_migrated(const Cluster& cluster, const Node& node, const std::string& plugin) {
  const auto* csi = cluster.find<CsiNode>(node.name);
  return csi != nullptr && ("," + csi->migrated + ",").find("," + plugin + ",") != std::string::npos;
}

Volume translate(Volume volume) {
  static const Labels kDriverLabels = {{"kubernetes.io/aws-ebs", "topology.ebs.csi.aws.com/zone"},
                                       {"kubernetes.io/cinder", "topology.cinder.csi.openstack.org/zone"},
                                       {"kubernetes.io/gce-pd", "topology.gke.io/zone"}};
  const std::string* driver_label = label(kDriverLabels, volume.plugin);
  const std::string_view key = zone_key(volume);
  if (driver_label == nullptr || key.empty()) return volume;
  if (!replace_key(volume, key, *driver_label)) {
    if (const std::string* list = label(volume.labels, key)) require_zones(volume, *driver_label, *list);
  }
  if (key == kOlderZone)
    replace_key(volume, "failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region");
  return volume;
}

}  // namespace ecache::model
