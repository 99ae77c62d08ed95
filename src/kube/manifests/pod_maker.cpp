#include "kube/manifests/pod_maker.hpp"

#include <fmt/core.h>

#include "kube/manifests/claims.hpp"
#include "kube/selectors.hpp"
#include "kube/shape.hpp"
#include "kube/storage.hpp"

namespace ecache::kube {
namespace {

constexpr std::size_t kMaxDistinctBytes = std::size_t{1} << 29U;

std::string bare(const std::string& name) { return name.substr(name.find('/') + 1); }

// What every DaemonSet's pod tolerates.
void add_daemon_tolerations(const Field& from, Pod& pod) {
  std::vector<Toleration> tolerations = *pod.tolerations;
  const auto tolerate = [&](const std::string& condition, Effect effect) {
    tolerations.push_back({Symbol("node.kubernetes.io/" + condition), {}, true, effect});
  };
  for (const char* condition : {"not-ready", "unreachable"}) tolerate(condition, Effect::kNoExecute);
  for (const char* condition : {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"}) {
    tolerate(condition, Effect::kNoSchedule);
  }
  if (from["spec"]["hostNetwork"].flag()) tolerate("network-unavailable", Effect::kNoSchedule);
  pod.tolerations = in_order(std::move(tolerations));
}

}  // namespace

Pod PodMaker::read(const std::string& name, const LabelSet& own_labels, const std::string& pinned_to) const {
  PodContext context{.space = workload.space, .labels = labels, .pinned_to = pinned_to, .name = bare(name)};
  context.labels.insert(context.labels.end(), own_labels.begin(), own_labels.end());
  Pod pod = pod_in(from.required(), context, cluster.admission);
  const Item& item = *workload.wanted;
  if (item.stored) hold_for_unknown(check_shape(item.kind, item.object), item.object, pod);
  pod.owner = owner;
  pod.created = INT64_MAX;
  const Field wanted = workload.spec()["selector"];
  const bool by_labels = item.kind == "ReplicationController" || !is_known(item.kind, item.object);
  if (wanted && !by_labels && !matches(Selector(requirements_in(wanted)), *pod.labels)) {
    wanted.fail("does not match spec.template.metadata.labels");
  }
  add_ephemeral_claims(from, pod, item, cluster);
  return pod;
}

PodPtr PodMaker::finish(Pod pod) const {
  const PodPtr made = std::make_shared<const Pod>(std::move(pod));
  return made->node.empty() ? made : ask_kubelet(made, cluster);
}

std::deque<PodPtr> PodMaker::replicas(std::int64_t count, std::string_view index_label) const {
  std::deque<PodPtr> pods;
  Pod pod;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::string name =
        cluster.take_pod_name(fmt::format("{}/{}-{}", workload.space, workload.name, i), *workload.wanted);
    // Most replicas differ only in their names, so the template is read once.
    const bool distinct = !index_label.empty() || pod.ephemeral;
    if (distinct && i == 1) check_size(count);
    if (!index_label.empty()) {
      pod = read(name, {{symbol(index_label), Symbol(std::to_string(i))}});
    } else if (distinct || i == 0) {
      pod = read(name);
    }
    pod.name = name;
    pods.push_back(finish(pod));
  }
  return pods;
}

PodPtr PodMaker::stateful(std::int64_t ordinal) const {
  const std::string name = fmt::format("{}-{}", workload.name, ordinal);
  Pod pod = read(name, {{symbol("statefulset.kubernetes.io/pod-name"), Symbol(name)},
                        {symbol("apps.kubernetes.io/pod-index"), Symbol(std::to_string(ordinal))}});
  cluster.add({pod.name, PodPtr()}, *workload.wanted);  // So that no made-up name takes it.
  std::vector<Symbol> claims;
  std::vector<Symbol> kept = *pod.claims;
  workload.spec()["volumeClaimTemplates"].at_most(100).each([&](const Field& claim) {
    const std::string volume = name_in(claim["metadata"]);
    claims.emplace_back(fmt::format("{}/{}-{}", workload.space, volume, name));
    cluster.add({*claims.back(), claim_in(claim, cluster.admission)}, *workload.wanted);
    // The claim template takes the place of a volume that has its name.
    from["spec"]["volumes"].each([&](const Field& own) {
      if (own["name"].text() != volume) return;
      std::erase(kept, Symbol(workload.space + '/' + own["persistentVolumeClaim"]["claimName"].text()));
    });
  });
  claims.insert(claims.end(), kept.begin(), kept.end());
  pod.claims = Interned(std::move(claims));
  return finish(std::move(pod));
}

PodPtr PodMaker::daemon(const std::string& node) const {
  const std::string wanted = fmt::format("{}/{}-{}", workload.space, workload.name, node);
  Pod pod = read(cluster.take_pod_name(wanted, *workload.wanted), {}, node);
  add_daemon_tolerations(from, pod);
  return finish(std::move(pod));
}

Pod PodMaker::daemon_before_admission() const {
  Pod pod = pod_in(from.required(), {.space = workload.space, .stored = true}, cluster.admission);
  add_daemon_tolerations(from, pod);
  return pod;
}

Selector PodMaker::selector() const { return Selector(requiring(labels_in(from["metadata"]["labels"], labels))); }

void PodMaker::check_size(std::int64_t count) const {
  const Field spec = workload.spec();
  if (spec.json().size() * count > kMaxDistinctBytes) spec.fail("times its pods is more than the limit of 512 MiB");
}

PodPtr ask_kubelet(const PodPtr& pod, Cluster& cluster) {
  cluster.self_placed[pod->name] = pod;
  // A kubelet looks at resources, ports, node affinity and NoExecute taints, and at no other pod's labels or terms.
  Pod asking = *pod;
  asking.node.clear();
  asking.labels = {};
  asking.terms = {};
  asking.constraints = {};
  asking.claims = {};
  asking.ephemeral = {};
  // It is there before any scheduler has acted, and no scheduler makes room for it or chooses its rules.
  asking.priority = INT32_MAX;
  asking.preempts = false;
  asking.plugins = {};

  std::vector<NodeTerm> terms = pod->nodes ? *pod->nodes : std::vector<NodeTerm>(1);
  for (NodeTerm& term : terms) {
    std::vector<Requirement> fields = *term.fields;
    fields.push_back({symbol("metadata.name"), Operator::kIn, {symbol(pod->node)}});
    term.fields = Selector(std::move(fields));
  }
  asking.nodes = Interned(std::move(terms));

  std::vector<Toleration> tolerations = *pod->tolerations;
  tolerations.push_back({{}, {}, true, Effect::kNoSchedule});
  asking.tolerations = in_order(std::move(tolerations));
  return std::make_shared<const Pod>(std::move(asking));
}

}  // namespace ecache::kube
