#include "proptests/conform/stories/api_server.hpp"

#include <algorithm>
#include <set>

#include "proptests/generate/parts.hpp"

namespace ecache::conform {
namespace {

// Calls `visit` with each item of the list, if there is such a list.
void for_each_in(json& parent, const char* list, const auto& visit) {
  if (!parent.contains(list)) return;
  for (json& item : parent[list]) visit(item);
}

// Devices and huge pages need a limit equal to the request, and huge pages need CPU or memory beside them.
void add_limits(json& resources) {
  if (!resources.contains("requests")) return;
  const json requests = resources["requests"];
  if (requests.contains(generate::kGpu)) resources["limits"][generate::kGpu] = requests[generate::kGpu];
  if (!requests.contains("hugepages-2Mi")) return;
  resources["limits"]["hugepages-2Mi"] = requests["hugepages-2Mi"];
  if (!requests.contains("cpu")) resources["requests"]["cpu"] = "100m";
}

// A host port may be asked for once.
void admit_ports(json& container, bool host_network, std::set<std::string>& taken) {
  if (!container.contains("ports")) return;
  json ports = json::array();
  for (json& port : container["ports"]) {
    if (host_network) port["hostPort"] = port["containerPort"];
    json host_side = port;
    host_side.erase("containerPort");
    if (!port.contains("hostPort") || taken.insert(host_side.dump()).second) ports.push_back(port);
  }
  container["ports"] = std::move(ports);
}

void admit_containers(json& spec) {
  std::set<std::string> host_ports;
  for (const char* list : {"containers", "initContainers"}) {
    int count = 0;
    for_each_in(spec, list, [&](json& container) {
      container["name"] = list[0] + std::to_string(count++);
      add_limits(container["resources"]);
      admit_ports(container, spec.contains("hostNetwork"), host_ports);
    });
  }
}

// A pod's own request may not be less than its containers'.
void admit_pod_level(json& pod) {
  json& spec = pod["spec"];
  if (!spec.contains("resources")) return;
  const auto requests = [&](std::initializer_list<const char*> from) {
    json part = {{"kind", "Pod"}};
    for (const char* field : from) part["spec"][field] = spec.value(field, json());
    return std::get<model::Ref<model::Pod>>(model::decode(part))->asks.real;
  };
  model::Amounts needed = requests({"containers", "initContainers"});
  const auto suffices = [&](const auto& own) { return own.second >= needed[own.first]; };
  if (std::ranges::all_of(requests({"resources"}), suffices)) {
    add_limits(spec["resources"]);
  } else {
    spec.erase("resources");
  }
}

// Gives each volume a name. There is one ephemeral volume at most, as the cluster has a claim for only one.
void admit_volumes(json& spec) {
  json volumes = json::array();
  std::set<std::string> names;
  for_each_in(spec, "volumes", [&](json& volume) {
    if (!volume.contains("name")) volume["name"] = "v" + std::to_string(volumes.size());
    if (names.insert(volume["name"].get<std::string>()).second) volumes.push_back(volume);
  });
  const auto mounts = [](const json& container) { return container.contains("volumeMounts"); };
  if (std::ranges::any_of(spec["containers"], mounts))
    volumes.push_back({{"name", "token"}, {"emptyDir", json::object()}});
  if (!volumes.empty()) spec["volumes"] = std::move(volumes);
}

// In every term at or below `part`.
void merge_label_keys(json& part, const json& labels) {
  if (!part.is_structured()) return;
  for (json& inner : part) merge_label_keys(inner, labels);
  const auto merge = [&](const char* list, const char* op) {
    for_each_in(part, list, [&](const json& name) {
      const std::string key = name;
      if (!labels.contains(key)) return;
      part["labelSelector"]["matchExpressions"].push_back(generate::requirement(key, op, generate::list(labels[key])));
    });
  };
  merge("matchLabelKeys", "In");
  merge("mismatchLabelKeys", "NotIn");
}

void admit_pod(json& pod, bool merges_constraints) {
  json& spec = pod["spec"];
  admit_containers(spec);
  admit_pod_level(pod);
  if (!spec.contains("resources")) {  // Only a pod with requests of its own reports them.
    for (const char* field : {"resources", "allocatedResources"}) pod["status"].erase(field);
  }
  admit_volumes(spec);
  const json labels = pod["metadata"].value("labels", json::object());
  if (spec.contains("affinity")) merge_label_keys(spec["affinity"], labels);
  if (!merges_constraints) return;
  for_each_in(spec, "topologySpreadConstraints", [&](json& constraint) { merge_label_keys(constraint, labels); });
}

// A controller's selector must match its template.
void add_template(json& spec) {
  const json& selector = spec["selector"];
  json labels = selector.value("matchLabels", selector);
  if (selector.contains("matchExpressions")) {
    const json& only = selector["matchExpressions"][0];
    labels = json::object();
    labels[only["key"].get<std::string>()] = only["values"][0];
  }
  spec["template"]["metadata"]["labels"] = std::move(labels);
  spec["template"]["spec"]["containers"] = generate::list(json{{"name", "c"}, {"image", "example.com/new:2"}});
}

// By kind, the fields that an update may change, with all that is inside them. The kind "" stands for any.
const std::multimap<std::string, std::string> kMutable = {
    {"", "metadata.labels"},
    {"", "metadata.annotations"},
    {"", "metadata.ownerReferences"},
    {"", "metadata.finalizers"},
    {"", "status"},
    {"Node", "spec"},
    {"Service", "spec"},
    {"ReplicationController", "spec"},
    {"PersistentVolume", "spec.accessModes"},
    {"PersistentVolume", "spec.capacity"},
    {"PersistentVolume", "spec.claimRef"},
    {"PersistentVolume", "spec.storageClassName"},
    {"StorageClass", "allowedTopologies"},
    {"CSINode", "spec"},
    {"CSIDriver", "spec"},
    {"CSIStorageCapacity", "capacity"},
    {"CSIStorageCapacity", "maximumVolumeSize"},
};

// These may be set, and then stay.
const std::set<std::string> kSetOnce = {"metadata.deletionTimestamp", "spec.volumeName", "spec.storageClassName",
                                        "spec.volumeAttributesClassName",
                                        "spec.nodeAffinity.required.nodeSelectorTerms"};

bool has_all(const json& list, const json& items) {
  return std::ranges::all_of(items, [&](const json& item) { return std::ranges::count(list, item) > 0; });
}

bool may_change(const std::string& kind, const Difference& change, bool may_resize) {
  const auto& [field, before, after] = change;
  if (field == "status.phase" && (before == "Succeeded" || before == "Failed")) return false;
  if (field == "spec.tolerations") return has_all(after, before);
  if (field == "spec.schedulingGates") return has_all(before, after);
  if (field.ends_with(".resources.requests.cpu") || field.ends_with(".resources.requests.memory")) {
    if (field.starts_with("spec.containers")) return may_resize && !before.is_null() && !after.is_null();
  }
  if (before.is_null() && kSetOnce.contains(field)) return true;
  return std::ranges::any_of(kMutable, [&](const auto& entry) {
    return (entry.first.empty() || entry.first == kind) && change.field.starts_with(entry.second);
  });
}

}  // namespace

void admit(json& object, bool merges_constraints) {
  const std::string kind = object["kind"];
  if (kind == "Pod") admit_pod(object, merges_constraints);
  if (kind == "ReplicationController" || kind.ends_with("Set")) add_template(object["spec"]);
}

bool may_update(const json& before, const json& after, bool may_resize) {
  const std::string kind = before["kind"];
  return std::ranges::all_of(differences(before, after),
                             [&](const Difference& change) { return may_change(kind, change, may_resize); });
}

}  // namespace ecache::conform
