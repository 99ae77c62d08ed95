// Every kind of object but the pod.
#include "proptests/generate/parts.hpp"

namespace ecache::generate {
namespace {

constexpr const char* kStorage = "storage.k8s.io/v1";

json allocatable(Dice& dice, const Theme& theme) {
  json amounts = {{"cpu", theme.crowded ? dice.pick({"1", "2", "3920m"}) : dice.pick({"8", "16"})},
                  {"memory", theme.crowded ? dice.pick({"2Gi", "7950312Ki"}) : dice.pick({"16G", "64Gi"})},
                  {"pods", theme.crowded ? dice.pick({"1", "2", "110"}) : "110"},
                  {"ephemeral-storage", dice.pick({"10Gi", "100Gi"})}};
  if (theme.preemption && theme.crowded) {  // Room for a few pods, so that there is a choice of victims.
    amounts["cpu"] = dice.pick({"2", "3", "4", "5"});
    amounts["pods"] = dice.pick({"2", "4", "110"});
  }
  if (dice.percent(60)) amounts[kGpu] = dice.pick({"1", "4"});
  if (theme.extras && dice.percent(3)) amounts.erase(dice.pick({"cpu", "memory"}));
  return amounts;
}

// Without extras, what a node holds never changes.
json images(Dice& dice, const Theme& theme, const std::string& node) {
  json held = json::array();
  const auto hold = [&](const char* image, std::int64_t size) {
    held.push_back({{"names", list(image)}, {"sizeBytes", theme.extras && dice.percent(20) ? size / 2 : size}});
  };
  if (theme.extras ? dice.percent(40) : node <= "node-2") hold("example.com/big:1", 900'000'000);
  if (theme.extras ? dice.percent(40) : node == "node-2") hold("example.com/mid:latest", 300'000'000);
  return held;
}

json storage_spec(Dice& dice, const Theme& theme) {
  json spec = {{"accessModes", list(dice.pick({"ReadWriteOnce", "ReadWriteOnce", "ReadWriteOncePod"}))},
               {"storageClassName", dice.pick({"local", "local", "zonal"})},
               {"volumeMode", theme.extras && dice.percent(8) ? "Block" : "Filesystem"}};
  if (theme.extras && dice.percent(4)) spec["volumeAttributesClassName"] = "fast";
  return spec;
}

// With its zone under the newer or the older label, in its terms, among its labels, or both.
void make_in_tree(Dice& dice, const std::string& name, json& spec, json& labels) {
  for (const char* field : {"csi", "nfs", "volumeAttributesClassName"}) spec.erase(field);
  spec[dice.percent(85) ? "awsElasticBlockStore" : "portworxVolume"]["volumeID"] = "vol-" + name;
  if (dice.percent(40)) labels[kOldZone] = dice.pick({"a", "b", "a__c"});
  if (dice.percent(40)) return;
  const auto term = [&] {
    const char* key = dice.pick({kZone, kOldZone, kOldZone});
    json all = list(dice.percent(85) ? requirement(key, "In", list(dice.zone())) : requirement(key, "Exists"));
    if (dice.percent(40)) all.push_back(requirement("failure-domain.beta.kubernetes.io/region", "In", list("north")));
    return json{{"matchExpressions", std::move(all)}};
  };
  spec["nodeAffinity"]["required"]["nodeSelectorTerms"] = one_or_two(dice, term);
}

}  // namespace

json object(Dice& dice, const char* version, const char* kind, const std::string& name, const char* space) {
  json metadata = {{"name", name}, {"uid", std::to_string(dice.roll() >> 16)}};
  if (space != nullptr) metadata["namespace"] = space;
  return {{"apiVersion", version}, {"kind", kind}, {"metadata", std::move(metadata)}};
}

json requirement(const std::string& key, const char* op, const json& values) {
  json made = {{"key", key}, {"operator", op}};
  if (!values.is_null()) made["values"] = values;
  return made;
}

json make_node(Dice& dice, const Theme& theme, const std::string& name) {
  json node = object(dice, "v1", "Node", name);
  json labels = {{kHost, name}, {"cores", dice.pick({"2", "8", "32"})}};
  if (dice.percent(85)) labels[kZone] = dice.zone();
  if (dice.percent(70)) labels[kRack] = dice.pick({"r1", "r2"});
  if (dice.percent(80)) labels["disk"] = dice.pick({"ssd", "hdd"});
  if (theme.extras && dice.percent(8)) labels[kOldZone] = dice.zone();
  if (theme.extras && dice.percent(5)) labels[kHost] = dice.node();
  if (theme.extras && dice.percent(3)) labels.erase(kHost);
  if (theme.csi && dice.percent(75)) labels[kEbsZone] = dice.zone();
  if (theme.csi && dice.percent(60)) labels[kRegion] = "north";
  json taints = json::array();
  for (const char* key : {"dedicated", "spot"}) {
    if (!dice.percent(theme.fuss)) continue;
    taints.push_back({{"key", key},
                      {"value", dice.pick({"x", "y"})},
                      {"effect", dice.pick({"NoSchedule", "NoExecute", "PreferNoSchedule", "PreferNoSchedule"})}});
  }
  node["metadata"]["labels"] = std::move(labels);
  node["spec"] = {{"taints", std::move(taints)}, {"unschedulable", dice.percent(theme.fuss / 2)}};
  node["status"] = {{"allocatable", allocatable(dice, theme)}, {"images", images(dice, theme, name)}};
  return node;
}

json make_namespace(Dice& dice, const std::string& name) {
  json space = object(dice, "v1", "Namespace", name);
  space["metadata"]["labels"] = {{"kubernetes.io/metadata.name", name}, {"team", dice.pick({"red", "blue"})}};
  return space;
}

json make_group(Dice& dice) {
  const std::string kind = dice.pick({"Service", "Service", "ReplicationController", "ReplicaSet", "StatefulSet"});
  const char* name = dice.app();
  const char* space = dice.space();
  json group = object(dice, kind.ends_with("Set") ? "apps/v1" : "v1", kind.c_str(), name, space);
  json labels = {{"app", dice.percent(80) ? name : dice.app()}};
  if (dice.percent(25)) labels["rev"] = dice.pick({"1", "2"});
  json& spec = group["spec"];
  if (kind == "Service") {
    spec["clusterIP"] = "None";
    if (dice.percent(90)) spec["selector"] = labels;
    return group;
  }
  spec["replicas"] = 0;
  spec["template"]["metadata"]["labels"] = labels;
  spec["template"]["spec"]["containers"] = list(json{{"name", "c"}, {"image", "example.com/new:2"}});
  if (kind == "ReplicationController") {
    spec["selector"] = labels;
  } else if (dice.percent(70)) {
    spec["selector"]["matchLabels"] = labels;
  } else {
    spec["selector"]["matchExpressions"] = list(requirement("app", "In", list(labels["app"], "queue")));
  }
  return group;
}

json make_class(Dice& dice, const Theme& theme, const std::string& name) {
  json type = object(dice, kStorage, "StorageClass", name);
  const char* driver = theme.extras && dice.percent(20) ? kOtherDriver : kDriver;
  if (theme.csi && dice.percent(15)) driver = "kubernetes.io/aws-ebs";
  type["provisioner"] = name == "local" ? "kubernetes.io/no-provisioner" : driver;
  type["volumeBindingMode"] = name == "instant" ? "Immediate" : "WaitForFirstConsumer";
  if (name == "zonal" && dice.percent(70)) {
    const json zones = {{"key", kZone}, {"values", dice.percent(50) ? list("a", "b") : list(dice.zone())}};
    type["allowedTopologies"] = list(json{{"matchLabelExpressions", list(zones)}});
  }
  return type;
}

json make_volume(Dice& dice, const Theme& theme, const std::string& name) {
  json volume = object(dice, "v1", "PersistentVolume", name);
  json spec = storage_spec(dice, theme);
  json labels = json::object();
  spec["capacity"]["storage"] = dice.pick({"1Gi", "2Gi", "2Gi", "5Gi"});
  if (theme.extras && dice.percent(10)) {
    spec["nfs"] = {{"server", "files.example.com"}, {"path", "/"}};
    spec.erase("volumeAttributesClassName");
  } else {
    spec["csi"] = {{"driver", theme.extras && dice.percent(15) ? kOtherDriver : kDriver},
                   {"volumeHandle", theme.extras && dice.percent(10) ? dice.volume() : name}};
  }
  if (dice.percent(60)) {
    const json place =
        dice.percent(60) ? requirement(kZone, "In", list(dice.zone())) : requirement(kHost, "In", list(dice.node()));
    spec["nodeAffinity"]["required"]["nodeSelectorTerms"] = list(json{{"matchExpressions", list(place)}});
  } else if (dice.percent(80)) {
    const char* key = theme.extras && dice.percent(25) ? kOldZone : kZone;
    labels[key] = theme.extras && dice.percent(25) ? "a__c" : dice.zone();
  }
  if (theme.scarce_disks && dice.percent(70)) {  // Any node can have it.
    spec.erase("nodeAffinity");
    labels.clear();
  }
  if (theme.csi && dice.percent(45)) make_in_tree(dice, name, spec, labels);
  if (theme.extras && dice.percent(50)) labels["tier"] = dice.pick({"gold", "tin"});
  if (theme.extras && spec["accessModes"][0] == "ReadWriteOnce" && dice.percent(20)) {
    spec["accessModes"].push_back("ReadWriteMany");
  }
  volume["metadata"]["labels"] = std::move(labels);
  volume["spec"] = std::move(spec);
  volume["status"]["phase"] = "Available";
  return volume;
}

json make_claim(Dice& dice, const Theme& theme, const std::string& name, const char* space) {
  json claim = object(dice, "v1", "PersistentVolumeClaim", name, space);
  json spec = storage_spec(dice, theme);
  spec["resources"]["requests"]["storage"] = dice.pick({"1Gi", "1Gi", "2Gi"});
  if (dice.percent(30)) spec["storageClassName"] = dice.pick({"zonal", "zonal", "zonal", "instant"});
  if (theme.extras && dice.percent(3)) spec["storageClassName"] = "";
  if (theme.extras && dice.percent(15)) spec["selector"]["matchLabels"]["tier"] = "gold";
  claim["spec"] = std::move(spec);
  claim["status"]["phase"] = "Pending";
  return claim;
}

// Now and then the pod does not own it.
json make_ephemeral_claim(Dice& dice, const Theme& theme, const json& pod) {
  const std::string name = pod["metadata"]["name"];
  const std::string space = pod["metadata"]["namespace"];
  json claim = make_claim(dice, theme, name + "-scratch", space.c_str());
  json owner = {{"apiVersion", "v1"}, {"kind", "Pod"}, {"name", name}, {"uid", pod["metadata"]["uid"]}};
  owner["controller"] = dice.percent(95);
  if (dice.percent(5)) owner["uid"] = std::to_string(dice.roll() >> 16);
  claim["metadata"]["ownerReferences"] = list(std::move(owner));
  return claim;
}

json make_csi_node(Dice& dice, const Theme& theme, const std::string& name) {
  json node = object(dice, kStorage, "CSINode", name);
  for (const char* driver : {kDriver, kOtherDriver}) {
    json entry = {{"name", driver}, {"nodeID", name}};
    if (dice.percent(80))
      entry["allocatable"]["count"] = theme.scarce_disks ? dice.pick({1, 2}) : dice.pick({0, 1, 1, 2});
    node["spec"]["drivers"].push_back(std::move(entry));
  }
  if (!theme.csi) return node;
  json& drivers = node["spec"]["drivers"];
  if (dice.percent(25)) drivers.erase(0);
  if (dice.percent(75)) drivers.push_back({{"name", kEbs}, {"nodeID", name}});
  for (json& driver : drivers) {
    if (!theme.extras || dice.percent(60)) driver.erase("allocatable");  // Or limits would hide the later rules.
  }
  node["metadata"]["annotations"]["storage.alpha.kubernetes.io/migrated-plugins"] = dice.pick(
      {"kubernetes.io/aws-ebs", "kubernetes.io/portworx-volume,kubernetes.io/aws-ebs", "kubernetes.io/gce-pd"});
  return node;
}

json make_csi_driver(Dice& dice, const Theme& theme, const char* name) {
  json driver = object(dice, kStorage, "CSIDriver", name);
  driver["spec"]["storageCapacity"] = dice.percent(70) && theme.csi;
  if (theme.csi && dice.percent(35)) driver["spec"]["preventPodSchedulingIfMissing"] = true;
  return driver;
}

json make_pool(Dice& dice, const std::string& name) {
  const char* space = dice.space();
  json pool = object(dice, kStorage, "CSIStorageCapacity", name, space);
  pool["storageClassName"] = dice.pick({"zonal", "zonal", "zonal", "local"});
  if (dice.percent(90)) pool["capacity"] = dice.pick({"0", "1Gi", "2Gi", "5Gi"});
  if (dice.percent(25)) pool["maximumVolumeSize"] = dice.pick({"1Gi", "2Gi"});
  if (dice.percent(5)) return pool;
  json& topology = pool["nodeTopology"] = json::object();
  if (dice.percent(45)) topology["matchLabels"][kHost] = dice.node();
  if (dice.percent(40)) topology["matchLabels"][kZone] = dice.zone();
  if (dice.percent(20)) topology["matchExpressions"] = list(requirement(kRack, dice.pick({"In", "NotIn"}), list("r1")));
  return pool;
}

json make_csi_object(Dice& dice, const Theme& theme) {
  const char* driver = dice.pick({kDriver, kDriver, kDriver, kOtherDriver});
  const std::string node = dice.node();
  if (dice.percent(10)) return make_csi_driver(dice, theme, driver);
  if (dice.percent(35)) {
    const std::string name = dice.numbered("attachment", 3);
    json made = object(dice, kStorage, "VolumeAttachment", name);
    made["spec"] = {{"attacher", driver}, {"nodeName", node}, {"source", {{"persistentVolumeName", dice.volume()}}}};
    return made;
  }
  return make_csi_node(dice, theme, node);
}

}  // namespace ecache::generate
