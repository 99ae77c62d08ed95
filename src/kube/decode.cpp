#include "kube/decode.hpp"

#include <fmt/format.h>

#include "kube/pod.hpp"
#include "kube/requests.hpp"
#include "kube/selectors.hpp"
#include "kube/shape.hpp"
#include "kube/storage.hpp"
#include "kube/text.hpp"

namespace ecache::kube {
namespace {

Many<Image> images_in(const Field& images) {
  std::vector<Image> held;
  images.each([&](const Field& image) {
    const std::int64_t size = image["sizeBytes"].integer(0, 0, std::int64_t{1} << 44U);
    image["names"].each([&](const Field& name) { held.push_back({name.symbol(), size}); });
  });
  // In an order of our own, since the kubelet's may change from one heartbeat to the next.
  std::ranges::stable_sort(held, {}, [](const Image& image) -> const std::string& { return *image.name; });
  held.erase(std::ranges::unique(held, {}, &Image::name).begin(), held.end());
  return Interned(std::move(held));
}

Node node_in(const Field& object) {
  const Field spec = object["spec"], status = object["status"];
  Node node;
  node.labels = Interned(labels_in(object["metadata"]["labels"]));
  node.taints = Interned(spec["taints"].at_most(kMaxEntries).list([](const Field& taint) {
    return Taint{taint["key"].name(), taint["value"].symbol(), effect_in(taint["effect"].required())};
  }));
  node.cordoned = spec["unschedulable"].flag();
  node.images = images_in(status["images"]);
  Amounts other;
  const Requests allocatable = requests_in(status["allocatable"]);
  for (const auto& [resource, amount] : allocatable.empty() ? requests_in(status["capacity"]) : allocatable) {
    if (resource == "cpu") {
      node.capacity.cpu = in_units(amount, 1);
    } else if (resource == "memory") {
      node.capacity.memory = in_units(amount);
    } else if (resource == "pods") {
      node.pod_limit = static_cast<std::int32_t>(std::min<std::int64_t>(in_units(amount), INT32_MAX));
    } else {
      entry(other, symbol(resource)) = in_units(amount);
    }
  }
  node.other_capacity = Interned(std::move(other));
  return node;
}

Namespace namespace_object_in(const Field& object) {
  const Field metadata = object["metadata"];
  return {Interned(labels_in(metadata["labels"], {{kNamespaceName, metadata["name"].symbol()}}))};
}

Service service_in(const Field& object) { return {Selector(requiring(labels_in(object["spec"]["selector"])))}; }
Owner owner_in(const Field& object) { return {Selector(requirements_in(object["spec"]["selector"].required()))}; }

Owner replication_controller_in(const Field& object) {
  const Selector own = service_in(object).selector;
  return {own ? own : Selector(requiring(labels_in(object["spec"]["template"]["metadata"]["labels"])))};
}

CsiDriver csi_driver_in(const Field& object) {
  return {object["spec"]["storageCapacity"].flag(), object["spec"]["preventPodSchedulingIfMissing"].flag()};
}

Attachment attachment_in(const Field& object) {
  const Field spec = object["spec"];
  return {spec["nodeName"].name(), spec["attacher"].name(), spec["source"]["persistentVolumeName"].symbol()};
}

Interned<Budget> budget_in(const Field& object, const std::string& name, const Admission& /*admission*/) {
  const Field selector = object["spec"]["selector"], status = object["status"];
  const std::string space = namespace_in(object["metadata"]);
  Budget budget{.space = symbol(space),
                .name = symbol(name),
                .selector = selector ? Selector(requirements_in(selector)) : Selector(),
                .allowed = status["disruptionsAllowed"].count(0, 0),
                .disrupted = {}};
  status["disruptedPods"].each_entry(
      [&](std::string_view pod, const Field& /*time*/) { budget.disrupted.push_back(space + '/' + std::string(pod)); });
  return budget.selector ? Interned(std::move(budget)) : Interned<Budget>();
}

using Reader = Object::Value (*)(const Field* object, const std::string& name, const Admission& admission);

// Gives the empty T where there is no object.
template <class T, auto Read>
Object::Value read(const Field* object, const std::string& name, const Admission& admission) {
  if (object == nullptr) return T{};
  if constexpr (requires { Read(*object); }) return T(Read(*object));
  if constexpr (requires { Read(*object, admission); }) return T(Read(*object, admission));
  if constexpr (requires { Read(*object, name, admission); }) return T(Read(*object, name, admission));
}

enum class Scope : std::uint8_t { kCluster, kNamespace, kOwner };

struct Kind {
  std::string_view name, group;
  Scope scope;
  Reader reader = nullptr;
};

constexpr std::array kKinds{
    Kind{"Pod", "", Scope::kNamespace, read<PodPtr, counted_pod_in>},
    Kind{"Node", "", Scope::kCluster, read<std::optional<Node>, node_in>},
    Kind{"PersistentVolumeClaim", "", Scope::kNamespace, read<Claim, claim_in>},
    Kind{"PersistentVolume", "", Scope::kCluster, read<Interned<Volume>, volume_in>},
    Kind{"Namespace", "", Scope::kCluster, read<Namespace, namespace_object_in>},
    Kind{"Service", "", Scope::kNamespace, read<Service, service_in>},
    Kind{"ReplicationController", "", Scope::kOwner, read<Owner, replication_controller_in>},
    Kind{"ReplicaSet", "apps", Scope::kOwner, read<Owner, owner_in>},
    Kind{"StatefulSet", "apps", Scope::kOwner, read<Owner, owner_in>},
    Kind{"StorageClass", "storage.k8s.io", Scope::kCluster, read<StorageClass, storage_class_in>},
    Kind{"CSIDriver", "storage.k8s.io", Scope::kCluster, read<CsiDriver, csi_driver_in>},
    Kind{"CSINode", "storage.k8s.io", Scope::kCluster, read<Interned<CsiNode>, csi_node_in>},
    Kind{"CSIStorageCapacity", "storage.k8s.io", Scope::kNamespace, read<Interned<Volume>, pool_in>},
    Kind{"VolumeAttachment", "storage.k8s.io", Scope::kCluster, read<Attachment, attachment_in>},
    Kind{"PodDisruptionBudget", "policy", Scope::kNamespace, read<Interned<Budget>, budget_in>},
    Kind{"Deployment", "apps", Scope::kNamespace},
    Kind{"DaemonSet", "apps", Scope::kNamespace},
    Kind{"ControllerRevision", "apps", Scope::kNamespace},
    Kind{"Job", "batch", Scope::kNamespace},
    Kind{"PriorityClass", "scheduling.k8s.io", Scope::kCluster},
    Kind{"RuntimeClass", "node.k8s.io", Scope::kCluster},
    Kind{"LimitRange", "", Scope::kNamespace},
    Kind{Configuration::kKind, "kubescheduler.config.k8s.io", Scope::kCluster},
};

const Kind* find_kind(std::string_view name) {
  const auto* kind = std::ranges::find(kKinds, name, &Kind::name);
  return kind == kKinds.end() ? nullptr : kind;
}

}  // namespace

bool is_known(std::string_view kind, const Field& object) {
  if (kind == Configuration::kKind) return true;  // It is refused if its group is wrong, and never skipped.
  // Other projects have kinds with these names too. Their groups have dots, as the API server demands.
  const std::string_view version = object["apiVersion"].view();
  const std::string_view group = version.substr(0, version.find('/'));
  const auto in_group = [&](const Kind& of) { return group == of.group || group.find('.') == std::string_view::npos; };
  if (const Kind* known = find_kind(kind)) return in_group(*known);

  for (const Kind& near : kKinds) {
    if (in_group(near) && resembles(kind, near.name)) object["kind"].fail(fmt::format("must be spelled {}", near.name));
  }
  if (!std::ranges::all_of(kind, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '-'; })) {
    object["kind"].fail(fmt::format("{} may have only ASCII letters and digits", json_string(kind)));
  }
  if (group == "kustomize.config.k8s.io") {  // One that does more than list files changes what they say.
    object.each_entry([&](std::string_view key, const Field& /*value*/) {
      if (contains(std::array{"apiVersion", "kind", "metadata", "resources"}, key)) return;
      object.fail("must be rendered first, as by kubectl kustomize");
    });
  }
  return false;
}

std::optional<Object> decode(std::string_view kind, const Field& object, const Admission& admission, bool deleted) {
  const Kind* known = find_kind(kind);
  if (!deleted && kind != "Pod" && kind != Configuration::kKind) check_shape(kind, object);
  if (known == nullptr || known->reader == nullptr) return std::nullopt;
  const Field metadata = object["metadata"];
  std::string name = name_in(metadata);
  if (known->scope == Scope::kNamespace) name = namespace_in(metadata) + '/' + name;
  if (known->scope == Scope::kOwner) name = owner_name(kind, namespace_in(metadata), name);
  Object::Value value = known->reader(deleted ? nullptr : &object, name, admission);
  return Object{std::move(name), std::move(value)};
}

std::string describe(const BadField& fault, std::string_view kind, const Field& object) {
  std::vector<std::string> parts{std::string(kind), fault.field.path_from(object), fault.what()};
  try {
    const Field metadata = object["metadata"];
    parts[0] = fmt::format("{} {}{}", kind.empty() ? "object" : kind,
                           metadata["namespace"] ? namespace_in(metadata) + '/' : "", name_in(metadata));
  } catch (const BadField&) {
    if (!kind.empty() && kind != Configuration::kKind) parts[0] += " with no readable name";
  }
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, ": "));
}

bool is_stored(const Field& object) { return !object["metadata"]["uid"].text().empty(); }

std::string name_in(const Field& metadata) {
  Field field = metadata["name"];
  if (!field && metadata["generateName"]) field = metadata["generateName"];
  std::string name = field.text();
  if (name.empty()) field.fail("is missing");
  if (name.size() > 253) field.fail("is longer than the limit of 253 characters");
  if (name.find('/') != std::string::npos) field.fail("may not contain a /");
  return name;
}

std::string namespace_in(const Field& metadata) {
  std::string space = metadata["namespace"].text();
  if (space.find('/') != std::string::npos) metadata["namespace"].fail("may not contain a /");
  return space.empty() ? "default" : space;
}

std::int64_t created_in(const Field& metadata) { return metadata["creationTimestamp"].seconds(INT64_MAX); }

bool is_owner(std::string_view kind, std::string_view api_version) {
  const Kind* known = find_kind(kind);
  return known != nullptr && known->scope == Scope::kOwner && api_version == (known->group.empty() ? "v1" : "apps/v1");
}

std::string owner_name(std::string_view kind, std::string_view space, std::string_view name) {
  return std::string(kind).append("/").append(space).append("/").append(name);
}

}  // namespace ecache::kube
