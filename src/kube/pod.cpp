#include "kube/pod.hpp"

#include <fmt/format.h>

#include "kube/decode.hpp"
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

// A stored pod that has a node is a fact, which we can neither refuse nor place. It has no limits, and only what
// matters to other pods is read.
bool runs(const Field& object) { return is_stored(object) && !object["spec"]["nodeName"].text().empty(); }

// RULE-HOLD
std::string hold_in(const Field& spec) {
  const auto gates = spec["schedulingGates"].list([](const Field& gate) { return *gate["name"].name(); });
  if (!gates.empty())
    return fmt::format("waiting for scheduling gates: [{}] (spec.schedulingGates)", fmt::join(gates, " "));
  std::string hold;
  spec["resourceClaims"].each(
      [&](const Field&) { hold = "spec.resourceClaims is not supported: dynamic resource allocation"; });
  spec["tolerations"].at_most(kMaxEntries).each([&](const Field& toleration) {
    const std::string_view op = toleration["operator"].view();
    if (hold.empty() && (op == "Gt" || op == "Lt")) hold = "spec.tolerations[].operator is not supported: Gt and Lt";
  });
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
      container["ports"].each([&](const Field& port) {
        int number = port["hostPort"].count(0, 0, 65535);
        if (number == 0 && host_network) number = port["containerPort"].count(0, 0, 65535);
        if (number == 0) return;
        const auto protocol = std::max(port["protocol"].one_of({"", "TCP", "UDP", "SCTP"}), 1);
        ports.push_back({number, protocol, port["hostIP"].view() == "0.0.0.0" ? Symbol() : port["hostIP"].symbol()});
      });
    });
  }
  pod.images = Interned(std::move(images));
  pod.ports = Interned(std::move(ports));
}

void read_node_affinity(const Field& affinity, const LabelSet& node_selector, const std::string& pinned_to, Pod& pod) {
  std::vector<NodeTerm> terms = node_terms_in(affinity[kRequired]);
  if (!pinned_to.empty()) terms = {{{}, Selector({{symbol("metadata.name"), Operator::kIn, {symbol(pinned_to)}}})}};
  if (!node_selector.empty()) {
    if (terms.empty()) terms.emplace_back();
    for (NodeTerm& term : terms) {
      std::vector<Requirement> all = requiring(node_selector);
      all.insert(all.end(), term.labels->begin(), term.labels->end());
      term.labels = Selector(std::move(all));
    }
  }
  pod.nodes = Interned(std::move(terms));
  pod.preferences = Interned(affinity[kPreferred].at_most(kMaxEntries).list([](const Field& preferred) {
    return Preference{preferred["weight"].required().count(0, 1, 100), node_term_in(preferred["preference"])};
  }));
}

// With the pod's values of its matchLabelKeys and mismatchLabelKeys, unless the API server has merged them already.
Selector selector_in(const Field& rule, const LabelSet& labels, std::size_t most) {
  std::vector<Requirement> all = requirements_in(rule["labelSelector"], most);
  for (const Operator op : {Operator::kIn, Operator::kNotIn}) {
    for (const Symbol& key :
         rule[op == Operator::kIn ? "matchLabelKeys" : "mismatchLabelKeys"].at_most(most).symbols()) {
      const Symbol* value = value_of(labels, key);
      const auto merged = [&](const Requirement& r) { return r.key == key && r.op == op; };
      if (value != nullptr && std::ranges::none_of(all, merged)) all.push_back({key, op, {*value}});
    }
  }
  return Selector(std::move(all));
}

void read_pod_affinity(const Field& affinity, const LabelSet& labels, std::size_t most, Pod& pod) {
  std::vector<Interned<PodTerm>> terms;
  const auto add = [&](const Field& term, PodTerm::Kind kind, int weight) {
    const Field selector = term["namespaceSelector"];
    std::vector<Symbol> namespaces = term["namespaces"].symbols();
    if (namespaces.empty() && !selector) namespaces.push_back(pod.space);
    terms.emplace_back(PodTerm{kind, weight, term["topologyKey"].name(), selector_in(term, labels, most),
                               std::move(namespaces), static_cast<bool>(selector),
                               selector ? Selector(requirements_in(selector, most)) : Selector()});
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

// Every new pod is given time on a node that has just become unready or unreachable.
void add_default_tolerations(std::vector<Toleration>& tolerations) {
  static const std::array kKeys{symbol("node.kubernetes.io/not-ready"), symbol("node.kubernetes.io/unreachable")};
  for (const Symbol& key : kKeys) {
    const auto mentions = [&](const Toleration& t) {
      return (!t.key || t.key == key) && (t.effect == Effect::kAny || t.effect == Effect::kNoExecute);
    };
    if (std::ranges::none_of(tolerations, mentions)) tolerations.push_back({key, {}, true, Effect::kNoExecute});
  }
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

}  // namespace

Effect effect_in(const Field& effect) {
  return static_cast<Effect>(effect.one_of({"", "NoSchedule", "PreferNoSchedule", "NoExecute"}));
}

Toleration toleration_in(const Field& toleration) {
  const bool exists = toleration["operator"].one_of({"", "Equal", "Exists", "Gt", "Lt"}) == 2;
  return {toleration["key"].symbol(), toleration["value"].symbol(), exists, effect_in(toleration["effect"])};
}

Pod pod_in(const Field& object, const PodContext& context, const Admission& admission) {
  const Field spec = object["spec"].required(), affinity = spec["affinity"];
  Pod pod;
  const bool running = runs(object);
  const std::size_t most = running ? SIZE_MAX : kMaxEntries;
  read_metadata(object["metadata"], context, most, pod);
  pod.node = spec["nodeName"].text();
  if (!running) pod.hold = Symbol(hold_in(spec));
  if (pod.node.empty()) spec["containers"].required();

  // The API server would not create a pod that names a class that does not exist.
  const auto lacks = [&](std::string_view field, std::string_view kind) {
    if (!pod.hold)
      pod.hold = Symbol(fmt::format("spec.{}: the input has no {} \"{}\"", field, kind, spec[field].text()));
  };
  const auto priority =
      spec["priority"] ? spec["priority"].count(0, INT32_MIN) : admission.priority(spec["priorityClassName"].text());
  if (!priority) lacks("priorityClassName", "PriorityClass");
  pod.priority = priority.value_or(0);
  const Admission::Runtime* runtime = &kEmpty<Admission::Runtime>;
  if (const std::string name = spec["runtimeClassName"].text(); !name.empty() && !context.stored) {
    const auto found = admission.runtimes.find(name);
    if (found != admission.runtimes.end()) runtime = &found->second;
    if (found == admission.runtimes.end() && !spec["overhead"]) lacks("runtimeClassName", "RuntimeClass");
  }

  read_requests(spec, object["status"], context.stored ? Requests() : admission.default_requests(context.space),
                runtime->overhead, most, pod);
  read_containers(spec, pod);
  read_pod_affinity(affinity, context.stored ? kEmpty<LabelSet> : *pod.labels, most, pod);
  read_volumes(object, pod);
  if (running) return pod;

  if (pod.ports->size() > kMaxHostPorts)
    spec.fail(fmt::format("has more than the limit of {} host ports", kMaxHostPorts));
  if (pod.terms->size() > kMaxConstraints)
    affinity.fail(fmt::format("has more than the limit of {} terms", kMaxConstraints));
  for (const Label& label : runtime->node_selector) {
    const Field own = spec["nodeSelector"][*label.key];
    if (own && own.symbol() != label.value) own.fail("conflicts with the RuntimeClass, which selects " + *label.value);
  }
  read_node_affinity(affinity["nodeAffinity"], labels_in(spec["nodeSelector"], runtime->node_selector),
                     context.pinned_to, pod);
  read_constraints(spec["topologySpreadConstraints"], pod);

  std::vector<Toleration> tolerations = spec["tolerations"].list(toleration_in);
  tolerations.reserve(tolerations.size() + 2);
  tolerations.insert(tolerations.end(), runtime->tolerations.begin(), runtime->tolerations.end());
  if (!context.stored) add_default_tolerations(tolerations);
  pod.tolerations = Interned(std::move(tolerations));
  return pod;
}

PodPtr counted_pod_in(const Field& object, const std::string& name, const Admission& admission) {
  const std::string_view phase = object["status"]["phase"].view();
  if (phase == "Succeeded" || phase == "Failed") return nullptr;
  const std::optional<Field> unknown = runs(object) ? std::nullopt : check_shape("Pod", object);
  const Field metadata = object["metadata"];
  std::string uid = metadata["uid"].text();
  Pod pod =
      pod_in(object, {.space = namespace_in(metadata), .stored = !uid.empty(), .name = name_in(metadata)}, admission);
  if (unknown && !pod.hold) pod.hold = Symbol(unknown->path_from(object) + " is not supported: unknown field");
  pod.name = name;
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
  succeeds([&] { read_volumes(object, pod); });
  if (!succeeds([&] { read_requests(object["spec"], object["status"], {}, {}, SIZE_MAX, pod); })) {
    pod.request = {INT64_MAX, INT64_MAX};
  }
  if (pod.node.empty()) pod.other_requests = {};  // They may be more than kMaxResources.
  pod.hold = symbol(why);
  return pod;
}

}  // namespace ecache::kube
