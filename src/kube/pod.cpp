#include "kube/pod.hpp"

#include <fmt/format.h>

#include "kube/decode.hpp"
#include "kube/manifests/validation.hpp"
#include "kube/requests.hpp"
#include "kube/selectors.hpp"
#include "kube/shape.hpp"
#include "kube/storage.hpp"

namespace ecache::kube {
namespace {

constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";
constexpr int kMaxSoftSkew = 10'000'000, kMaxConstraints = 100;  // Raw scores are 32-bit.
constexpr std::size_t kMaxHostPorts = 20'000;
constexpr std::size_t kMaxResources = 32;  // OtherResources has one bit for each.

// RULE-HOLD
std::string hold_in(const Field& spec, const Demands& demands) {
  const auto gates = spec["schedulingGates"].list([](const Field& gate) { return *gate["name"].name(); });
  if (!gates.empty())
    return fmt::format("waiting for scheduling gates: [{}] (spec.schedulingGates)", fmt::join(gates, " "));
  std::string hold;
  const auto hold_if = [&](bool uses, std::string_view field, const char* feature) {
    if (uses && hold.empty()) hold = fmt::format("spec.{} is not supported: {}", field, feature);
  };
  spec["resourceClaims"].each([&](const Field&) { hold_if(true, "resourceClaims", "dynamic resource allocation"); });
  spec["tolerations"].at_most(kMaxEntries).each([&](const Field& toleration) {
    const std::string_view op = toleration["operator"].view();
    hold_if(op == "Gt" || op == "Lt", "tolerations[].operator", "Gt and Lt");
  });
  for (const char* name : {"schedulingGroup", "workloadRef"}) hold_if(spec[name].size() > 0, name, "gang scheduling");
  // From Kubernetes 1.35 on, some fields need a node that lists a feature in its status.declaredFeatures.
  static constexpr const char* kDeclared = "declared node features";
  const bool own_users = spec["hostUsers"] && !spec["hostUsers"].flag();
  hold_if(own_users && spec["hostNetwork"].flag(), "hostUsers with hostNetwork", kDeclared);
  for (const Demand& container : demands.containers) {
    container.owner["restartPolicyRules"].each([&](const Field& rule) {
      hold_if(rule["action"].view() == "RestartAllContainers", "containers[].restartPolicyRules[].action", kDeclared);
    });
    container.owner["volumeMounts"].each([&](const Field& mount) {
      hold_if(mount["bindMountOptions"].size() > 0, "containers[].volumeMounts[].bindMountOptions", kDeclared);
    });
  }
  return hold;
}

void read_containers(const Field& spec, Pod& pod) {
  std::vector<Symbol> images;
  std::vector<Port> ports;
  const bool host_network = spec["hostNetwork"].flag();
  for (const bool init : {true, false}) {
    spec[init ? "initContainers" : "containers"].each([&](const Field& container) {
      std::string image = container["image"].text();
      if (image.find(':', image.rfind('/') + 1) == std::string::npos) image += ":latest";
      images.emplace_back(std::move(image));
      if (init && !is_sidecar(container)) return;
      container["ports"].each([&](const Field& field) {
        if (const Port port = host_port_in(field, host_network); port.number != 0) ports.push_back(port);
      });
    });
  }
  pod.images = Interned(std::move(images));
  pod.ports = Interned(std::move(ports));
}

void read_node_affinity(const Field& affinity, const LabelSet& node_selector, const std::string& pinned_to, Pod& pod) {
  std::vector<NodeTerm> terms = node_terms_in(affinity[kRequired]);
  if (!pinned_to.empty()) terms = {{{}, Selector({{symbol("metadata.name"), Operator::kIn, {symbol(pinned_to)}}})}};
  pod.node_selector = Selector(requiring(node_selector));
  pod.nodes = Interned(std::move(terms));
  pod.preferences = Interned(affinity[kPreferred].at_most(kMaxEntries).list([](const Field& preferred) {
    return Preference{preferred["weight"].required().count(0, 1, 100), node_term_in(preferred["preference"])};
  }));
}

void read_pod_affinity(const Field& affinity, const LabelSet& labels, std::size_t most, Pod& pod) {
  std::vector<Interned<PodTerm>> terms;
  const auto add = [&](const Field& term, PodTerm::Kind kind, int weight) {
    const Field selector = term["namespaceSelector"];
    std::vector<Symbol> namespaces = term["namespaces"].symbols();
    if (namespaces.empty() && !selector) namespaces.push_back(pod.space);
    terms.push_back(
        with_family({kind, weight, term["topologyKey"].name(), selector_in(term, labels, most), std::move(namespaces),
                     static_cast<bool>(selector), selector ? Selector(requirements_in(selector, most)) : Selector()}));
  };
  for (const bool anti : {false, true}) {
    const Field rules = affinity[anti ? "podAntiAffinity" : "podAffinity"];
    rules[kRequired].each([&](const Field& term) {
      anti ? add(term, PodTerm::Kind::kAntiAffinity, 0) : add(term, PodTerm::Kind::kAffinity, 1);
    });
    rules[kPreferred].each([&](const Field& preferred) {
      const int weight = preferred["weight"].required().count(0, 1, 100);
      add(preferred["podAffinityTerm"], PodTerm::Kind::kPreference, anti ? -weight : weight);
    });
  }
  pod.terms = Interned(std::move(terms));
}

void read_constraints(const Field& constraints, Pod& pod) {
  pod.constraints = Interned(constraints.at_most(kMaxConstraints).list([&](const Field& constraint) {
    const bool hard = constraint["whenUnsatisfiable"].one_of({"DoNotSchedule", "ScheduleAnyway"}) == 0;
    return Constraint{.hard = hard,
                      .topology = constraint["topologyKey"].name(),
                      .selector = selector_in(constraint, *pod.labels, kMaxEntries),
                      .max_skew = constraint["maxSkew"].required().count(0, 1, hard ? INT32_MAX : kMaxSoftSkew),
                      .min_domains = constraint["minDomains"].count(1, 1),
                      .honours_affinity = constraint["nodeAffinityPolicy"].one_of({"", "Honor", "Ignore"}) != 2,
                      .honours_taints = constraint["nodeTaintsPolicy"].one_of({"", "Honor", "Ignore"}) == 1};
  }));
}

void read_metadata(const Field& metadata, const PodContext& context, std::size_t most, Pod& pod) {
  pod.name = context.space + '/' + context.name;
  pod.space = symbol(context.space);
  pod.created = created_in(metadata);
  pod.labels = Interned(labels_in(metadata["labels"], context.labels, most));
  pod.terminating = static_cast<bool>(metadata["deletionTimestamp"]);
  metadata["ownerReferences"].each([&](const Field& owner) {
    const std::string_view kind = owner["kind"].view();
    if (owner["controller"].flag() && is_owner(kind, owner["apiVersion"].view())) {
      pod.owner = Symbol(owner_name(kind, context.space, owner["name"].text()));
    }
  });
}

void read_status(const Field& status, Pod& pod) {
  if (pod.node.empty()) pod.nominated = status["nominatedNodeName"].text();
  pod.started = status["startTime"].seconds(INT64_MAX);
  if (!pod.terminating) return;
  status["conditions"].each([&](const Field& condition) {
    if (condition["type"].view() != "DisruptionTarget") return;
    pod.preempted = condition["status"].view() == "True" && condition["reason"].view() == "PreemptionByScheduler";
  });
}

// The pod's own, with what its namespace and its RuntimeClass select. They may not disagree.
LabelSet node_selector_in(const Field& spec, const LabelSet& of_namespace, const LabelSet& of_runtime, Pod& pod) {
  LabelSet all = labels_in(spec["nodeSelector"]);
  for (const auto& [source, more] : {std::pair("namespace", &of_namespace), std::pair("RuntimeClass", &of_runtime)}) {
    for (const Label& label : *more) {
      const Symbol* own = value_of(all, label.key);
      if (own != nullptr && *own != label.value && !pod.hold) {
        pod.hold = Symbol(fmt::format("spec.nodeSelector.{}: conflicts with the {}, which selects {}", *label.key,
                                      source, *label.value));
      }
      if (own == nullptr) all.push_back(label);
    }
  }
  return all;
}

void check_limit(const Field& field, std::size_t count, std::size_t most, std::string_view what) {
  if (count > most) field.fail(fmt::format("has more than the limit of {} {}", most, what));
}

}  // namespace

bool allows_preemption(const Field& policy) { return policy.one_of({"", "PreemptLowerPriority", "Never"}) != 2; }

Effect effect_in(const Field& effect) {
  return static_cast<Effect>(effect.one_of({"", "NoSchedule", "PreferNoSchedule", "NoExecute"}));
}

Port host_port_in(const Field& port, bool host_network) {
  int number = port["hostPort"].count(0, 0, 65535);
  if (number == 0 && host_network) number = port["containerPort"].count(0, 0, 65535);
  if (number == 0) return {};
  const auto protocol = std::max(port["protocol"].one_of({"", "TCP", "UDP", "SCTP"}), 1);
  return {number, protocol, port["hostIP"].view() == "0.0.0.0" ? Symbol() : port["hostIP"].symbol()};
}

Toleration toleration_in(const Field& toleration) {
  const bool exists = toleration["operator"].one_of({"", "Equal", "Exists", "Gt", "Lt"}) == 2;
  return {toleration["key"].symbol(), toleration["value"].symbol(), exists, effect_in(toleration["effect"])};
}

Pod pod_in(const Field& object, const PodContext& context, const Admission& admission) {
  const Field spec = object["spec"].required();
  const Field affinity = spec["affinity"];
  Pod pod;
  pod.node = spec["nodeName"].text();
  // A stored pod that has a node is a fact, which we can neither refuse nor place. It has no limits, and only what
  // matters to other pods is read.
  const bool running = context.stored && !pod.node.empty();
  const std::size_t most = running ? SIZE_MAX : kMaxEntries;
  const Admission& plugins = context.stored ? kEmpty<Admission> : admission;  // No pod is admitted twice.
  const Admission::Runtime& runtime = at_or_empty(plugins.runtimes, spec["runtimeClassName"].text());

  read_metadata(object["metadata"], context, most, pod);
  const std::string class_name = spec["priorityClassName"].text();
  const std::optional<Admission::Priority> known_class = admission.priority(class_name);
  const Admission::Priority of_class = known_class.value_or(Admission::Priority());
  pod.priority = spec["priority"].count(of_class.value, INT32_MIN);
  read_status(object["status"], pod);

  Demands demands = demands_in(spec, most);
  if (pod.node.empty()) spec["containers"].required();
  for (const auto& [name, by_type] : at_or_empty(plugins.limit_ranges, context.space)) {
    for (Demand& container : demands.containers) {
      fill(container.requests, at_or_empty(by_type, "Container").default_requests);
      fill(container.limits, at_or_empty(by_type, "Container").default_limits);
    }
  }
  if (!running) pod.hold = Symbol(hold_in(spec, demands));
  read_requests(demands, object["status"], runtime.overhead, pod);
  read_containers(spec, pod);
  // The API server merges label keys into affinity terms. kube-scheduler merges them into spread constraints.
  read_pod_affinity(affinity, context.stored ? kEmpty<LabelSet> : *pod.labels, most, pod);
  read_volumes(spec["volumes"].at_most(most), pod);
  if (running) return pod;

  pod.plugins = admission.configuration.profile_of(spec);
  const Field policy = spec["preemptionPolicy"];
  pod.preempts = (policy ? allows_preemption(policy) : of_class.preempts) && pod.plugins->preempts;
  check_limit(spec, pod.other_requests->size(), kMaxResources, "resources besides CPU and memory");
  check_limit(spec, pod.ports->size(), kMaxHostPorts, "host ports");
  check_limit(affinity, pod.terms->size(), kMaxConstraints, "terms");
  const LabelSet selector = node_selector_in(spec, plugins.node_selector(context.space), runtime.node_selector, pod);
  read_node_affinity(affinity["nodeAffinity"], selector, context.pinned_to, pod);
  read_constraints(spec["topologySpreadConstraints"], pod);
  std::vector<Toleration> tolerations = spec["tolerations"].list(toleration_in);
  tolerations.reserve(tolerations.size() + 2);
  if (!context.stored) admission.tolerate(demands, tolerations);
  tolerations.insert(tolerations.end(), runtime.tolerations.begin(), runtime.tolerations.end());
  pod.tolerations = in_order(std::move(tolerations));

  if (pod.hold) return pod;
  try {
    if (!known_class && !spec["priority"])
      spec["priorityClassName"].fail(fmt::format("the input has no PriorityClass \"{}\"", class_name));
    validate_preferences(affinity["nodeAffinity"][kPreferred]);
    if (!context.stored) validate(object, pod, demands, admission);
  } catch (const BadField& fault) {
    pod.hold = Symbol(fmt::format("{}: {}", fault.field.path_from(object), fault.what()));
  }
  return pod;
}

void hold_for_unknown(const std::optional<Field>& unknown, const Field& object, Pod& pod) {
  if (unknown && !pod.hold) pod.hold = Symbol(unknown->path_from(object) + " is not supported: unknown field");
}

PodPtr counted_pod_in(const Field& object, const std::string& name, const Admission& admission) {
  const std::string_view phase = object["status"]["phase"].view();
  if (phase == "Succeeded" || phase == "Failed") return nullptr;
  std::string uid = object.is_typed() ? "" : object["metadata"]["uid"].text();
  const std::size_t slash = name.find('/');
  const PodContext context{.space = name.substr(0, slash), .stored = !uid.empty(), .name = name.substr(slash + 1)};
  const std::optional<Field> unknown = check_shape("Pod", object);
  Pod pod = pod_in(object, context, admission);
  hold_for_unknown(unknown, object, pod);
  pod.uid = std::move(uid);
  return pod.terminating && pod.node.empty() ? nullptr : std::make_shared<const Pod>(std::move(pod));
}

Pod stand_in_for(const Field& object, const std::string& name, const std::string& why) {
  const auto succeeds = [](const auto& read) {
    try {
      read();
      return true;
    } catch (const BadField&) {
      return false;
    }
  };
  Pod pod;
  const PodContext context{.space = name.substr(0, name.find('/'))};
  pod.space = symbol(context.space);
  succeeds([&] { pod.uid = object["metadata"]["uid"].text(); });
  succeeds([&] { pod.node = object["spec"]["nodeName"].text(); });
  succeeds([&] { read_metadata(object["metadata"], context, SIZE_MAX, pod); });
  pod.name = name;
  succeeds([&] { pod.priority = object["spec"]["priority"].count(0, INT32_MIN); });
  succeeds([&] { read_containers(object["spec"], pod); });
  succeeds([&] { read_pod_affinity(object["spec"]["affinity"], {}, SIZE_MAX, pod); });
  succeeds([&] { read_volumes(object["spec"]["volumes"], pod); });
  const bool known = succeeds([&] {
    Demands demands = demands_in(object["spec"], SIZE_MAX);
    read_requests(demands, object["status"], {}, pod);
  });
  if (!known) pod.request = {INT64_MAX, INT64_MAX};
  if (pod.node.empty()) pod.other_requests = {};  // They may be more than kMaxResources.
  pod.hold = symbol(why);
  return pod;
}

}  // namespace ecache::kube
