#include "kube/manifests/workload.hpp"

#include <functional>
#include <set>
#include <unordered_map>

#include "kube/manifests/compare.hpp"

namespace ecache::kube {
namespace {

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

Field template_in(const Item& item) {
  const Field holder = item.kind == "ControllerRevision" ? item.object["data"] : item.object;
  return holder["spec"]["template"];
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
  std::erase_if(workload.pods, [](const Workload::Owned& owned) { return !owned.pod; });
  const int running = workload.active_pods();
  return workload.spec()["replicas"].count(running) == running &&
         std::ranges::all_of(workload.pods, std::bind_front(&Workload::is_current, &workload));
}

// Two stored copies that differ are a dump's, and one that was exported and edited. The pods tell which is which.
void tell_edit_from_dump(Workload& workload) {
  if (workload.live == nullptr || !workload.wanted->stored || describes_pods(*workload.live, workload)) return;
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
    if (item.kind == "ControllerRevision") {
      revisions_[copy.space + '/' + copy.name] = &item;
      return;
    }
    const auto [known, added] = by_name_.try_emplace(owner_name(item.kind, copy.space, copy.name), workloads_.size());
    if (added || !item.named) {
      workloads_.push_back(copy);
      kinds_.insert(item.kind);
      return;
    }
    Workload& workload = workloads_[known->second];
    const auto repeats = [&](const Item* other) {
      return other != nullptr && other->stored == item.stored &&
             other->object["spec"].json() == item.object["spec"].json();
    };
    if (repeats(workload.wanted) || repeats(workload.live)) return;
    if (workload.live != nullptr) fail_as_duplicate(item, item.stored ? *workload.live : *workload.wanted);
    if (!item.stored && !workload.wanted->stored) fail_as_duplicate(item, *workload.wanted);
    workload.live = workload.wanted;
    workload.wanted = &item;
    if (!workload.live->stored) std::swap(workload.wanted, workload.live);
  }

  void add_pod(PodPtr& pod, const Field& object) {
    const std::string controller = pod && pod->owner ? *pod->owner : controller_of(object);
    if (controller.empty()) return;
    Workload* const parent = find(controller);
    Workload* const top = top_of(parent != nullptr ? parent : behind_replica_set(controller));
    if (top == nullptr) return;
    const Item* maker = nullptr;
    if (parent != nullptr && parent != top && parent->wanted->kind == "ReplicaSet") maker = parent->wanted;
    if (top->wanted->kind == "StatefulSet" || top->wanted->kind == "DaemonSet") maker = revision_of(object, *top);
    if (pod && pod->terminating) pod = nullptr;  // It will be gone by the time that it matters.
    top->pods.push_back({pod, object, maker});
  }

  // Once every copy has been added.
  void link() {
    for (Workload& workload : workloads_) {
      within(*workload.wanted, [&] {
        if (Workload* const owner = find(controller_of(workload.wanted->object))) above_[&workload] = owner;
      });
    }
  }

  std::vector<Workload> finish() {
    std::vector<Workload> found;
    for (Workload& workload : workloads_) {
      within(*workload.wanted, [&] {
        if (above_.contains(&workload) || workload.wanted->object["metadata"]["deletionTimestamp"]) return;
        tell_edit_from_dump(workload);
        found.push_back(std::move(workload));
      });
    }
    return found;
  }

 private:
  Workload* find(const std::string& name) {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : &workloads_[found->second];
  }

  // An operator's object may control a Deployment, which controls a ReplicaSet. The limit ends a circle of owners.
  Workload* top_of(Workload* workload) const {
    for (int level = 0; level < 8 && above_.contains(workload); ++level) workload = above_.at(workload);
    return workload;
  }

  // A StatefulSet's pod is labelled with the revision's name, and a DaemonSet's with the hash that ends it.
  const Item* revision_of(const Field& pod, const Workload& owner) const {
    const std::string label = pod["metadata"]["labels"]["controller-revision-hash"].text();
    const std::string name = owner.wanted->kind == "DaemonSet" ? owner.name + '-' + label : label;
    const auto found = revisions_.find(owner.space + '/' + name);
    return found == revisions_.end() ? nullptr : found->second;
  }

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
  std::unordered_map<const Workload*, Workload*> above_;    // The one that controls each.
  std::unordered_map<std::string, const Item*> revisions_;  // By "namespace/name".
  std::set<std::string_view> kinds_;
};

}  // namespace

int Workload::active_pods() const {
  return static_cast<int>(std::ranges::count_if(pods, [](const Owned& owned) { return owned.pod != nullptr; }));
}

// The best evidence is the template that the pod was made from. The pod itself has been through admission and
// webhooks, so it can show what the new template adds or changes, but not what that takes away.
bool Workload::is_current(const Owned& owned) const {
  const Field typed = spec()["template"];
  const Item* maker = owned.maker;
  if (maker == nullptr && live != nullptr && !lags_behind(owned.object, live->object)) maker = live;
  if (maker != nullptr) {
    if (!compared.contains(maker)) compared[maker] = same_template(typed, template_in(*maker));
    return compared[maker];
  }
  // These two controllers write over a part of the template.
  std::string_view ignored;
  if (wanted->kind == "DaemonSet") ignored = "nodeSelectorTerms";
  if (wanted->kind == "StatefulSet") ignored = "claimName";
  return is_part_of(typed["metadata"], owned.object["metadata"], "labels") &&
         is_part_of(typed["metadata"], owned.object["metadata"], "annotations") &&
         is_part_of(typed, owned.object, "spec", ignored);
}

bool is_custom_workload(const Item& item) {
  // Another project's kind may have anything at these places.
  Field at = item.object;
  for (const char* key : {"spec", "template", "spec"}) {
    at = at[key];
    if (!at.is_mapping()) return false;
  }
  return at["containers"].is_list() && (contains(kWorkloadKinds, item.kind) || item.object["spec"]["replicas"]);
}

std::vector<Workload> find_workloads(const std::vector<const Item*>& items, Cluster& cluster) {
  Finder finder;
  for (const Item* item : items) within(*item, [&] { finder.add_copy(*item); });
  finder.link();
  cluster.each<PodPtr>([&](PodPtr& pod, const Cluster::Entry& entry) {
    within(*entry.from, [&] { finder.add_pod(pod, entry.from->object); });
  });
  return finder.finish();
}

}  // namespace ecache::kube
