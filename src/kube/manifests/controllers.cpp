#include "kube/manifests/controllers.hpp"

#include <fmt/core.h>

#include "kube/manifests/pod_maker.hpp"
#include "kube/pod.hpp"

namespace ecache::kube {
namespace {

constexpr int kMaxReplicas = 1'000'000;

using Member = Rollout::Member;

Label label(std::string_view key, std::string_view value) { return {symbol(key), symbol(value)}; }

// A manifest that leaves the number to an autoscaler keeps the one that the cluster has.
int replicas_of(const Workload& workload) {
  int present = std::max(workload.active_pods(), 1);
  if (workload.live != nullptr) present = workload.live->object["spec"]["replicas"].count(present);
  return workload.spec()["replicas"].count(present, 0, kMaxReplicas);
}

// A ReplicaSet deletes the pods that are not ready first, and then goes by their deletion cost.
std::int64_t worth_of(const Field& pod) {
  const Field cost = pod["metadata"]["annotations"]["controller.kubernetes.io/pod-deletion-cost"];
  const bool ready = has_condition(pod, "Ready");
  return whole_number(cost.text()).value_or(0) + (ready ? std::int64_t{1} << 32U : 0);
}

// Where a DaemonSet's pod is, or is pinned.
std::string node_of_daemon(const Pod& pod) {
  if (!pod.node.empty() || !pod.nodes || !pod.nodes->front().fields) return pod.node;
  return *pod.nodes->front().fields->front().values.front();
}

class Controller {
 public:
  Controller(const Workload& workload, Cluster& cluster)
      : workload_(workload), item_(*workload.wanted), spec_(workload.spec()), cluster_(cluster) {
    plan_.name = fmt::format("{} {}/{}", item_.kind, workload.space, workload.name);
  }

  Rollout::Plan plan() && {
    if (item_.kind == "ReplicaSet" || item_.kind == "ReplicationController") {
      replica_set();
      return std::move(plan_);
    }
    for (const Workload::Owned& owned : workload_.pods) {
      if (!owned.pod) continue;
      const bool current = workload_.is_current(owned);
      std::vector<Member>& members = current ? plan_.current : plan_.outdated;
      members.push_back({owned.pod, worth_of(owned.object)});
      if (!current) old_ = &owned;
    }
    if (item_.kind == "StatefulSet") {
      stateful_set();
    } else if (item_.kind == "DaemonSet") {
      daemon_set();
    } else if (item_.kind == "Job") {
      job();
    } else {
      deployment();
    }
    return std::move(plan_);
  }

 private:
  // The label that tells the pods of one template from those of another.
  Label revision(std::string_view key) const {
    const Symbol* running = plan_.current.empty() ? nullptr : value_of(*plan_.current[0].pod->labels, symbol(key));
    return label(key, running != nullptr ? **running : workload_.name + "-new");
  }

  PodMaker maker(LabelSet labels, Symbol owner = {}) const {
    return {workload_, spec_["template"], std::move(labels), std::move(owner), cluster_};
  }

  std::int64_t missing() const { return plan_.replicas - std::ssize(plan_.current); }

  void note_untried(std::string_view why) {
    cluster_.untried[fmt::format("{}, so its new template is not tried on the pods that it has", why)].push_back(
        plan_.name);
  }

  void keep_outdated(std::string_view why) {
    if (!plan_.outdated.empty()) note_untried(why);
    move_all(plan_.outdated, plan_.current);
  }

  static void move_all(std::vector<Member>& from, std::vector<Member>& to) {
    to.insert(to.end(), from.begin(), from.end());
    from.clear();
  }

  // It only adds or deletes pods. Most sets in a dump do neither, so their pods are looked at only if some must go.
  void replica_set() {
    const int replicas = replicas_of(workload_);
    const int present = workload_.active_pods();
    if (present > 0 && !workload_.is_current(workload_.pods.front())) note_untried("replaces no pod");
    if (replicas >= present) {
      plan_.replicas = replicas - present;
      plan_.unborn = maker({}, Symbol(owner_name(item_.kind, workload_.space, workload_.name))).replicas(missing());
      return;
    }
    // Pods that are typed beside their set, or that it has never counted, are asked for in their own right.
    const bool counted = workload_.live != nullptr || !item_.stored || item_.object["status"]["replicas"].count(0) > 0;
    const auto typed = [](const Workload::Owned& owned) { return owned.pod && owned.pod->uid.empty(); };
    if (!counted || std::ranges::any_of(workload_.pods, typed)) return;
    plan_.replicas = replicas;
    for (const Workload::Owned& owned : workload_.pods) {
      if (owned.pod) plan_.current.push_back({owned.pod, worth_of(owned.object)});
    }
  }

  // Other projects' kinds roll out as a Deployment does, and have their own names for its settings.
  void deployment() {
    plan_.replicas = replicas_of(workload_);
    const Field strategy = spec_["strategy"];
    Field rolling = strategy["rollingUpdate"];
    if (!rolling) rolling = strategy["canary"];
    if (!rolling) rolling = strategy["rollingParams"];
    const bool blue_green = static_cast<bool>(strategy["blueGreen"]);
    plan_.max_surge = share_of(plan_.replicas, rolling["maxSurge"], blue_green ? "100%" : "25%", true);
    plan_.max_unavailable = share_of(plan_.replicas, rolling["maxUnavailable"], blue_green ? "0" : "25%", false);
    if (plan_.max_surge == 0 && plan_.max_unavailable == 0) plan_.max_unavailable = 1;

    if (spec_["paused"].flag()) keep_outdated("is paused");
    if (strategy["type"].view() == "Recreate") move_all(plan_.outdated, plan_.surplus);
    if (plan_.current.empty() && !plan_.outdated.empty()) scale_up_old_template();

    const Label hash = revision("pod-template-hash");
    const std::string owner = owner_name("ReplicaSet", workload_.space, workload_.name + ":new");  // No real name.
    PodMaker replica = maker({hash}, Symbol(owner));
    plan_.unborn = replica.replicas(missing());
    if (!plan_.unborn.empty()) cluster_.put({owner, Owner{replica.selector()}}, item_);
  }

  // A larger number of replicas takes effect before a new template does.
  void scale_up_old_template() {
    if (old_->maker == nullptr) return;
    const Field old_spec = old_->maker->object["spec"];
    PodMaker replica{workload_, old_spec["template"], {}, old_->pod->owner, cluster_};
    for (const PodPtr& pod : replica.replicas(plan_.replicas - std::ssize(plan_.outdated))) {
      cluster_.put({pod->name, pod}, item_);
      plan_.outdated.push_back({pod});
    }
  }

  void job() {
    // The template of a Job cannot be edited, so another under the same name is a new Job.
    const bool is_new =
        std::ranges::any_of(workload_.pods, [&](const auto& pod) { return !workload_.is_current(pod); }) ||
        (workload_.live != nullptr && !workload_.is_current({nullptr, item_.object, workload_.live}));
    move_all(plan_.outdated, plan_.surplus);
    const Field& live = workload_.live != nullptr ? workload_.live->object : item_.object;
    const auto has_succeeded = [](const auto& pod) { return pod.object["status"]["phase"].view() == "Succeeded"; };
    const int succeeded =
        is_new ? 0 : live["status"]["succeeded"].count(std::ranges::count_if(workload_.pods, has_succeeded));
    const bool ended = !is_new && (has_condition(live, "Complete") || has_condition(live, "Failed"));

    // Without a number of completions, the first success ends the making of pods.
    const int left =
        spec_["completions"].count(succeeded > 0 ? succeeded + plan_.current.size() : INT32_MAX) - succeeded;
    plan_.replicas = std::clamp(left, 0, spec_["parallelism"].count(1, 0, kMaxReplicas));
    if (ended || spec_["suspend"].flag()) plan_.replicas = 0;

    const std::string uid = *revision("controller-uid").value;
    LabelSet labels{label("job-name", workload_.name), label("batch.kubernetes.io/job-name", workload_.name),
                    label("controller-uid", uid), label("batch.kubernetes.io/controller-uid", uid)};
    if (spec_["manualSelector"].flag() || item_.stored) labels.clear();
    const bool indexed = spec_["completionMode"].one_of({"", "NonIndexed", "Indexed"}) == 2;
    plan_.unborn = maker(labels).replicas(missing(), indexed ? "batch.kubernetes.io/job-completion-index" : "");
  }

  // A StatefulSet has a pod for each ordinal, and a DaemonSet for each node. This takes them out of the plan, by that.
  struct Holder {
    Member member;
    bool outdated;
  };
  std::map<std::string, Holder> take_holders(const auto& place_of) {
    if (spec_["updateStrategy"]["type"].view() == "OnDelete") keep_outdated("updates only on delete");
    std::map<std::string, Holder> holders;
    for (std::vector<Member>* members : {&plan_.current, &plan_.outdated}) {
      for (const Member& member : *members) {
        const bool first =
            holders.try_emplace(place_of(*member.pod), Holder{member, members == &plan_.outdated}).second;
        if (!first) plan_.surplus.push_back(member);
      }
      members->clear();
    }
    return holders;
  }

  void stateful_set() {
    const int replicas = replicas_of(workload_);
    const Field rolling = spec_["updateStrategy"]["rollingUpdate"];
    const std::int64_t start = spec_["ordinals"]["start"].count(0);
    const int partition = rolling["partition"].count(0);
    plan_.ordered = spec_["podManagementPolicy"].one_of({"", "OrderedReady", "Parallel"}) != 2;
    plan_.max_unavailable = std::max<std::int64_t>(share_of(replicas, rolling["maxUnavailable"], "1", false), 1);
    if (partition >= replicas) keep_outdated("has its partition above every pod");
    PodMaker member =
        maker({revision("controller-revision-hash")}, Symbol(owner_name(item_.kind, workload_.space, workload_.name)));
    member.check_size(replicas);

    std::map<std::string, Holder> holders = take_holders([](const Pod& pod) { return pod.name; });
    for (std::int64_t ordinal = start; ordinal < start + replicas; ++ordinal) {
      const std::string name = fmt::format("{}/{}-{}", workload_.space, workload_.name, ordinal);
      const auto holder = holders.extract(name);
      if (!holder) {
        // A pod that has the name and no owner is adopted as it is.
        if (!cluster_.get<PodPtr>(name)) plan_.unborn.push_back(member.stateful(ordinal));
      } else if (holder.mapped().outdated && ordinal - start >= partition) {
        plan_.outdated.push_back({holder.mapped().member.pod, -ordinal, member.stateful(ordinal)});
      } else {
        plan_.current.push_back(holder.mapped().member);
      }
    }
    finish_places(holders);
  }

  void daemon_set() {
    PodMaker daemon = maker({revision("controller-revision-hash")});
    // The controller chooses the nodes from the template alone, before admission adds to it.
    const Pod bare = daemon.daemon_before_admission();
    std::vector<Toleration> lenient = *bare.tolerations;
    lenient.push_back({{}, {}, true, Effect::kNoSchedule});
    const Tolerations once_running = in_order(lenient);

    std::map<std::string, Holder> holders = take_holders(node_of_daemon);
    std::map<std::string, Node> nodes;
    cluster_.each<std::optional<Node>>([&](const std::optional<Node>& node, const Cluster::Entry& entry) {
      nodes.emplace(entry.object.name, node.value());
    });
    for (const auto& [name, node] : nodes) {
      const bool selected =
          WantedNodes::by(bare).include(*node.labels, name) && (bare.node.empty() || bare.node == name);
      if (!selected || barred(once_running, node.taints)) continue;
      const bool may_start = !barred(bare.tolerations, node.taints);
      const auto holder = holders.extract(name);
      if (!holder) {
        if (may_start) plan_.unborn.push_back(daemon.daemon(name));
      } else if (!holder.mapped().outdated) {
        plan_.current.push_back(holder.mapped().member);
      } else if (may_start) {
        plan_.outdated.push_back({holder.mapped().member.pod, 0, daemon.daemon(name)});
      } else {
        plan_.surplus.push_back(holder.mapped().member);
      }
    }
    finish_places(holders);

    const Field rolling = spec_["updateStrategy"]["rollingUpdate"];
    plan_.max_surge = share_of(plan_.replicas, rolling["maxSurge"], "0", true);
    if (plan_.max_surge == 0) {
      plan_.max_unavailable = std::max<std::int64_t>(share_of(plan_.replicas, rolling["maxUnavailable"], "1", true), 1);
      return;
    }
    // With a surge the new pod comes first. The old one that then shares its node is the first to go.
    for (Member& old : plan_.outdated) {
      plan_.unborn.push_back(old.successor);
      old.successor = nullptr;
    }
    // A dump may show a surge under way. There too an old pod stays while the new one for its node is pending.
    std::set<std::string> awaited;
    for (const Member& member : plan_.current) {
      if (member.node.empty()) awaited.insert(node_of_daemon(*member.pod));
    }
    const auto stays = [&](const Member& member) { return awaited.contains(member.node); };
    std::ranges::copy_if(plan_.surplus, std::back_inserter(plan_.outdated), stays);
    std::erase_if(plan_.surplus, stays);
  }

  void finish_places(const std::map<std::string, Holder>& placeless) {
    for (const auto& [place, holder] : placeless) plan_.surplus.push_back(holder.member);
    plan_.replicas = std::ssize(plan_.current) + std::ssize(plan_.outdated) + std::ssize(plan_.unborn);
  }

  const Workload& workload_;
  const Item& item_;
  Field spec_;
  Cluster& cluster_;
  Rollout::Plan plan_;
  const Workload::Owned* old_ = nullptr;  // One of the outdated pods.
};

}  // namespace

bool has_condition(const Field& object, std::string_view type, std::string_view status) {
  bool found = false;
  object["status"]["conditions"].each([&](const Field& condition) {
    found = found || (condition["type"].view() == type && condition["status"].text() == status);
  });
  return found;
}

std::int64_t share_of(std::int64_t pods, const Field& field, std::string_view fallback, bool round_up) {
  const std::string text = field ? field.text() : std::string(fallback);
  const bool percent = text.ends_with('%');
  const auto number = whole_number(text.substr(0, text.size() - (percent ? 1 : 0)));
  if (!number || *number < 0 || *number > INT32_MAX) field.fail("must be a number of pods, or a percentage like 25%");
  return percent ? (*number * pods + (round_up ? 99 : 0)) / 100 : *number;
}

std::size_t most_pods(const Workload& workload, std::size_t nodes) {
  if (workload.wanted->kind == "DaemonSet") return nodes;
  if (workload.wanted->kind == "Job") return workload.spec()["parallelism"].count(1, 0, kMaxReplicas);
  return replicas_of(workload);
}

Rollout::Plan plan_rollout(const Workload& workload, Cluster& cluster) { return Controller(workload, cluster).plan(); }

}  // namespace ecache::kube
