#include "kube/manifests/workload.hpp"

#include <functional>
#include <set>
#include <unordered_map>

#include "kube/manifests/compare.hpp"

namespace ecache::kube {
namespace {

constexpr auto kWorkloadKinds = std::to_array<std::string_view>(
    {"Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job"});

// The controller of an object, as "Kind/namespace/name". Empty if it has none.
std::string controller_of(const Field& object) {
  const Field metadata = object["metadata"];
  std::string controller;
  metadata["ownerReferences"].each([&](const Field& owner) {
    if (!owner["controller"].flag()) return;
    controller = owner_name(owner["kind"].view(), namespace_in(metadata), owner["name"].text());
  });
  return controller;
}

// Whether a StatefulSet or DaemonSet has yet to bring this pod up to its own template.
bool lags_behind(const Field& pod, const Field& owner) {
  const auto differ = [](const Field& one, const Field& other) { return one && other && one.text() != other.text(); };
  const Field labels = pod["metadata"]["labels"];
  const Field generation = owner["metadata"]["annotations"]["deprecated.daemonset.template.generation"];
  return differ(labels["controller-revision-hash"], owner["status"]["updateRevision"]) ||
         differ(labels["pod-template-generation"], generation);
}

// Whether this copy of a workload describes the pods that run.
bool describes_pods(const Item& copy, Workload workload) {
  workload.wanted = &copy;
  workload.live = nullptr;
  std::erase_if(workload.pods, [](const Workload::Owned& owned) { return !owned.pod || owned.pod->terminating; });
  const auto running = static_cast<int>(workload.pods.size());
  return workload.spec()["replicas"].count(running) == running &&
         std::ranges::all_of(workload.pods, std::bind_front(&Workload::is_current, &workload));
}

// Two stored copies that differ are a dump's, and one that was exported and edited. The pods tell which is which.
void tell_edit_from_dump(Workload& workload) {
  if (workload.live == nullptr || !workload.wanted->stored() || describes_pods(*workload.live, workload)) return;
  if (!describes_pods(*workload.wanted, workload)) {
    const std::string other = workload.live->source->name;
    workload.wanted->object.fail("is also in " + other + ", and the two differ; take the uid out of the one to apply");
  }
  std::swap(workload.wanted, workload.live);
}

class Finder {
 public:
  void add_copy(const Item& item) {
    const Field metadata = item.object["metadata"];
    const Workload copy{namespace_in(metadata), name_in(metadata), &item};
    const auto [known, added] = by_name_.try_emplace(owner_name(item.kind, copy.space, copy.name), workloads_.size());
    if (added || !item.named) {
      workloads_.push_back(copy);
      kinds_.insert(item.kind);
      return;
    }
    Workload& workload = workloads_[known->second];
    const auto repeats = [&](const Item* other) {
      return other != nullptr && other->stored() == item.stored() &&
             other->object["spec"].json() == item.object["spec"].json();
    };
    if (repeats(workload.wanted) || repeats(workload.live)) return;
    if (workload.live != nullptr) fail_as_duplicate(item, item.stored() ? *workload.live : *workload.wanted);
    if (!item.stored() && !workload.wanted->stored()) fail_as_duplicate(item, *workload.wanted);
    workload.live = workload.wanted;
    workload.wanted = &item;
    if (!workload.live->stored()) std::swap(workload.wanted, workload.live);
  }

  void add_pod(const PodPtr& pod, const Field& object) {
    const std::string controller = controller_of(object);
    if (controller.empty()) return;
    Workload* const parent = find(controller);
    Workload* const top = parent != nullptr ? above(*parent) : behind_replica_set(controller);
    if (top != nullptr) {
      const bool through_set = parent != nullptr && parent->wanted->kind == "ReplicaSet";
      top->pods.push_back({pod, object, through_set ? parent->wanted : nullptr});
    } else if (parent != nullptr) {
      parent->pods.push_back({pod, object, nullptr});
    }
  }

  std::vector<Workload> finish() {
    std::vector<Workload> found;
    for (Workload& workload : workloads_) {
      within(*workload.wanted, [&] {
        if (above(workload) != nullptr) return;
        tell_edit_from_dump(workload);
        found.push_back(workload);
      });
    }
    return found;
  }

 private:
  Workload* find(const std::string& name) {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : &workloads_[found->second];
  }

  Workload* above(const Workload& workload) { return find(controller_of(workload.wanted->object)); }

  // A dump may leave the ReplicaSets out. Each has its owner's name, and then a hash.
  Workload* behind_replica_set(std::string_view controller) {
    constexpr std::string_view kKind = "ReplicaSet";
    if (!controller.starts_with("ReplicaSet/")) return nullptr;
    const std::string_view rest = controller.substr(kKind.size(), controller.rfind('-') - kKind.size());
    for (const std::string_view kind : kinds_) {
      if (kind != "Deployment" && contains(kWorkloadKinds, kind)) continue;
      if (Workload* const owner = find(std::string(kind).append(rest))) return owner;
    }
    return nullptr;
  }

  std::vector<Workload> workloads_;
  std::unordered_map<std::string, std::size_t> by_name_;
  std::set<std::string_view> kinds_;
};

}  // namespace

// The best evidence is the template that the pod was made from. The pod itself has been through admission and
// webhooks, so it can show what the new template adds or changes, but not what that takes away.
bool Workload::is_current(const Owned& owned) const {
  const Field typed = spec()["template"];
  const Item* maker = owned.maker;
  if (maker == nullptr && live != nullptr && !lags_behind(owned.object, live->object)) maker = live;
  if (maker != nullptr) {
    if (!compared.contains(maker)) compared[maker] = same_template(typed, maker->object["spec"]["template"]);
    return compared[maker];
  }
  // These two controllers write over a part of the template.
  std::string_view ignored;
  if (wanted->kind == "DaemonSet") ignored = "nodeSelectorTerms";
  if (wanted->kind == "StatefulSet") ignored = "claimName";
  return is_part_of(typed["metadata"]["labels"], owned.object["metadata"]["labels"]) &&
         is_part_of(typed["metadata"]["annotations"], owned.object["metadata"]["annotations"]) &&
         is_part_of(typed["spec"], owned.object["spec"], ignored);
}

bool is_workload(const Item& item) {
  const bool familiar = contains(kWorkloadKinds, item.kind);
  if (is_known(item.kind, item.object)) return familiar;
  // Another project's kind may have anything at these places.
  Field at = item.object;
  for (const char* key : {"spec", "template", "spec"}) {
    at = at[key];
    if (!at.is_mapping()) return false;
  }
  return at["containers"].is_list() && (familiar || item.object["spec"]["replicas"]);
}

std::vector<Workload> find_workloads(const std::vector<Item>& items, Cluster& cluster) {
  Finder finder;
  for (const Item& item : items) {
    within(item, [&] {
      if (item.kind != "Pod" && is_workload(item)) finder.add_copy(item);
    });
  }
  cluster.each<PodPtr>([&](const PodPtr& pod, const Cluster::Entry& entry) {
    within(*entry.from, [&] { finder.add_pod(pod, entry.from->object); });
  });
  return finder.finish();
}

}  // namespace ecache::kube
