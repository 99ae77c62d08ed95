#include "kube/storage.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <unordered_set>

#include "kube/decode.hpp"
#include "kube/selectors.hpp"

namespace ecache::kube {
namespace {

Field class_in(const Field& object) {
  const Field annotated = object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
  return annotated ? annotated : object["spec"]["storageClassName"];
}

Storage storage_in(const Field& object, const Field& size) {
  const Field spec = object["spec"];
  Storage storage{.storage_class = class_in(object).symbol(),
                  .attributes_class = spec["volumeAttributesClassName"].symbol(),
                  .size = in_units(size.required().quantity()),
                  .raw_block = spec["volumeMode"].one_of({"", "Filesystem", "Block"}) == 2};
  spec["accessModes"].each([&](const Field& mode) {
    storage.access |= 1U << mode.one_of({"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"});
  });
  return storage;
}

// An in-tree plugin, and the CSI driver that now attaches its disks (RULE-ATTACH).
struct Migration {
  std::string_view plugin, source, handle, driver;
  std::string_view zone{};  // The driver's own zone label, where Kubernetes translates to one.
};

constexpr std::array<Migration, 5> kMigrations{{
    {"kubernetes.io/aws-ebs", "awsElasticBlockStore", "volumeID", "ebs.csi.aws.com", "topology.ebs.csi.aws.com/zone"},
    {"kubernetes.io/gce-pd", "gcePersistentDisk", "pdName", "pd.csi.storage.gke.io", "topology.gke.io/zone"},
    {"kubernetes.io/azure-disk", "azureDisk", "diskURI", "disk.csi.azure.com"},
    {"kubernetes.io/cinder", "cinder", "volumeID", "cinder.csi.openstack.org",
     "topology.cinder.csi.openstack.org/zone"},
    {"kubernetes.io/portworx-volume", "portworxVolume", "volumeID", "pxd.portworx.com"},
}};

std::vector<Symbol> split(const std::string& list, const char* separator) {
  std::vector<std::string> items;
  boost::iter_split(items, list, boost::first_finder(separator));
  return {items.begin(), items.end()};
}

// RULE-ZONE
Selector zones_in(const LabelSet& labels) {
  std::vector<Requirement> zones;
  for (const Label& label : labels) {
    if (!contains(kZoneLabels, label.key)) continue;
    const std::vector<Symbol> names = split(*label.value, "__");
    if (!contains(names, Symbol())) zones.push_back({label.key, Operator::kIn, names});
  }
  return Selector(std::move(zones));
}

// An in-tree volume's node terms, with the driver's label for the zone (RULE-BINDING).
NodeTerms translated(const Volume& volume, const Symbol& driver_zone) {
  const auto& [new_zone, new_region, old_zone, old_region] = kZoneLabels;
  std::vector<Requirement> all;
  for (const NodeTerm& term : *volume.nodes) all.insert(all.end(), term.labels->begin(), term.labels->end());
  const auto mentions = [&](const Symbol& key) { return std::ranges::count(all, key, &Requirement::key) > 0; };
  const auto lists = [&](const Symbol& key) {
    return std::ranges::any_of(all, [&](const Requirement& r) { return r.key == key && !r.values.empty(); });
  };
  const auto labelled = [&](const Symbol& key) { return value_of(*volume.labels, key) != nullptr; };
  // The terms decide which of the two zone labels it uses, or else its own labels do. The newer one goes first.
  const bool older = !mentions(new_zone) && (mentions(old_zone) || (!labelled(new_zone) && labelled(old_zone)));
  const Symbol& zone = older ? old_zone : new_zone;
  const bool zone_listed = lists(zone), old_region_listed = older && lists(old_region);

  // The volume's own label counts only if its terms list no zone.
  std::vector<Symbol> zones;
  if (!zone_listed && labelled(zone)) zones = split(**value_of(*volume.labels, zone), "__");
  std::erase(zones, Symbol());

  std::vector<NodeTerm> terms = volume.nodes ? *volume.nodes : std::vector<NodeTerm>(1);
  for (NodeTerm& term : terms) {
    std::vector<Requirement> requirements = *term.labels;
    for (Requirement& r : requirements) {
      if (zone_listed && r.key == zone) r.key = driver_zone;
      if (old_region_listed && r.key == old_region) r.key = new_region;
    }
    if (!zones.empty()) requirements.push_back({driver_zone, Operator::kIn, zones});
    term.labels = Selector(std::move(requirements));
  }
  return Interned(std::move(terms));
}

}  // namespace

void read_volumes(const Field& volumes, Pod& pod) {
  std::vector<Symbol> claims, ephemeral;
  volumes.each([&](const Field& volume) {
    volume.each_entry([&](std::string_view source, const Field& value) {
      constexpr std::array<std::string_view, 8> kDisks{
          "awsElasticBlockStore", "gcePersistentDisk", "azureDisk", "cinder",
          "vsphereVolume",        "portworxVolume",    "rbd",       "iscsi"};
      if (pod.hold || !value || !contains(kDisks, source)) return;
      pod.hold = Symbol(fmt::format("spec.volumes[].{} is not supported: inline cloud disk", source));
    });
    if (const Field source = volume["persistentVolumeClaim"]) {
      claims.emplace_back(*pod.space + '/' + *source["claimName"].name());
    } else if (volume["ephemeral"]) {
      ephemeral.emplace_back(pod.name + '-' + volume["name"].text());
      claims.push_back(ephemeral.back());
    }
  });
  std::unordered_set<Symbol> seen;
  std::erase_if(claims, [&](const Symbol& claim) { return !seen.insert(claim).second; });
  pod.claims = Interned(std::move(claims));
  pod.ephemeral = Interned(std::move(ephemeral));
}

Claim claim_in(const Field& object, const Admission& admission) {
  const Field metadata = object["metadata"], spec = object["spec"];
  Claim claim{.exists = true,
              .uid = metadata["uid"].symbol(),
              .need = storage_in(object, spec["resources"]["requests"]["storage"]),
              .selector = spec["selector"] ? Selector(requirements_in(spec["selector"])) : Selector(),
              .volume = spec["volumeName"].symbol(),
              .selected_node = metadata["annotations"]["volume.kubernetes.io/selected-node"].symbol(),
              .lost = object["status"]["phase"].view() == "Lost",
              .terminating = static_cast<bool>(metadata["deletionTimestamp"])};
  claim.bound = claim.volume && (metadata["annotations"]["pv.kubernetes.io/bind-completed"] ||
                                 (!claim.uid && object["status"]["phase"].view() == "Bound"));
  metadata["ownerReferences"].each([&](const Field& owner) {
    if (owner["controller"].flag()) claim.owner = owner["uid"].symbol();
  });
  if (!claim.uid && !class_in(object)) claim.need.storage_class = admission.default_storage_class();
  return claim;
}

Volume volume_in(const Field& object) {
  const Field metadata = object["metadata"], spec = object["spec"], claim = spec["claimRef"];
  const Interned labels(labels_in(metadata["labels"]));
  std::vector<NodeTerm> terms = node_terms_in(spec["nodeAffinity"]["required"]);
  for (NodeTerm& term : terms) term.fields = {};
  const std::string_view phase = object["status"]["phase"].view();
  Volume volume{.name = metadata["name"].symbol(),
                .offer = storage_in(object, spec["capacity"]["storage"]),
                .labels = labels,
                .nodes = Interned(std::move(terms)),
                .zones = zones_in(*labels),
                .claim = claim ? Symbol(namespace_in(claim) + '/' + claim["name"].text()) : Symbol(),
                .claim_uid = claim["uid"].symbol(),
                .driver = spec["csi"]["driver"].symbol(),
                .handle = spec["csi"]["volumeHandle"].symbol(),
                .available = phase == "Available" || phase.empty(),  // As one that is not yet applied will be.
                .terminating = static_cast<bool>(metadata["deletionTimestamp"])};
  for (const Migration& migration : kMigrations) {
    if (!spec[migration.source]) continue;
    volume.driver = symbol(migration.driver);
    volume.handle = spec[migration.source][migration.handle].symbol();
    volume.plugin = symbol(migration.plugin);
    volume.migrated_nodes = migration.zone.empty() ? volume.nodes : translated(volume, symbol(migration.zone));
  }
  return volume;
}

StorageClass storage_class_in(const Field& object) {
  const auto topology = [](const Field& term) {
    const Selector labels(term["matchLabelExpressions"].list([](const Field& expression) {
      return Requirement{expression["key"].name(), Operator::kIn, expression["values"].symbols()};
    }));
    return NodeTerm{labels ? labels : match_nothing(), {}};
  };
  Symbol name = object["provisioner"].name();
  if (*name == "kubernetes.io/no-provisioner") name = {};
  const auto* migration = std::ranges::find(kMigrations, *name, &Migration::plugin);
  const bool in_tree = migration != kMigrations.end();
  return {.provisioner = in_tree ? symbol(migration->driver) : name,
          .waits = object["volumeBindingMode"].one_of({"", "Immediate", "WaitForFirstConsumer"}) == 2,
          .topologies = Interned(object["allowedTopologies"].list(topology)),
          .plugin = in_tree ? name : Symbol()};
}

CsiNode csi_node_in(const Field& object) {
  CsiNode node;
  object["spec"]["drivers"].at_most(kMaxEntries).each([&](const Field& driver) {
    node.drivers.push_back(driver["name"].name());
    if (const Field count = driver["allocatable"]["count"]) entry(node.limits, node.drivers.back()) = count.count(0);
  });
  node.migrated = split(object["metadata"]["annotations"]["storage.alpha.kubernetes.io/migrated-plugins"].text(), ",");
  return node;
}

Volume pool_in(const Field& object) {
  const Field size = object["maximumVolumeSize"] ? object["maximumVolumeSize"] : object["capacity"];
  if (!size || !object["nodeTopology"]) return {};  // It serves no claim.
  Volume pool;
  pool.pool = true;
  pool.name = Symbol(namespace_in(object["metadata"]) + '/' + name_in(object["metadata"]));
  pool.offer.storage_class = object["storageClassName"].name();
  pool.offer.size = in_units(size.quantity());
  pool.nodes = NodeTerms({{Selector(requirements_in(object["nodeTopology"])), {}}});
  return pool;
}

}  // namespace ecache::kube
