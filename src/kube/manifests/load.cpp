#include "kube/manifests/load.hpp"

#include <fmt/format.h>

#include <span>
#include <unordered_set>

#include "kube/manifests/budgets.hpp"
#include "kube/manifests/claims.hpp"
#include "kube/manifests/controllers.hpp"
#include "kube/manifests/pod_maker.hpp"
#include "kube/manifests/skipped.hpp"
#include "kube/shape.hpp"
#include "kube/text.hpp"

namespace ecache::kube {
namespace {

// Of two copies of a class or a LimitRange, the one that is not stored is an edit, and wins.
void prepare_admission(const std::vector<const Item*>& items, Admission& admission) {
  std::map<std::string, const Item*> winners;
  const Item* configured_by = nullptr;
  for (const Item* item : items) {
    within(*item, [&] {
      if (contains(Admission::kKinds, item->kind)) {
        const Field metadata = item->object["metadata"];
        const std::string name = owner_name(item->kind, namespace_in(metadata), name_in(metadata));
        const Item*& winner = winners.emplace(name, item).first->second;
        if (item->stored && !winner->stored) return;
        Admission one;
        Admission other;
        one.note(item->kind, item->object, false);
        other.note(item->kind, winner->object, false);
        if (item->stored == winner->stored && one != other) fail_as_duplicate(*item, *winner);
        winner = item;
      }
      if (item->kind == Configuration::kKind && !admission.configuration.overrides) {
        const bool differs = configuration_in(item->object) != admission.configuration;
        if (differs && configured_by != nullptr) fail_as_duplicate(*item, *configured_by);
        configured_by = item;
      }
      admission.note(item->kind, item->object, false);
    });
  }
}

// What is read only once the cluster has its pods.
struct Deferred {
  std::vector<const Item*> workloads;  // With their revisions.
  std::vector<const Item*> budgets;
};

Deferred read_objects(const Files& files, Cluster& cluster, Skipped& skipped) {
  std::vector<const Item*> known;
  Deferred deferred;
  for (const Item& item : files.items) {
    within(item, [&] {
      if (is_known(item.kind, item.object)) {
        (item.kind == "PodDisruptionBudget" ? deferred.budgets : known).push_back(&item);
        if (contains(kWorkloadKinds, item.kind) || item.kind == "ControllerRevision")
          deferred.workloads.push_back(&item);
      } else if (is_custom_workload(item)) {
        if (!item.stored) check_shape("Pod", item.object["spec"]["template"]);
        deferred.workloads.push_back(&item);
      } else {
        skipped.add(item);
      }
    });
  }
  prepare_admission(known, cluster.admission);
  // What has a name of its own comes first, so that a made-up name never takes it.
  std::ranges::stable_partition(known, &Item::named);
  for (const Item* item : known) within(*item, [&] { cluster.read(*item); });
  return deferred;
}

// In a dump, a pod with a node but no uid and no phase is about to be created. Beside nodes that are typed too, it
// describes what runs there, unless it cannot.
bool is_self_placed(const Pod& pod, const Item& item, const std::optional<Node>& node, bool dump) {
  if (pod.node.empty() || item.stored) return false;
  const bool could_run = node && pod.request.cpu <= node->capacity.cpu && pod.request.memory <= node->capacity.memory;
  return (dump || !could_run) && !item.object["status"]["phase"];
}

// Sees to the pods that the input has as such, and says how many there are.
std::string take_pods(Cluster& cluster, std::size_t nodes, bool dump) {
  std::size_t running = 0;
  std::size_t on_absent_nodes = 0;
  std::size_t pending = 0;
  cluster.each<PodPtr>([&](PodPtr& pod, const Cluster::Entry& entry) {
    if (!pod) return;
    const Item& item = *entry.from;
    const auto& node = cluster.get<std::optional<Node>>(pod->node);
    within(item, [&] {
      if (is_self_placed(*pod, item, node, dump)) pod = ask_kubelet(pod, cluster);
      if (pod->node.empty()) add_ephemeral_claims(item.object, *pod, item, cluster);
    });
    if (pod->node.empty()) {
      ++pending;
    } else if (node) {
      ++running;
    } else {
      ++on_absent_nodes;
    }
  });
  return fmt::format("read nodes: {}, running pods: {}, pending pods: {}, pods on absent nodes: {}", nodes, running,
                     pending, on_absent_nodes);
}

void start_rollouts(std::vector<Workload> workloads, std::size_t nodes, Cluster& cluster, Input& input) {
  std::size_t pods = 0;
  for (const Workload& workload : workloads) {
    within(*workload.wanted, [&] {
      pods += most_pods(workload, nodes);
      if (pods > kMaxObjects) workload.spec().fail(fmt::format("is past the limit of {} objects", kMaxObjects));
    });
  }
  // A StatefulSet's pods have fixed names, so they take them first.
  std::ranges::stable_partition(workloads, [](const Workload& one) { return one.wanted->kind == "StatefulSet"; });
  for (const Workload& workload : workloads) {
    within(*workload.wanted, [&] {
      Rollout& rollout = input.rollouts.emplace_back(plan_rollout(workload, cluster));
      for (const Object& change : rollout.step()) cluster.put(change, *workload.wanted);
      if (rollout.finished()) input.rollouts.pop_back();
    });
  }
}

// A pod's namespace exists, and has the label with its name, even where the input leaves it out.
void add_namespaces(Cluster& cluster, const Files& files) {
  std::unordered_set<Symbol> seen;
  cluster.each<PodPtr>([&](const PodPtr& pod, const Cluster::Entry& /*entry*/) {
    if (!pod || !seen.insert(pod->space).second) return;
    // As of the last item, so that the objects stay in the order of the input and need no sorting.
    cluster.add({*pod->space, Namespace{Interned(LabelSet{{kNamespaceName, pod->space}})}}, files.items.back());
  });
}

// One line, however many objects it is true of.
std::string note_about(std::span<const std::string> names, const std::string& why) {
  constexpr std::size_t kMostNamed = 3;
  const std::span others = names.subspan(1);
  if (others.empty()) return fmt::format("{} {}", names[0], why);
  return fmt::format("{} {}; likewise {} more: {}{}", names[0], why, others.size(),
                     fmt::join(others.first(std::min(others.size(), kMostNamed)), ", "),
                     others.size() > kMostNamed ? ", ..." : "");
}

}  // namespace

Input load(const std::vector<std::string>& paths, const Configuration& configuration) {
  const Files files = read_files(paths);
  Cluster cluster(files.items.size());
  cluster.admission.configuration = configuration;
  Skipped skipped;
  const Deferred deferred = read_objects(files, cluster, skipped);

  std::size_t nodes = 0;
  bool dump = false;
  cluster.each<std::optional<Node>>([&](const std::optional<Node>& /*node*/, const Cluster::Entry& entry) {
    ++nodes;
    dump = dump || entry.from->stored;
  });

  Input input;
  input.bytes = files.bytes;
  input.notes.push_back(take_pods(cluster, nodes, dump));
  if (cluster.admission.configuration.samples)
    input.notes.emplace_back("every node is scored, whatever percentageOfNodesToScore says");
  try {
    add_budgets(deferred.budgets, cluster);
  } catch (const InputError& fault) {
    input.budget_fault = fault.what();
  }
  start_rollouts(find_workloads(deferred.workloads, cluster), nodes, cluster, input);
  bind_new_claims(cluster);
  add_namespaces(cluster, files);
  for (const auto& [why, names] : cluster.untried) input.notes.push_back(note_about(names, why));
  skipped.add_notes(files.skipped, input.notes);
  input.self_placed = std::move(cluster.self_placed);
  input.objects = std::move(cluster).objects();
  return input;
}

}  // namespace ecache::kube
