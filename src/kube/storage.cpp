#include "kube/storage.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>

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

Symbol controller_in(const Field& metadata) {
  Symbol uid;
  metadata["ownerReferences"].each([&](const Field& owner) {
    if (owner["controller"].flag()) uid = owner["uid"].symbol();
  });
  return uid;
}

// An in-tree plugin, and the CSI driver that now attaches its disks (RULE-ATTACH).
struct Migration {
  std::string_view provisioner, source, handle, driver;
};

constexpr std::array<Migration, 5> kMigrations{{
    {"kubernetes.io/aws-ebs", "awsElasticBlockStore", "volumeID", "ebs.csi.aws.com"},
    {"kubernetes.io/gce-pd", "gcePersistentDisk", "pdName", "pd.csi.storage.gke.io"},
    {"kubernetes.io/azure-disk", "azureDisk", "diskURI", "disk.csi.azure.com"},
    {"kubernetes.io/cinder", "cinder", "volumeID", "cinder.csi.openstack.org"},
    {"kubernetes.io/portworx-volume", "portworxVolume", "volumeID", "pxd.portworx.com"},
}};

// Its driver and its handle.
std::pair<Symbol, Symbol> disk_in(const Field& spec) {
  for (const Migration& migration : kMigrations) {
    if (const Field disk = spec[migration.source]) return {symbol(migration.driver), disk[migration.handle].symbol()};
  }
  return {spec["csi"]["driver"].symbol(), spec["csi"]["volumeHandle"].symbol()};
}

Symbol provisioner_in(const Field& object) {
  Symbol name = object["provisioner"].name();
  const auto* migration = std::ranges::find(kMigrations, *name, &Migration::provisioner);
  return migration == kMigrations.end() ? name : symbol(migration->driver);
}

// RULE-ZONE
Selector zones_in(const LabelSet& labels) {
  std::vector<Requirement> zones;
  for (const Label& label : labels) {
    if (!contains(kZoneLabels, label.key)) continue;
    std::vector<std::string> names;
    boost::iter_split(names, *label.value, boost::first_finder("__"));
    if (!contains(names, ""))
      zones.push_back({label.key, Operator::kIn, std::vector<Symbol>(names.begin(), names.end())});
  }
  return Selector(std::move(zones));
}

}  // namespace

void read_volumes(const Field& object, Pod& pod) {
  const Field spec = object["spec"];
  std::string hold = *pod.hold;
  spec["volumes"].at_most(kMaxEntries).each([&](const Field& volume) {
    volume.each_entry([&](std::string_view source, const Field& value) {
      constexpr std::array<std::string_view, 8> kDisks{
          "awsElasticBlockStore", "gcePersistentDisk", "azureDisk", "cinder",
          "vsphereVolume",        "portworxVolume",    "rbd",       "iscsi"};
      if (!hold.empty() || !value || (source != "ephemeral" && !contains(kDisks, source))) return;
      hold = fmt::format("spec.volumes[].{} is not supported: {}", source,
                         source == "ephemeral" ? "generic ephemeral volume" : "inline cloud disk");
    });
  });
  pod.hold = Symbol(hold);

  std::vector<Symbol> claims, ephemeral;
  spec["volumes"].each([&](const Field& volume) {
    if (const Field source = volume["persistentVolumeClaim"]) {
      const Symbol claim(*pod.space + '/' + *source["claimName"].name());
      if (!contains(claims, claim)) claims.push_back(claim);
    } else if (volume["ephemeral"]) {
      ephemeral.emplace_back(pod.name + '-' + volume["name"].text());
      if (!contains(claims, ephemeral.back())) claims.push_back(ephemeral.back());
    }
  });
  pod.claims = Interned(std::move(claims));
  pod.ephemeral = Interned(std::move(ephemeral));
}

Claim claim_in(const Field& object, const Admission& admission) {
  const Field metadata = object["metadata"], spec = object["spec"];
  Claim claim{.exists = true,
              .uid = metadata["uid"].symbol(),
              .owner = controller_in(metadata),
              .need = storage_in(object, spec["resources"]["requests"]["storage"]),
              .selector = spec["selector"] ? Selector(requirements_in(spec["selector"])) : Selector(),
              .volume = spec["volumeName"].symbol(),
              .selected_node = metadata["annotations"]["volume.kubernetes.io/selected-node"].symbol(),
              .lost = object["status"]["phase"].view() == "Lost",
              .terminating = static_cast<bool>(metadata["deletionTimestamp"])};
  claim.bound = claim.volume && (metadata["annotations"]["pv.kubernetes.io/bind-completed"] ||
                                 (!claim.uid && object["status"]["phase"].view() == "Bound"));
  if (!claim.uid && !class_in(object)) claim.need.storage_class = admission.default_storage_class();
  return claim;
}

Volume volume_in(const Field& object) {
  const Field metadata = object["metadata"], spec = object["spec"], claim = spec["claimRef"];
  const Interned labels(labels_in(metadata["labels"]));
  std::vector<NodeTerm> terms = node_terms_in(spec["nodeAffinity"]["required"]);
  for (NodeTerm& term : terms) term.fields = {};
  const std::string_view phase = object["status"]["phase"].view();
  const auto [driver, handle] = disk_in(spec);
  return {.name = metadata["name"].symbol(),
          .offer = storage_in(object, spec["capacity"]["storage"]),
          .labels = labels,
          .nodes = Interned(std::move(terms)),
          .zones = zones_in(*labels),
          .claim = claim ? Symbol(namespace_in(claim) + '/' + claim["name"].text()) : Symbol(),
          .claim_uid = claim["uid"].symbol(),
          .driver = driver,
          .handle = handle,
          .available = phase == "Available" || phase.empty(),  // As one that is not yet applied will be.
          .terminating = static_cast<bool>(metadata["deletionTimestamp"])};
}

StorageClass storage_class_in(const Field& object) {
  const auto topology = [](const Field& term) {
    const Selector labels(term["matchLabelExpressions"].list([](const Field& expression) {
      return Requirement{expression["key"].name(), Operator::kIn, expression["values"].symbols()};
    }));
    return NodeTerm{labels ? labels : match_nothing(), {}};
  };
  return {provisioner_in(object), object["volumeBindingMode"].one_of({"", "Immediate", "WaitForFirstConsumer"}) == 2,
          Interned(object["allowedTopologies"].list(topology))};
}

Pool pool_in(const Field& object) {
  const Field size = object["maximumVolumeSize"] ? object["maximumVolumeSize"] : object["capacity"];
  if (!size || !object["nodeTopology"]) return {};  // It serves no claim.
  const NodeTerm nodes{Selector(requirements_in(object["nodeTopology"])), {}};
  return {object["storageClassName"].name(), NodeTerms({nodes}), in_units(size.quantity())};
}

}  // namespace ecache::kube
