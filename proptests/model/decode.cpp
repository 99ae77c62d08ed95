// From JSON to the model's objects. The input is trusted to be what an API server would store.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "proptests/model/model.hpp"

namespace ecache::model {
namespace {

using nlohmann::json;
using Op = Requirement::Op;

constexpr const char* kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr const char* kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

// A value that may be absent. Absent and null values read as empty, at any depth.
class Field {
 public:
  explicit Field(const json* value) : value_(value) {}

  Field operator[](const char* key) const {
    const auto found = value_->find(key);
    return Field(found == value_->end() ? &kNull : &*found);
  }
  [[nodiscard]] bool present() const { return !value_->is_null(); }
  [[nodiscard]] bool flag() const { return present() && value_->get<bool>(); }
  [[nodiscard]] std::int64_t number(std::int64_t otherwise = 0) const {
    return present() ? value_->get<std::int64_t>() : otherwise;
  }
  [[nodiscard]] std::string text(const std::string& otherwise = "") const {
    std::string given = value_->is_string() ? value_->get<std::string>() : present() ? value_->dump() : "";
    return given.empty() ? otherwise : given;
  }
  [[nodiscard]] std::vector<Field> items() const {
    std::vector<Field> all;
    for (const json& item : *value_) all.emplace_back(&item);
    return all;
  }
  [[nodiscard]] Names names() const {
    Names all;
    for (const Field item : items()) all.insert(item.text());
    return all;
  }
  [[nodiscard]] Labels labels() const {
    Labels all;
    for (auto entry = value_->begin(); entry != value_->end(); ++entry) all[entry.key()] = Field(&*entry).text();
    return all;
  }

 private:
  static inline const json kNull;
  const json* value_;
};

// A quantity in thousandths, rounded up.
std::int64_t thousandths(const std::string& text) {
  const std::size_t end = std::min(text.find_first_not_of("+-.0123456789"), text.size());
  std::string digits = text.substr(0, end);
  const std::string suffix = text.substr(end);
  int exponent = 3;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<int>(digits.size() - point);
  }
  long double value = std::stold(digits);
  if (suffix.ends_with('i')) {
    value = std::ldexp(value, 10 * static_cast<int>(std::string_view(" KMGTPE").find(suffix[0])));
  } else if (suffix.size() > 1) {
    exponent += std::stoi(suffix.substr(1));
  } else if (suffix.size() == 1) {
    exponent += 3 * (static_cast<int>(std::string_view("num kMGTPE").find(suffix[0])) - 3);
  }
  const long double scale = std::pow(10.0L, std::abs(exponent));
  return std::llround(std::ceil(exponent < 0 ? value / scale : value * scale));
}

Amounts quantities(Field list) {
  Amounts amounts;
  for (const auto& [name, text] : list.labels()) amounts[name] = thousandths(text);
  return amounts;
}

Amounts in_units(Amounts amounts) {
  for (auto& [name, amount] : amounts) amount = name == "cpu" ? amount : (amount + 999) / 1000;
  return amounts;
}

// Selectors

Selector expressions(Field list) {
  static const std::map<std::string, Op> kOps = {{"In", Op::kIn},         {"NotIn", Op::kNotIn},
                                                 {"Exists", Op::kExists}, {"DoesNotExist", Op::kDoesNotExist},
                                                 {"Gt", Op::kGt},         {"Lt", Op::kLt}};
  Selector selector;
  for (const Field item : list.items()) {
    selector.push_back({item["key"].text(), kOps.at(item["operator"].text("In")), item["values"].names()});
  }
  return selector;
}

Selector equalities(Field labels, Selector selector = {}) {
  for (const auto& [key, value] : labels.labels()) selector.push_back({key, Op::kIn, {value}});
  return selector;
}

std::optional<Selector> label_selector(Field selector) {
  if (!selector.present()) return std::nullopt;
  return equalities(selector["matchLabels"], expressions(selector["matchExpressions"]));
}

bool is_label_value(const std::string& text) {
  const auto is_alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  const auto is_allowed = [&](char c) { return is_alphanumeric(c) || c == '-' || c == '_' || c == '.'; };
  return text.empty() || (text.size() <= 63 && is_alphanumeric(text.front()) && is_alphanumeric(text.back()) &&
                          std::ranges::all_of(text, is_allowed));
}

bool has_label_values(const Requirement& requirement) {
  return std::ranges::all_of(requirement.values, is_label_value);
}

NodeTerm node_term(Field term) {
  const Selector labels = expressions(term["matchExpressions"]);
  return {labels, expressions(term["matchFields"]), std::ranges::all_of(labels, has_label_values)};
}

std::optional<NodeTerms> node_terms(Field selector) {
  if (!selector.present()) return std::nullopt;
  NodeTerms terms;
  for (const Field term : selector["nodeSelectorTerms"].items()) terms.push_back(node_term(term));
  return terms;
}

Taint taint(Field item) { return {item["key"].text(), item["value"].text(), item["effect"].text()}; }

// A pod's requests (RULE-RESOURCES), in thousandths until they are added up

Amounts plus(Amounts sum, const Amounts& more) {
  for (const auto& [name, amount] : more) sum[name] += amount;
  return sum;
}

Amounts larger(Amounts most, const Amounts& other) {
  for (const auto& [name, amount] : other) most[name] = std::max(most[name], amount);
  return most;
}

bool is_sidecar(Field container) { return container["restartPolicy"].text() == "Always"; }

// What a container or a pod asks for or, during a resize, still holds. `entry` is its own status.
Amounts while_resizing(const Amounts& wanted, Field entry, Field status) {
  if (!entry["resources"].present()) return wanted;
  const bool infeasible = std::ranges::any_of(status["conditions"].items(), [](Field condition) {
    return condition["type"].text() == "PodResizePending" && condition["reason"].text() == "Infeasible";
  });
  const Amounts held = larger(quantities(entry["resources"]["requests"]), quantities(entry["allocatedResources"]));
  return infeasible ? held : larger(held, wanted);
}

Amounts resized(Field container, Field status) {
  Amounts wanted = quantities(container["resources"]["requests"]);
  for (const char* list : {"containerStatuses", "initContainerStatuses"}) {
    for (const Field entry : status[list].items()) {
      if (entry["name"].text() == container["name"].text()) return while_resizing(wanted, entry, status);
    }
  }
  return wanted;
}

Amounts requests(Field pod, const Amounts& pod_level, const Amounts& stand_ins) {
  const Field spec = pod["spec"];
  const auto padded = [&](Amounts amounts) {
    amounts.insert(stand_ins.begin(), stand_ins.end());
    return amounts;
  };
  Amounts running;
  Amounts peak;
  for (const Field container : spec["initContainers"].items()) {
    if (is_sidecar(container)) {
      running = plus(running, padded(resized(container, pod["status"])));
    } else {
      peak = larger(peak, plus(running, padded(quantities(container["resources"]["requests"]))));
    }
  }
  for (const Field container : spec["containers"].items()) {
    running = plus(running, padded(resized(container, pod["status"])));
  }
  Amounts total = larger(running, peak);
  for (const auto& [name, amount] : pod_level) total[name] = amount;
  return plus(total, quantities(spec["overhead"]));
}

void read_demand(Field object, Pod& pod) {
  Amounts stand_ins = {{"cpu", thousandths("100m")}, {"memory", thousandths("200Mi")}};
  const Amounts pod_level = quantities(object["spec"]["resources"]["requests"]);
  const auto whole = [&](const Amounts& padding) {
    return in_units(while_resizing(requests(object, pod_level, padding), object["status"], object["status"]));
  };
  pod.takes = pod.asks = {whole({}), in_units(requests(object, {}, stand_ins))};
  if (pod_level.empty()) return;
  std::erase_if(stand_ins, [&](const auto& entry) { return pod.asks.real.contains(entry.first); });
  pod.takes.padded = whole(stand_ins);
}

// The rest of a pod

void read_container(Field container, bool keeps_running, Pod& pod) {
  const std::string image = container["image"].text();
  const bool tagged = image.find(':', image.rfind('/') + 1) != std::string::npos;
  pod.images.push_back(tagged ? image : image + ":latest");
  for (const Field port : container["ports"].items()) {
    if (!keeps_running || port["hostPort"].number() <= 0) continue;
    pod.ports.push_back({port["hostIP"].text("0.0.0.0"), port["protocol"].text("TCP"), port["hostPort"].number()});
  }
}

PodTerm pod_term(Field term, const Pod& pod, std::int64_t weight = 0) {
  PodTerm result = {label_selector(term["labelSelector"]), term["namespaces"].names(),
                    label_selector(term["namespaceSelector"]), term["topologyKey"].text(), weight};
  if (result.namespaces.empty() && !result.namespace_selector) result.namespaces = {pod.space};
  return result;
}

void read_affinity(Field affinity, Pod& pod) {
  pod.required_nodes = node_terms(affinity["nodeAffinity"][kRequired]);
  for (const Field item : affinity["nodeAffinity"][kPreferred].items()) {
    pod.preferred_nodes.emplace_back(item["weight"].number(), node_term(item["preference"]));
  }
  const auto read_terms = [&](Field terms, int sign, std::vector<PodTerm>& required) {
    for (const Field term : terms[kRequired].items()) required.push_back(pod_term(term, pod));
    for (const Field item : terms[kPreferred].items()) {
      pod.preferred_pods.push_back(pod_term(item["podAffinityTerm"], pod, sign * item["weight"].number()));
    }
  };
  read_terms(affinity["podAffinity"], 1, pod.affinity);
  read_terms(affinity["podAntiAffinity"], -1, pod.anti_affinity);
}

Spread spread(Field item, const Pod& pod) {
  std::optional<Selector> selector = label_selector(item["labelSelector"]);
  for (const std::string& key : item["matchLabelKeys"].names()) {
    if (selector && pod.labels.contains(key)) selector->push_back({key, Op::kIn, {pod.labels.at(key)}});
  }
  return {.selector = selector,
          .topology_key = item["topologyKey"].text(),
          .max_skew = item["maxSkew"].number(),
          .min_domains = item["minDomains"].number(1),
          .strict = item["whenUnsatisfiable"].text() == "DoNotSchedule",
          .honor_affinity = item["nodeAffinityPolicy"].text() != "Ignore",
          .honor_taints = item["nodeTaintsPolicy"].text() == "Honor"};
}

// The first field that needs a node with a declared feature. Empty if there is none.
std::string declared_feature(Field spec) {
  if (spec["hostUsers"].present() && !spec["hostUsers"].flag() && spec["hostNetwork"].flag()) {
    return "hostUsers with hostNetwork";
  }
  for (const char* list : {"initContainers", "containers"}) {
    for (const Field container : spec[list].items()) {
      for (const Field rule : container["restartPolicyRules"].items()) {
        if (rule["action"].text() == "RestartAllContainers") return "containers[].restartPolicyRules[].action";
      }
      for (const Field mount : container["volumeMounts"].items()) {
        if (!mount["bindMountOptions"].items().empty()) return "containers[].volumeMounts[].bindMountOptions";
      }
    }
  }
  return "";
}

std::string unsupported(Field spec) {
  if (!spec["resourceClaims"].items().empty()) {
    return "spec.resourceClaims is not supported: dynamic resource allocation";
  }
  for (const Field toleration : spec["tolerations"].items()) {
    const std::string op = toleration["operator"].text();
    if (op == "Gt" || op == "Lt") return "spec.tolerations[].operator is not supported: Gt and Lt";
  }
  for (const char* gang : {"schedulingGroup", "workloadRef"}) {
    if (spec[gang].present()) return "spec." + std::string(gang) + " is not supported: gang scheduling";
  }
  if (const std::string field = declared_feature(spec); !field.empty()) {
    return "spec." + field + " is not supported: declared node features";
  }
  for (const Field volume : spec["volumes"].items()) {
    for (const char* disk : {"awsElasticBlockStore", "gcePersistentDisk", "azureDisk", "cinder", "vsphereVolume",
                             "portworxVolume", "rbd", "iscsi"}) {
      if (volume[disk].present()) return "spec.volumes[]." + std::string(disk) + " is not supported: inline cloud disk";
    }
  }
  return "";
}

std::string owner(Field metadata, const std::string& space) {
  for (const Field reference : metadata["ownerReferences"].items()) {
    const std::string kind = reference["kind"].text();
    const std::string version = kind == "ReplicationController" ? "v1" : "apps/v1";
    if (reference["controller"].flag() && reference["apiVersion"].text() == version) {
      return fmt::format("{}/{}/{}", kind, space, reference["name"].text());
    }
  }
  return "";
}

bool was_preempted(Field status) {
  return std::ranges::any_of(status["conditions"].items(), [](Field condition) {
    return condition["type"].text() == "DisruptionTarget" && condition["status"].text() == "True" &&
           condition["reason"].text() == "PreemptionByScheduler";
  });
}

// One reader a kind

void read(Field object, Pod& pod) {
  const Field spec = object["spec"];
  const std::string phase = object["status"]["phase"].text();
  pod.node = spec["nodeName"].text();
  pod.finished = phase == "Succeeded" || phase == "Failed";
  pod.priority = spec["priority"].number();
  pod.may_preempt = spec["preemptionPolicy"].text() != "Never";
  pod.leaving = pod.deleting && was_preempted(object["status"]);
  pod.started = object["status"]["startTime"].text();
  pod.nominated = object["status"]["nominatedNodeName"].text();
  pod.scheduler = spec["schedulerName"].text(kDefaultScheduler);
  pod.owner = owner(object["metadata"], pod.space);
  pod.unsupported = unsupported(spec);
  pod.node_selector = equalities(spec["nodeSelector"]);
  read_demand(object, pod);
  read_affinity(spec["affinity"], pod);
  for (const Field item : spec["initContainers"].items()) read_container(item, is_sidecar(item), pod);
  for (const Field item : spec["containers"].items()) read_container(item, true, pod);
  for (const Field item : spec["schedulingGates"].items()) pod.gates.push_back(item["name"].text());
  for (const Field item : spec["topologySpreadConstraints"].items()) pod.spreads.push_back(spread(item, pod));
  for (const Field item : spec["tolerations"].items()) {
    pod.tolerations.push_back({taint(item), item["operator"].text() == "Exists"});
  }
  for (const Field item : spec["volumes"].items()) {
    const Field name = item["persistentVolumeClaim"]["claimName"];
    const std::string id = pod.space + "/" + name.text();
    if (name.present() && std::ranges::count(pod.claims, id) == 0) pod.claims.push_back(id);
    if (!item["ephemeral"].present()) continue;
    pod.claims.push_back(pod.id + "-" + item["name"].text());
    pod.ephemeral.insert(pod.claims.back());
  }
}

void read(Field object, Node& node) {
  node.cordoned = object["spec"]["unschedulable"].flag();
  node.allocatable = in_units(quantities(object["status"]["allocatable"]));
  for (const Field item : object["spec"]["taints"].items()) node.taints.push_back(taint(item));
  for (const Field image : object["status"]["images"].items()) {
    for (const std::string& name : image["names"].names()) node.images.emplace(name, image["sizeBytes"].number());
  }
}

void read(Field /*object*/, Namespace& /*space*/) {}

void read(Field object, Group& group) {
  const Field selector = object["spec"]["selector"];
  group.kind = object["kind"].text();
  group.id = group.kind + "/" + group.id;
  group.selector = group.kind.ends_with("Set") ? label_selector(selector).value_or(Selector()) : equalities(selector);
}

void read_storage(Field object, Field size, Storage& storage) {
  const Field spec = object["spec"];
  const Field old_style = object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
  storage.storage_class = (old_style.present() ? old_style : spec["storageClassName"]).text();
  storage.attributes_class = spec["volumeAttributesClassName"].text();
  storage.mode = spec["volumeMode"].text("Filesystem");
  storage.phase = object["status"]["phase"].text();
  storage.size = thousandths(size["storage"].text("0"));
  storage.access = spec["accessModes"].names();
}

void read(Field object, Claim& claim) {
  const Field annotations = object["metadata"]["annotations"];
  read_storage(object, object["spec"]["resources"]["requests"], claim);
  claim.volume = object["spec"]["volumeName"].text();
  claim.bind_completed = annotations["pv.kubernetes.io/bind-completed"].present();
  claim.selector = label_selector(object["spec"]["selector"]).value_or(Selector());
  if (const Field node = annotations["volume.kubernetes.io/selected-node"]; node.present()) {
    claim.selected_node = node.text();
  }
  for (const Field reference : object["metadata"]["ownerReferences"].items()) {
    if (reference["controller"].flag()) claim.controller = reference["uid"].text();
  }
}

// Plugins whose disks a CSI driver has taken over: the plugin, the driver, the volume's field and its disk's name.
constexpr const char* kInTree[][4] = {
    {"aws-ebs", "ebs.csi.aws.com", "awsElasticBlockStore", "volumeID"},
    {"azure-disk", "disk.csi.azure.com", "azureDisk", "diskURI"},
    {"cinder", "cinder.csi.openstack.org", "cinder", "volumeID"},
    {"gce-pd", "pd.csi.storage.gke.io", "gcePersistentDisk", "pdName"},
    {"portworx-volume", "pxd.portworx.com", "portworxVolume", "volumeID"},
};

void read(Field object, Volume& volume) {
  const Field spec = object["spec"];
  read_storage(object, spec["capacity"], volume);
  if (const Field claim = spec["claimRef"]; claim.present()) {
    volume.claim = claim["namespace"].text() + "/" + claim["name"].text();
    volume.claim_uid = claim["uid"].text();
  }
  volume.required_nodes = node_terms(spec["nodeAffinity"]["required"]);
  volume.driver = spec["csi"]["driver"].text();
  volume.handle = spec["csi"]["volumeHandle"].text();
  for (const auto& [plugin, driver, source, id] : kInTree) {
    if (!spec[source].present()) continue;
    volume.plugin = std::string("kubernetes.io/") + plugin;
    volume.driver = driver;
    volume.handle = spec[source][id].text();
  }
}

void read(Field object, StorageClass& type) {
  type.provisioner = object["provisioner"].text();
  for (const auto& [plugin, driver, source, id] : kInTree) {
    if (type.provisioner != std::string("kubernetes.io/") + plugin) continue;
    type.plugin = type.provisioner;
    type.provisioner = driver;
  }
  type.waits = object["volumeBindingMode"].text() == "WaitForFirstConsumer";
  for (const Field term : object["allowedTopologies"].items()) {
    type.topologies.push_back({expressions(term["matchLabelExpressions"]), {}});
  }
}

void read(Field object, CsiDriver& driver) {
  driver.tracks_capacity = object["spec"]["storageCapacity"].flag();
  driver.must_be_present = object["spec"]["preventPodSchedulingIfMissing"].flag();
}

void read(Field object, Pool& pool) {
  pool.storage_class = object["storageClassName"].text();
  pool.topology = label_selector(object["nodeTopology"]);
  if (object["capacity"].present()) pool.capacity = thousandths(object["capacity"].text());
  if (object["maximumVolumeSize"].present()) pool.maximum_size = thousandths(object["maximumVolumeSize"].text());
}

void read(Field object, CsiNode& node) {
  node.migrated = object["metadata"]["annotations"]["storage.alpha.kubernetes.io/migrated-plugins"].text();
  for (const Field driver : object["spec"]["drivers"].items()) {
    node.drivers.insert(driver["name"].text());
    const Field count = driver["allocatable"]["count"];
    if (count.present()) node.limits[driver["name"].text()] = count.number();
  }
}

void read(Field object, Attachment& attachment) {
  attachment.driver = object["spec"]["attacher"].text();
  attachment.node = object["spec"]["nodeName"].text();
  attachment.volume = object["spec"]["source"]["persistentVolumeName"].text();
}

void read(Field object, Budget& budget) {
  budget.selector = label_selector(object["spec"]["selector"]).value_or(Selector());
  budget.allowed = object["status"]["disruptionsAllowed"].number();
  for (const auto& [pod, time] : object["status"]["disruptedPods"].labels()) budget.disrupted.insert(pod);
}

void read(Field object, Configuration& configuration) {
  for (const Field given : object["profiles"].items()) {
    Profile& profile = configuration.profiles[given["schedulerName"].text(kDefaultScheduler)];
    for (const char* point : {"multiPoint", "preFilter", "filter", "postFilter", "score", "reserve"}) {
      const Field plugins = given["plugins"][point];
      PluginSet& set = profile.points[point];
      for (const Field item : plugins["enabled"].items()) set.enabled[item["name"].text()] = item["weight"].number();
      for (const Field item : plugins["disabled"].items()) set.disabled.insert(item["name"].text());
    }
    for (const Field item : given["pluginConfig"].items()) {
      if (item["name"].text() != "NodeResourcesFit") continue;
      profile.packs = item["args"]["scoringStrategy"]["type"].text() == "MostAllocated";
    }
  }
}

template <class T>
Object make(Field object) {
  constexpr bool kNamespaced = std::is_same_v<T, Pod> || std::is_same_v<T, Claim> || std::is_same_v<T, Group> ||
                               std::is_same_v<T, Pool> || std::is_same_v<T, Budget>;
  const Field metadata = object["metadata"];
  auto made = std::make_shared<T>();
  made->name = metadata["name"].text();
  made->space = kNamespaced ? metadata["namespace"].text("default") : "";
  made->id = kNamespaced ? made->space + "/" + made->name : made->name;
  made->uid = metadata["uid"].text();
  made->created = metadata["creationTimestamp"].text();
  made->labels = metadata["labels"].labels();
  made->deleting = metadata["deletionTimestamp"].present();
  read(object, *made);
  return Ref<T>(std::move(made));
}

}  // namespace

Object decode(const json& object) {
  static const std::map<std::string, Object (*)(Field)> kKinds = {
      {"Node", make<Node>},
      {"Pod", make<Pod>},
      {"Namespace", make<Namespace>},
      {"Service", make<Group>},
      {"ReplicationController", make<Group>},
      {"ReplicaSet", make<Group>},
      {"StatefulSet", make<Group>},
      {"PersistentVolumeClaim", make<Claim>},
      {"PersistentVolume", make<Volume>},
      {"StorageClass", make<StorageClass>},
      {"CSIDriver", make<CsiDriver>},
      {"CSINode", make<CsiNode>},
      {"CSIStorageCapacity", make<Pool>},
      {"VolumeAttachment", make<Attachment>},
      {"PodDisruptionBudget", make<Budget>},
      {"KubeSchedulerConfiguration", make<Configuration>},
  };
  const Field root(&object);
  const auto kind = kKinds.find(root["kind"].text());
  return kind == kKinds.end() ? Object() : kind->second(root);
}

}  // namespace ecache::model
