#include "kube/manifests/manifest.hpp"

#include <fmt/core.h>

#include "kube/decode.hpp"
#include "kube/pod.hpp"
#include "kube/selectors.hpp"
#include "kube/storage.hpp"

namespace ecache::kube {
namespace {

constexpr int kMaxReplicas = 1'000'000;
constexpr std::size_t kMaxDistinctBytes = std::size_t{1} << 29U;

Label label(std::string_view key, std::string_view value) { return {symbol(key), symbol(value)}; }

struct Controller {
  Field spec;
  std::string space, name;
  const Admission& admission;
  const std::function<void(Object, bool)>& emit;

  // Stands for the hash of the template, which no pod that already runs is taken to share.
  std::string revision() const { return name + "-new"; }
  int replicas() const { return spec["replicas"].count(1, 0, kMaxReplicas); }

  Pod pod(LabelSet labels) const {
    Pod made = pod_in(spec["template"].required(), {space, std::move(labels)}, admission);
    if (spec["selector"] && !matches(Selector(requirements_in(spec["selector"])), *made.labels)) {
      spec["selector"].fail("does not match spec.template.metadata.labels");
    }
    return made;
  }

  // Pods that each have labels of their own cost as much as if they were written out.
  void check_distinct(int count) const {
    if (spec.json().size() * count > kMaxDistinctBytes) spec.fail("times its pods is more than the limit of 512 MiB");
  }

  void create(Pod pod, const auto& suffix, bool fixed = false) const {
    pod.name = fmt::format("{}/{}-{}", space, name, suffix);
    pod.created = INT64_MAX;
    const auto shared = std::make_shared<const Pod>(std::move(pod));
    emit({shared->name, shared}, fixed);
  }

  void replica_set(const std::string& owner, const LabelSet& labels) const {
    if (replicas() == 0) return;
    Pod replica = pod(labels);
    replica.owner = Symbol(owner_name("ReplicaSet", space, owner));
    for (int i = 0, count = replicas(); i < count; ++i) create(replica, i);
  }

  void deployment() const {
    const LabelSet hash{label("pod-template-hash", revision())};
    std::vector<Requirement> selector = requirements_in(spec["selector"].required());
    selector.push_back(requiring(hash)[0]);
    const std::string owner = name + ":new";  // No real ReplicaSet has such a name.
    emit({owner_name("ReplicaSet", space, owner), Owner{Selector(std::move(selector))}}, true);
    replica_set(owner, hash);
  }

  void stateful_set() const {
    const std::int64_t start = spec["ordinals"]["start"].count(0);
    check_distinct(replicas());
    for (std::int64_t i = start; i < start + replicas(); ++i) {
      const std::string member = fmt::format("{}-{}", name, i);
      Pod replica = pod({label("statefulset.kubernetes.io/pod-name", member),
                         label("apps.kubernetes.io/pod-index", std::to_string(i)),
                         label("controller-revision-hash", revision())});
      replica.owner = Symbol(owner_name("StatefulSet", space, name));
      std::vector<Symbol> claims, kept = *replica.claims;
      spec["volumeClaimTemplates"].at_most(100).each([&](const Field& claim) {
        const std::string volume = name_in(claim["metadata"]);
        claims.emplace_back(fmt::format("{}/{}-{}", space, volume, member));
        emit({*claims.back(), claim_in(claim, admission)}, true);
        spec["template"]["spec"]["volumes"].each([&](const Field& own) {  // The template replaces one of its name.
          if (own["name"].text() == volume)
            std::erase(kept, Symbol(space + '/' + own["persistentVolumeClaim"]["claimName"].text()));
        });
      });
      claims.insert(claims.end(), kept.begin(), kept.end());
      replica.claims = Interned(std::move(claims));
      create(std::move(replica), i, true);
    }
  }

  void job() const {
    if (spec["suspend"].flag()) return;
    const bool indexed = spec["completionMode"].one_of({"", "NonIndexed", "Indexed"}) == 2;
    const int count = std::min(spec["parallelism"].count(1, 0, kMaxReplicas), spec["completions"].count(kMaxReplicas));
    LabelSet labels{label("job-name", name), label("batch.kubernetes.io/job-name", name),
                    label("controller-uid", revision()), label("batch.kubernetes.io/controller-uid", revision())};
    if (spec["manualSelector"].flag()) labels.clear();
    const Pod worker = pod(labels);
    if (indexed) check_distinct(count);
    labels.emplace_back();
    for (int i = 0; i < count; ++i) {
      labels.back() = label("batch.kubernetes.io/job-completion-index", std::to_string(i));
      create(indexed ? pod(labels) : worker, i);
    }
  }

  // One pod for each node that admits it, pinned there.
  void daemon_set(const std::vector<Object>& nodes) const {
    Pod daemon = pod({label("controller-revision-hash", revision())});
    std::vector<Toleration> tolerations = *daemon.tolerations;
    const auto tolerate = [&](const std::string& condition) {
      tolerations.push_back({Symbol("node.kubernetes.io/" + condition), {}, true, Effect::kNoSchedule});
    };
    for (const char* condition : {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"})
      tolerate(condition);
    if (spec["template"]["spec"]["hostNetwork"].flag()) tolerate("network-unavailable");
    daemon.tolerations = Interned(std::move(tolerations));

    for (const Object& object : nodes) {
      const Node& node = std::get<std::optional<Node>>(object.value).value();
      if (!admits(daemon.nodes, *node.labels, object.name) || barred(daemon.tolerations, node.taints) ||
          (!daemon.node.empty() && daemon.node != object.name)) {
        continue;
      }
      Pod pinned = daemon;
      pinned.nodes = NodeTerms({{{}, Selector({{symbol("metadata.name"), Operator::kIn, {symbol(object.name)}}})}});
      create(std::move(pinned), object.name);
    }
  }
};

}  // namespace

bool is_manifest(std::string_view kind, const Field& object) {
  constexpr std::array<std::string_view, 5> kWorkloads{"Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job"};
  return contains(kWorkloads, kind) && !is_stored(object);
}

void expand(std::string_view kind, const Field& object, const Admission& admission, const std::vector<Object>& nodes,
            const std::function<void(Object, bool)>& emit) {
  const Controller controller{object["spec"], namespace_in(object["metadata"]), name_in(object["metadata"]), admission,
                              emit};
  if (kind == "Deployment") controller.deployment();
  if (kind == "ReplicaSet") controller.replica_set(controller.name, {});
  if (kind == "StatefulSet") controller.stateful_set();
  if (kind == "Job") controller.job();
  if (kind == "DaemonSet") controller.daemon_set(nodes);
}

}  // namespace ecache::kube
