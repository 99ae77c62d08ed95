// The rules about claims and volumes.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "proptests/model/rules.hpp"

namespace ecache::model {
namespace {

std::vector<const Claim*> claims_of(const Cluster& cluster, const Pod& pod) {
  std::vector<const Claim*> claims;
  for (const std::string& id : pod.claims) {
    if (const auto* claim = cluster.find<Claim>(id)) claims.push_back(claim);
  }
  return claims;
}

bool names(const Pod& pod, const std::string& claim) {
  return std::ranges::count(pod.claims, claim) > 0 && !pod.ephemeral.contains(claim);
}

// Whether `test` holds for any choice that is still in force.
template <class Test>
bool any_choice(const Cluster& cluster, Test test) {
  for (const auto& [id, state] : cluster.pods) {
    for (const Choice& choice : state.choices) {
      const auto* claim = cluster.find<Claim>(choice.claim);
      if ((claim == nullptr || claim->volume.empty()) && test(choice)) return true;
    }
  }
  return false;
}

// kube-scheduler shows these terms the node's labels only, so matchFields always passes.
bool allows(const NodeTerms& terms, const Node& node) {
  return std::ranges::any_of(terms, [&](const NodeTerm& term) {
    return term.parses && !(term.labels.empty() && term.fields.empty()) && matches(term.labels, node.labels);
  });
}

bool reaches(const Volume& volume, const Node& node) {
  return !volume.required_nodes || allows(*volume.required_nodes, node);
}

bool is_reserved_for(const Cluster& cluster, const Volume& volume, const Claim& claim) {
  if (!volume.claim.empty()) {
    return volume.claim == claim.id && (volume.claim_uid.empty() || volume.claim_uid == claim.uid);
  }
  return any_choice(cluster, [&](const Choice& held) { return held.volume == volume.id && held.claim == claim.id; });
}

bool is_free(const Cluster& cluster, const Volume& volume) {
  return volume.claim.empty() && volume.phase == "Available" &&
         !any_choice(cluster, [&](const Choice& held) { return held.volume == volume.id; });
}

const Volume* static_volume(const Cluster& cluster, const Claim& claim, const Node& node,
                            const std::vector<Choice>& taken) {
  const Volume* best = nullptr;
  for (const auto& [id, volume] : cluster.all<Volume>()) {
    if (volume->storage_class != claim.storage_class || volume->size < claim.size || volume->mode != claim.mode ||
        volume->attributes_class != claim.attributes_class || volume->deleting ||
        std::ranges::count(taken, id, &Choice::volume) > 0) {
      continue;
    }
    if (is_reserved_for(cluster, *volume, claim)) return reaches(*volume, node) ? volume.get() : nullptr;
    if (is_free(cluster, *volume) && matches(claim.selector, volume->labels) && reaches(*volume, node) &&
        std::ranges::includes(volume->access, claim.access) && (best == nullptr || volume->size < best->size)) {
      best = volume.get();
    }
  }
  return best;
}

Names selected_nodes(const Cluster& cluster, const Claim& claim) {
  if (claim.selected_node) return {*claim.selected_node};
  Names nodes;
  for (const auto& [id, state] : cluster.pods) {
    for (const Choice& held : state.choices) {
      if (held.claim == claim.id && held.volume.empty()) nodes.insert(held.node);
    }
  }
  return nodes;
}

bool provisions(const StorageClass& type, const Node& node) {
  return type.provisioner != "kubernetes.io/no-provisioner" &&
         (type.topologies.empty() || allows(type.topologies, node));
}

bool has_room(const Cluster& cluster, const StorageClass& type, const Claim& claim, const Node& node) {
  const auto* driver = cluster.find<CsiDriver>(type.plugin.empty() ? type.provisioner : type.plugin);
  if (driver == nullptr || !driver->tracks_capacity) return true;
  return std::ranges::any_of(cluster.all<Pool>(), [&](const auto& entry) {
    const Pool& pool = *entry.second;
    const std::optional<std::int64_t> limit = pool.maximum_size ? pool.maximum_size : pool.capacity;
    return pool.storage_class == type.name && matches(pool.topology, node.labels) && limit && *limit >= claim.size;
  });
}

Reasons check_bound_claims(const Question& question, const Node& node) {
  for (const Claim* claim : claims_of(question.cluster, question.pod)) {
    if (claim->volume.empty()) continue;
    const auto* volume = question.cluster.find<Volume>(claim->volume);
    if (volume == nullptr) return {"node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)"};
    if (!reaches(has_migrated(question.cluster, node, volume->plugin) ? translate(*volume) : *volume, node)) {
      return {"node(s) didn't match PersistentVolume's node affinity"};
    }
  }
  return {};
}

// Pairs of a driver and a handle.
using Disks = std::set<std::pair<std::string, std::string>>;

Disks disks_of(const Cluster& cluster, const Pod& pod) {
  Disks disks;
  for (const Claim* claim : claims_of(cluster, pod)) {
    if (const auto* volume = cluster.find<Volume>(claim->volume)) {
      if (!volume->driver.empty()) disks.emplace(volume->driver, volume->handle);
    } else if (const auto* type = cluster.find<StorageClass>(claim->storage_class)) {
      disks.emplace(type->provisioner, "the future volume of " + claim->id);
    }
  }
  return disks;
}

// Each zone or region label, with the label of the node that stands in where the node lacks it.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kZoneLabels = {{
    {"failure-domain.beta.kubernetes.io/zone", kZoneLabel},
    {"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
    {kZoneLabel, kZoneLabel},
    {"topology.kubernetes.io/region", "topology.kubernetes.io/region"},
}};

// "a__b" lists two zones. A list with an empty item is ignored.
bool lists(const std::string& zones, const std::string* zone) {
  const std::string padded = "__" + zones + "__";
  return padded.find("____") != std::string::npos ||
         (zone != nullptr && padded.find("__" + *zone + "__") != std::string::npos);
}

}  // namespace

std::string claim_problem(const Question& question) {
  const Cluster& cluster = question.cluster;
  const Pod& pod = question.pod;
  const auto bare = [](const std::string& id) { return id.substr(id.find('/') + 1); };
  const auto not_found = [&](const std::string& id) {
    return fmt::format(R"(persistentvolumeclaim "{}" not found)", bare(id));
  };
  if (!question.runs("VolumeBinding", "preFilter")) return "";
  if (question.runs("VolumeRestrictions", "preFilter")) {
    for (const std::string& id : pod.claims) {
      if (names(pod, id) && cluster.find<Claim>(id) == nullptr) return not_found(id);
    }
  }
  for (const std::string& id : pod.claims) {
    const auto* claim = cluster.find<Claim>(id);
    if (claim == nullptr && names(pod, id)) return not_found(id);
    if (claim == nullptr) {
      return fmt::format(R"(waiting for ephemeral volume controller to create the persistentvolumeclaim "{}")",
                         bare(id));
    }
    if (claim->phase == "Lost") {
      return fmt::format(R"(persistentvolumeclaim "{}" bound to non-existent persistentvolume "{}")", claim->name,
                         claim->volume);
    }
    if (claim->deleting) return fmt::format(R"(persistentvolumeclaim "{}" is being deleted)", claim->name);
    if (!names(pod, id) && claim->controller != pod.uid) {
      return fmt::format("PVC {} was not created for pod {} (pod is not owner)", id, pod.id);
    }
  }
  const auto claims = claims_of(cluster, pod);
  for (const Claim* claim : claims) {
    const auto* type = cluster.find<StorageClass>(claim->storage_class);
    const bool usable = claim->volume.empty() ? type != nullptr && type->waits : claim->bind_completed;
    if (!usable) return "pod has unbound immediate PersistentVolumeClaims";
  }
  if (!question.runs("VolumeZone", "preFilter")) return "";
  for (const Claim* claim : claims) {
    if (names(pod, claim->id) && !claim->volume.empty() && cluster.find<Volume>(claim->volume) == nullptr) {
      return fmt::format(R"(persistentvolume "{}" not found)", claim->volume);
    }
  }
  return "";
}

Choices choose_volumes(const Question& question, const Node& node) {
  const Cluster& cluster = question.cluster;
  constexpr const char* kNoChoice = "node(s) didn't find available persistent volumes to bind";
  std::vector<const Claim*> turns;
  std::multimap<std::int64_t, const Claim*> by_size;  // Keeps the pod's order among equal sizes.
  for (const Claim* claim : claims_of(cluster, question.pod)) {
    if (!claim->volume.empty()) continue;
    const Names selected = selected_nodes(cluster, *claim);
    if (selected.empty()) {
      by_size.emplace(claim->size, claim);
    } else if (selected == Names{node.name}) {
      turns.push_back(claim);
    } else {
      return kNoChoice;
    }
  }
  for (const auto& [size, claim] : by_size) turns.push_back(claim);

  std::vector<Choice> choices;
  for (const Claim* claim : turns) {
    const bool selected = !selected_nodes(cluster, *claim).empty();
    if (const Volume* volume = selected ? nullptr : static_volume(cluster, *claim, node, choices)) {
      choices.push_back({claim->id, volume->id, ""});
      continue;
    }
    const StorageClass& type = *cluster.find<StorageClass>(claim->storage_class);
    if (!provisions(type, node)) return kNoChoice;
    if (!has_room(cluster, type, *claim, node)) return "node(s) did not have enough free storage";
    choices.push_back({claim->id, "", node.name});
  }
  return choices;
}

Reasons filter_exclusive(const Question& question, const Host& /*host*/) {
  bool in_use = false;
  for (const Claim* claim : claims_of(question.cluster, question.pod)) {
    if (!names(question.pod, claim->id) || !claim->access.contains("ReadWriteOncePod")) continue;
    for (const Host& host : question.hosts) {
      for (const Pod* other : host.pods) in_use = in_use || names(*other, claim->id);
    }
  }
  return refuse_if(in_use,
                   "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use "
                   "by another pod");
}

Reasons filter_driver(const Question& question, const Host& host) {
  const Cluster& cluster = question.cluster;
  const auto* csi = cluster.find<CsiNode>(host.node.name);
  for (const Claim* claim : claims_of(cluster, question.pod)) {
    const auto* volume = cluster.find<Volume>(claim->volume);
    const auto* type = cluster.find<StorageClass>(claim->storage_class);
    if (volume == nullptr && type == nullptr) continue;
    const std::string& plugin = volume != nullptr ? volume->plugin : type->plugin;
    if (!plugin.empty() && !has_migrated(cluster, host.node, plugin)) continue;
    const auto* driver = cluster.find<CsiDriver>(volume != nullptr ? volume->driver : type->provisioner);
    if (driver != nullptr && driver->must_be_present && (csi == nullptr || !csi->drivers.contains(driver->name))) {
      return {driver->name + " CSI driver is not installed on the node"};
    }
  }
  return {};
}

Reasons filter_attach(const Question& question, const Host& host) {
  const Cluster& cluster = question.cluster;
  const auto* csi = cluster.find<CsiNode>(host.node.name);
  if (csi == nullptr) return {};
  Disks attached;
  for (const Pod* other : host.pods) attached.merge(disks_of(cluster, *other));
  Disks added = disks_of(cluster, question.pod);
  std::erase_if(added, [&](const auto& disk) { return attached.contains(disk); });
  for (const auto& [id, attachment] : cluster.all<Attachment>()) {
    const auto* volume = cluster.find<Volume>(attachment->volume);
    if (attachment->node == host.node.name && volume != nullptr && !volume->driver.empty()) {
      attached.emplace(attachment->driver, volume->handle);
    }
  }
  const auto exceeded = [&](const auto& limit) {
    const auto count = [&](const Disks& disks) {
      return std::ranges::count(disks, limit.first, &Disks::value_type::first);
    };
    return count(added) > 0 && count(attached) + count(added) > limit.second;
  };
  return refuse_if(std::ranges::any_of(csi->limits, exceeded), "node(s) exceed max volume count");
}

Reasons filter_binding(const Question& question, const Host& host) {
  Reasons reasons = check_bound_claims(question, host.node);
  const Choices choices = choose_volumes(question, host.node);
  if (const auto* reason = std::get_if<std::string>(&choices)) reasons.push_back(*reason);
  return reasons;
}

Reasons filter_zone(const Question& question, const Host& host) {
  const Labels& labels = host.node.labels;
  if (std::ranges::none_of(kZoneLabels, [&](const auto& keys) { return labels.contains(keys.first); })) return {};
  for (const Claim* claim : claims_of(question.cluster, question.pod)) {
    const auto* volume = question.cluster.find<Volume>(claim->volume);
    if (volume == nullptr || !names(question.pod, claim->id)) continue;
    for (const auto& [key, stand_in] : kZoneLabels) {
      const std::string* zones = label(volume->labels, key);
      if (zones != nullptr && !lists(*zones, label(labels, labels.contains(key) ? key : stand_in))) {
        return {"node(s) had no available volume zone"};
      }
    }
  }
  return {};
}

}  // namespace ecache::model
