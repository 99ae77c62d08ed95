// Pods. Each part of a pod is drawn from a seed of its own, so that two pods can differ in exactly one part.
#include "proptests/generate/parts.hpp"

namespace ecache::generate {
namespace {

constexpr const char* kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr const char* kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

json container(Dice& dice, const std::string& name) {
  json resources = json::object();
  if (dice.percent(80)) resources["requests"]["cpu"] = dice.pick({"100m", "500m", "1", "1500m"});
  if (dice.percent(80)) resources["requests"]["memory"] = dice.pick({"128Mi", "500M", "1536Mi"});
  if (dice.percent(10)) resources["requests"]["ephemeral-storage"] = dice.pick({"1Gi", "8Gi"});
  if (dice.percent(8)) resources["limits"][kGpu] = resources["requests"][kGpu] = "1";
  return {{"name", name},
          {"image", dice.pick({"example.com/big:1", "example.com/mid", "example.com/new:2"})},
          {"resources", std::move(resources)}};
}

json node_term(Dice& dice, const Theme& theme) {
  if (theme.extras && dice.percent(4)) return json::object();
  return {{"matchExpressions", one_or_two(dice, [&] {
             const bool positive = dice.percent(50);
             if (dice.percent(50)) return requirement(kZone, positive ? "In" : "NotIn", list(dice.zone()));
             if (dice.percent(50)) return requirement("cores", positive ? "Gt" : "Lt", list("8"));
             return requirement(dice.pick({kRack, "disk"}), positive ? "Exists" : "DoesNotExist");
           })}};
}

json pinned_terms(Dice& dice, const Theme& theme) {
  const auto field = [&] {
    const char* op = theme.extras && dice.percent(20) ? "NotIn" : "In";
    return requirement("metadata.name", op, list(dice.node()));
  };
  if (!theme.extras) return list(json{{"matchFields", list(field())}});
  return one_or_two(dice, [&] {
    json term = dice.percent(20) ? node_term(dice, theme) : json::object();
    if (dice.percent(90)) term["matchFields"] = one_or_two(dice, field);
    return term;
  });
}

// A term or constraint with a label selector, into which matchLabelKeys is merged as the API server does.
json selecting(Dice& dice, const Theme& theme, const json& pod, bool may_mismatch) {
  const json& labels = pod["metadata"]["labels"];
  json term = json::object();
  if (theme.extras && dice.percent(3)) return term;
  json& selector = term["labelSelector"] = json::object();
  if (theme.extras && dice.percent(4)) return term;
  if (dice.percent(70)) {
    selector["matchLabels"]["app"] = dice.percent(60) ? labels["app"] : json(dice.app());
  } else if (dice.percent(50)) {
    const char* op = dice.pick({"In", "NotIn"});
    selector["matchExpressions"] = list(requirement("app", op, list("db", dice.pick({"web", "cache"}))));
  } else {
    selector["matchExpressions"] = list(dice.percent(60) ? requirement("index", "In", list(dice.pick({"0", "1"})))
                                                         : requirement("index", dice.pick({"Exists", "DoesNotExist"})));
  }
  if (dice.percent(15)) {
    const bool mismatch = may_mismatch && dice.percent(50);
    term[mismatch ? "mismatchLabelKeys" : "matchLabelKeys"] = list("rev");
    selector["matchExpressions"].push_back(requirement("rev", mismatch ? "NotIn" : "In", list(labels["rev"])));
  }
  return term;
}

json pod_term(Dice& dice, const Theme& theme, const json& pod) {
  json term = selecting(dice, theme, pod, true);
  term["topologyKey"] = dice.pick({kHost, kHost, kZone, kZone, kRack});
  if (dice.percent(12)) term["namespaces"] = dice.percent(50) ? list("default", "shop") : list("shop");
  if (dice.percent(20)) {
    term["namespaceSelector"] = json::object();
    if (dice.percent(70)) term["namespaceSelector"]["matchLabels"]["team"] = "red";
  }
  return term;
}

// The parts

void add_namespace(Dice& dice, const Theme& theme, json& pod) {
  pod["metadata"]["namespace"] = theme.scarce_disks ? "default" : dice.space();
}

void add_labels(Dice& dice, const Theme& /*theme*/, json& pod) {
  pod["metadata"]["labels"] = {{"app", dice.app()}, {"rev", dice.pick({"1", "2"})}};
}

void add_containers(Dice& dice, const Theme& theme, json& pod) {
  json& spec = pod["spec"];
  int count = 0;
  const auto next = [&] { return container(dice, "c" + std::to_string(count++)); };
  spec["containers"] = one_or_two(dice, next);
  if (theme.extras && dice.percent(12)) {
    // A pod's own request may not be less than its containers' sum.
    const bool cpu = dice.percent(50);
    spec["resources"]["requests"][cpu ? "cpu" : "memory"] = cpu ? "3" : "3Gi";
  } else if (dice.percent(20)) {
    spec["initContainers"] = one_or_two(dice, next);
    for (json& init : spec["initContainers"]) {
      if (dice.percent(50)) init["restartPolicy"] = "Always";
    }
  }
}

void add_ports(Dice& dice, const Theme& theme, json& pod) {
  if (!dice.percent(theme.scarce_ports ? 85 : theme.fuss)) return;
  json& spec = pod["spec"];
  const int number = dice.pick({80, 80, 443});
  json port = {{"containerPort", number}, {"hostPort", number}, {"protocol", dice.pick({"TCP", "TCP", "UDP"})}};
  if (dice.percent(30)) port["hostIP"] = dice.pick({"127.0.0.1", "127.0.0.2"});
  if (theme.extras && dice.percent(25)) spec["hostNetwork"] = true;
  const bool early = theme.extras && spec.contains("initContainers") && dice.percent(50);
  spec[early ? "initContainers" : "containers"][0]["ports"] = list(port);
}

void add_tolerations(Dice& dice, const Theme& theme, json& pod) {
  if (dice.percent(theme.fuss)) pod["spec"]["tolerations"] = list(make_toleration(dice));
}

void add_node_selector(Dice& dice, const Theme& theme, json& pod) {
  if (dice.percent(theme.fuss)) pod["spec"]["nodeSelector"]["disk"] = dice.pick({"ssd", "hdd"});
}

void add_node_affinity(Dice& dice, const Theme& theme, json& pod) {
  json affinity;
  if (dice.percent(theme.fuss)) {
    affinity[kRequired]["nodeSelectorTerms"] = one_or_two(dice, [&] { return node_term(dice, theme); });
  } else if (dice.percent(theme.preemption ? 10 : theme.fuss / 2)) {
    affinity[kRequired]["nodeSelectorTerms"] = pinned_terms(dice, theme);
  }
  if (dice.percent(20)) {
    affinity[kPreferred] = one_or_two(
        dice, [&] { return json{{"weight", dice.pick({1, 30, 100})}, {"preference", node_term(dice, theme)}}; });
  }
  if (!affinity.is_null()) pod["spec"]["affinity"]["nodeAffinity"] = std::move(affinity);
}

template <bool kAnti>
void add_pod_affinity(Dice& dice, const Theme& theme, json& pod) {
  if (!theme.topology) return;
  const int repelling = theme.scarce_domains ? 55 : 30;
  json affinity;
  if (dice.percent(kAnti ? repelling : 20))
    affinity[kRequired] = one_or_two(dice, [&] { return pod_term(dice, theme, pod); });
  if (dice.percent(20)) {
    affinity[kPreferred] = one_or_two(dice, [&] {
      return json{{"weight", dice.pick({1, 50, 100})}, {"podAffinityTerm", pod_term(dice, theme, pod)}};
    });
  }
  if (!affinity.is_null()) pod["spec"]["affinity"][kAnti ? "podAntiAffinity" : "podAffinity"] = std::move(affinity);
}

void add_spreading(Dice& dice, const Theme& theme, json& pod) {
  if (!theme.topology || dice.percent(45)) return;
  for (const char* key : {kZone, kHost, kRack}) {
    if (!dice.percent(key == kRack ? 15 : 55)) continue;
    json rule = selecting(dice, theme, pod, false);
    const bool strict = dice.percent(55);
    rule["topologyKey"] = key;
    rule["maxSkew"] = dice.pick({1, 1, 1, 2});
    rule["whenUnsatisfiable"] = strict ? "DoNotSchedule" : "ScheduleAnyway";
    if (strict && dice.percent(20)) rule["minDomains"] = dice.pick({2, 4});
    if (dice.percent(25)) rule["nodeTaintsPolicy"] = "Honor";
    if (dice.percent(25)) rule["nodeAffinityPolicy"] = "Ignore";
    pod["spec"]["topologySpreadConstraints"].push_back(std::move(rule));
  }
}

void add_owner(Dice& dice, const Theme& theme, json& pod) {
  if (!theme.extras || dice.percent(50)) return;
  const std::string kind = dice.pick({"ReplicaSet", "ReplicaSet", "StatefulSet", "ReplicationController"});
  json& metadata = pod["metadata"];
  metadata["ownerReferences"] = list(json{{"apiVersion", kind.ends_with("Set") ? "apps/v1" : "v1"},
                                          {"kind", kind},
                                          {"name", metadata["labels"]["app"]},
                                          {"uid", "owner"},
                                          {"controller", dice.percent(90)}});
}

void add_classes(Dice& dice, const Theme& theme, json& pod) {
  json& spec = pod["spec"];
  spec["priority"] = 0;
  if (theme.extras && dice.percent(25)) {
    spec["priorityClassName"] = "system-cluster-critical";
    spec["priority"] = 2'000'000'000;
  }
  if (theme.extras && dice.percent(12)) {
    spec["runtimeClassName"] = "sandbox";
    spec["overhead"] = {{"cpu", "250m"}, {"memory", "120Mi"}};
  }
}

// The rest differs between replicas

void add_claims(Dice& dice, const Theme& theme, json& volumes) {
  const std::string first = dice.numbered("data", theme.claims);
  const std::string second = dice.percent(30) ? dice.claim() : first;
  const auto use = [&](const std::string& claim) {
    volumes.push_back({{"name", claim}, {"persistentVolumeClaim", {{"claimName", claim}}}});
  };
  use(first);
  if (second != first) use(second);
}

// Some pods name the claim of another's ephemeral volume.
void add_scratch(Dice& dice, const std::string& pod, json& volumes) {
  const std::string other = dice.numbered("pod", 8);
  if (other != pod && dice.percent(40)) {
    volumes.push_back({{"name", "scratch"}, {"persistentVolumeClaim", {{"claimName", other + "-scratch"}}}});
  } else {
    volumes.push_back(make_ephemeral_volume());
  }
}

void add_hold(Dice& dice, json& spec) {
  if (dice.percent(60)) {
    spec["schedulingGates"] = list(json{{"name", "example.com/quota"}});
    if (dice.percent(40)) spec["schedulingGates"].push_back({{"name", "example.com/audit"}});
  }
  if (dice.percent(20)) spec["resourceClaims"] = list(json{{"name", "gpu"}, {"resourceClaimName", "gpu"}});
  if (dice.percent(20)) spec["volumes"].push_back({{"name", "disk"}, {"gcePersistentDisk", {{"pdName", "disk"}}}});
}

void add_identity(Dice& dice, const Theme& theme, json& pod) {
  json& spec = pod["spec"];
  if (dice.percent(30)) pod["metadata"]["labels"]["index"] = dice.pick({"0", "1"});
  if (theme.volumes && dice.percent(70)) add_claims(dice, theme, spec["volumes"]);
  if (theme.csi && dice.percent(15)) add_scratch(dice, pod["metadata"]["name"], spec["volumes"]);
  if (!theme.extras) return;
  pod["metadata"]["creationTimestamp"] = dice.pick({"2026-01-01T00:00:00Z", "2026-01-01T00:00:01Z"});
  if (dice.percent(8)) add_hold(dice, spec);
  if (dice.percent(15)) {  // No rule reads these.
    spec["hostname"] = pod["metadata"]["name"];
    spec["containers"][0]["env"] = list(json{{"name", "INDEX"}, {"value", dice.numbered("index", 1000)}});
    spec["volumes"].push_back({{"name", dice.numbered("token", 1000)}, {"emptyDir", json::object()}});
  }
}

}  // namespace

json make_ephemeral_volume() {
  json volume = {{"name", "scratch"}};
  volume["ephemeral"]["volumeClaimTemplate"]["spec"] = {{"accessModes", list("ReadWriteOnce")},
                                                        {"resources", {{"requests", {{"storage", "1Gi"}}}}},
                                                        {"volumeMode", "Filesystem"}};
  return volume;
}

json make_toleration(Dice& dice) {
  switch (dice.below(5)) {
    case 0:
      return {{"operator", "Exists"}};
    case 1:
      return {{"operator", "Exists"}, {"effect", dice.pick({"NoSchedule", "PreferNoSchedule"})}};
    case 2:
      return {{"key", "dedicated"}, {"value", "x"}};
    default:
      return {{"key", dice.pick({"spot", "node.kubernetes.io/unschedulable"})}, {"operator", "Exists"}};
  }
}

json make_pod(Dice& dice, const Theme& theme, std::uint64_t shapes) {
  static constexpr auto kParts = std::to_array<void (*)(Dice&, const Theme&, json&)>(
      {add_namespace, add_labels, add_containers, add_ports, add_tolerations, add_node_selector, add_node_affinity,
       add_pod_affinity<false>, add_pod_affinity<true>, add_spreading, add_owner, add_classes});
  const std::string name = dice.numbered("pod", theme.pods);
  json pod = object(dice, "v1", "Pod", name);
  Dice shape(shapes + dice.pick({0, 0, 1, 1, 2, 3}));
  const auto odd_part = dice.percent(35) ? kParts[dice.below(kParts.size())] : nullptr;
  for (const auto add : kParts) {
    const std::uint64_t usual = shape.roll();
    Dice own(add == odd_part ? dice.roll() : usual);
    add(own, theme, pod);
  }
  add_identity(dice, theme, pod);
  pod["status"]["phase"] = "Pending";
  if (theme.preemption) add_priority(dice, pod);
  if (theme.profiles) pod["spec"]["schedulerName"] = dice.scheduler();
  return pod;
}

json make_twin(Dice& dice, const Theme& theme, json pod) {
  const std::uint64_t shapes = dice.roll();
  const json other = make_pod(dice, theme, shapes);
  const auto borrow = [&](const char* part, const char* field) {
    pod[part].erase(field);
    if (other[part].contains(field)) pod[part][field] = other[part][field];
  };
  borrow("metadata", "name");
  borrow("metadata", "uid");
  json& metadata = pod["metadata"];
  if (theme.profiles && dice.percent(40)) {
    borrow("spec", "schedulerName");
  } else if (theme.preemption && dice.percent(40)) {
    for (const char* field : {"priority", "priorityClassName", "preemptionPolicy"}) borrow("spec", field);
  } else if (dice.percent(20)) {
    metadata["namespace"] = metadata["namespace"] == "shop" ? "default" : "shop";
  } else if (dice.percent(20)) {
    metadata["labels"]["app"] = dice.app();
  } else if (dice.percent(15)) {
    metadata["labels"]["index"] = dice.pick({"0", "1"});
  } else if (dice.percent(15)) {
    for (const char* field : {"containers", "initContainers", "resources", "hostNetwork"}) borrow("spec", field);
  } else if (dice.percent(10)) {
    borrow("metadata", "ownerReferences");
  } else if (metadata["labels"]["rev"] == other["metadata"]["labels"]["rev"]) {  // Its selectors may have it merged.
    borrow("spec", dice.pick({"tolerations", "nodeSelector", "affinity", "topologySpreadConstraints", "volumes"}));
  }
  return pod;
}

}  // namespace ecache::generate
