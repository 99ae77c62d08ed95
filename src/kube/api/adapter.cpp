// The loop writes what the watches say into the engine, while workers read it and hand their results back.
// But for the engine, everything here belongs to the loop.
#include "kube/api/adapter.hpp"

#include <fmt/core.h>

#include <set>

#include "kube/api/binder.hpp"
#include "kube/api/lease.hpp"
#include "kube/api/log.hpp"
#include "kube/api/preemptor.hpp"
#include "kube/api/reflector.hpp"
#include "kube/api/reporter.hpp"
#include "kube/api/workers.hpp"
#include "kube/decode.hpp"
#include "kube/pod.hpp"

namespace ecache::kube::api {
namespace {

constexpr std::array kResources{
    Resource{"Node", "/api/v1/nodes"},
    Resource{"Pod", "/api/v1/pods"},
    Resource{"Namespace", "/api/v1/namespaces"},
    Resource{"Service", "/api/v1/services"},
    Resource{"ReplicationController", "/api/v1/replicationcontrollers"},
    Resource{"PersistentVolume", "/api/v1/persistentvolumes"},
    Resource{"PersistentVolumeClaim", "/api/v1/persistentvolumeclaims"},
    Resource{"ReplicaSet", "/apis/apps/v1/replicasets"},
    Resource{"StatefulSet", "/apis/apps/v1/statefulsets"},
    Resource{"StorageClass", "/apis/storage.k8s.io/v1/storageclasses"},
    Resource{"CSIDriver", "/apis/storage.k8s.io/v1/csidrivers"},
    Resource{"CSINode", "/apis/storage.k8s.io/v1/csinodes"},
    Resource{"VolumeAttachment", "/apis/storage.k8s.io/v1/volumeattachments"},
    Resource{"CSIStorageCapacity", "/apis/storage.k8s.io/v1/csistoragecapacities"},
};
constexpr Resource kBudgets{"PodDisruptionBudget", "/apis/policy/v1/poddisruptionbudgets"};

constexpr std::size_t kBindingPlaces = 16;
constexpr std::size_t kPreemptionPlaces = 8;
constexpr std::size_t kMaxAvoided = 256;  // Every attempt compares each of them with each node.
constexpr auto kPlacementLife = 5s;       // An older placement gets a second look before it is bound.
constexpr auto kBeat = 200ms;
constexpr auto kReviewGapPerPod = 250us;

// One of our pods that the server shows without a node.
struct Unbound {
  PodPtr pod;
  std::string promised;         // The node that it preempts on, until the back-off that follows is over.
  std::string kept_on;          // The node where we, and not a worker's commit, have it counted.
  std::vector<Symbol> avoided;  // The nodes that have turned it down.
  Tick withdrawn = 0;           // A commit from before this write is void.
  bool backs_off = false;
  Backoff backoff;
  std::shared_ptr<Binder> binder;  // Once it is placed.
  std::shared_ptr<Preemptor> preemptor;
  ReportPtr report = std::make_shared<Report>();

  bool wants_node() const { return !binder && !preemptor && !backs_off; }

  // The server may not show yet what we have decided.
  std::string nominated() const {
    if (!promised.empty()) return promised;
    return report->outbid ? "" : pod->nominated;
  }
};

class Adapter {
 public:
  Adapter(const Endpoint& endpoint, const Settings& settings)
      : client_(endpoint),
        scheduler_(settings.scheduler),
        admission_(settings.admission),
        engine_({.preempt = settings.preempt ? Preempt::kNominate : Preempt::kNever}),
        workers_(engine_, settings.workers, [this] { client_.wake(); }) {
    if (settings.leader_elect) lease_.emplace(client_, settings.lease_namespace, scheduler_);
    const auto on_change = std::bind_front(&Adapter::changed, this);
    for (const Resource& resource : kResources) reflectors_.emplace_back(client_, resource, on_change);
    if (settings.preempt) reflectors_.emplace_back(client_, kBudgets, on_change);
  }

  void run(int stop) {
    while (client_.turn(stop)) act();
    workers_.pause();
    if (lease_) lease_->release();
  }

 private:
  // Every placement and every write starts here, so none does on a stale view or without the Lease.
  void act() {
    for (const Engine::Result& result : workers_.take_results()) decided(result);
    const bool current = std::ranges::all_of(reflectors_, &Reflector::current);
    if (current && !was_current_) log("every list is complete; scheduling for " + scheduler_);
    was_current_ = current;
    if (!current || (lease_ && !lease_->held())) {
      last_idle_ = Clock::now();
      return workers_.pause();
    }
    if (Clock::now() >= next_beat_) beat();
    bindings_.dispatch();
    preemptions_.dispatch();
    reporter_.dispatch();
    // Workers wait while bindings are backed up, so that their decisions do not grow old in a queue.
    if (bindings_.backlog(false) >= kBindingPlaces) return workers_.pause();
    workers_.resume();
  }

  void changed(std::string_view kind, const Object& gone, const Field* json) {
    if (kind == "Pod") return pod_changed(gone, json);
    const Object object = json != nullptr ? read(kind, gone, *json) : gone;
    inventory_.note(object, json != nullptr ? (*json)["metadata"]["resourceVersion"].text() : "");
    engine_.apply(object);
  }

  // A pod or node that cannot be read gets a stand-in that errs on the safe side. Any other object stays as it was.
  Object read(std::string_view kind, const Object& gone, const Field& json) {
    try {
      return decode(kind, json, admission_).value();
    } catch (const BadField& fault) {
      if (kind != "Pod" && kind != "Node") throw;
      const std::string why = "cannot read " + describe(fault, kind, json);
      log(why);
      if (kind == "Pod") return {gone.name, std::make_shared<const Pod>(stand_in_for(json, gone.name, why))};
      Node full;
      full.labels = inventory_.nodes[gone.name];
      return {gone.name, std::optional(full)};
    }
  }

  void pod_changed(const Object& gone, const Field* json) {
    if (json == nullptr) return not_ours_to_place(gone);
    const Field spec = (*json)["spec"];
    const std::string scheduler = spec["schedulerName"].text();
    const bool ours = (scheduler.empty() ? "default-scheduler" : scheduler) == scheduler_;
    const std::string nominated = (*json)["status"]["nominatedNodeName"].text();
    if (!ours && nominated.empty() && spec["nodeName"].view().empty()) return not_ours_to_place(gone);

    const Object object = read("Pod", gone, *json);
    if (!object.pending()) return not_ours_to_place(object);
    Pod pod = *object.pod();
    pod.nominated = nominated;  // A stand-in has none.
    if (ours) return ours_to_place(std::make_shared<const Pod>(std::move(pod)), *json);
    // Its scheduler has evicted pods to make room for it. Were we to take that room, it would evict more.
    pod.hold = symbol("it is another scheduler's");
    not_ours_to_place({object.name, std::make_shared<const Pod>(std::move(pod))});
  }

  void not_ours_to_place(const Object& object) {
    const Pod* pod = object.pod();
    if (const Unbound* was = pod != nullptr ? find(*pod) : nullptr) {
      log(fmt::format("{} is bound to {}", pod->name, pod->node));
      if (was->binder && was->binder->node() == pod->node)
        reporter_.announce(*pod, "Scheduled", fmt::format("Successfully assigned {} to {}", pod->name, pod->node));
    }
    inventory_.bound_pods.erase(object.name);
    if (pod != nullptr && !object.pending()) inventory_.bound_pods[object.name] = std::get<PodPtr>(object.value);
    unbound_.erase(object.name);
    engine_.apply(object);
  }

  void ours_to_place(const PodPtr& pod, const Field& json) {
    inventory_.bound_pods.erase(pod->name);
    if (find(*pod) == nullptr) unbound_.erase(pod->name);  // Whatever had its name.
    Unbound& unbound = unbound_[pod->name];
    unbound.pod = pod;
    unbound.report->name = pod->name;
    unbound.report->uid = pod->uid;
    unbound.report->note(json);
    put(unbound);
  }

  Unbound* find(const Pod& pod) {
    const auto found = unbound_.find(pod.name);
    return found != unbound_.end() && found->second.pod->uid == pod.uid ? &found->second : nullptr;
  }

  // Gives the engine the pod, with what we know besides what the server says.
  void put(Unbound& unbound) {
    Pod pod = *unbound.pod;
    pod.node = unbound.kept_on;
    pod.nominated = unbound.nominated();
    pod.avoided = Interned(unbound.avoided);
    // A node that it keeps off may have room. And a pod that can never be bound must not empty node after node.
    if (!unbound.avoided.empty()) pod.preempts = false;
    // A pod on hold is never placed, but keeps the room that it is nominated to.
    if (unbound.backs_off || unbound.preemptor) pod.hold = symbol("it is not its turn");
    const Tick tick = engine_.apply({unbound.pod->name, std::make_shared<const Pod>(std::move(pod))});
    if (!unbound.kept_on.empty()) unbound.withdrawn = tick;
  }

  // Undoes any commit of a pod that is now on hold. The hold goes in first, so that no worker commits it again.
  void withdraw(Unbound& unbound) {
    put(unbound);
    unbound.withdrawn = engine_.forget(unbound.pod->name, unbound.pod->uid);
  }

  void decided(const Engine::Result& result) {
    Unbound* unbound = find(*result.pod);
    if (unbound == nullptr) return;
    if (result.refusal) return outbid(*result.pod, result.pod->nominated);  // Not even evictions would help it.
    if (result.committed <= unbound->withdrawn) return;
    result.placed() ? bind(*unbound, result) : preempt(*unbound, result);
  }

  void bind(Unbound& unbound, const Engine::Result& result) {
    if (!unbound.report->error) unbound.report->message.clear();
    // `unbound` owns the binder, and so outlives these.
    const auto still_fits = [this, &unbound, placed = Clock::now(), waits = !result.reservation.empty()] {
      const bool fresh = !waits && placed > last_idle_ && Clock::now() < placed + kPlacementLife;
      return fresh || confirm(unbound);
    };
    const auto failed = std::bind_front(&Adapter::not_bound, this, std::ref(unbound));
    const auto binder =
        std::make_shared<Binder>(client_, bindings_, inventory_, result, Binder::Handlers{still_fits, failed});
    unbound.binder = binder;
    followed_.insert(result.pod->name);
    binder->advance();
  }

  // The second look. The node need only fit, and not be the best, since the pod's volumes may have been made for it.
  bool confirm(Unbound& unbound) {
    const std::string& node = unbound.binder->node();
    workers_.pause();  // So that no other pod takes the room while this one is out of the engine.
    engine_.apply({unbound.pod->name, PodPtr()});
    Pod pod = *unbound.pod;
    pod.nominated.clear();  // Or the verdict might list that node alone.
    pod.preempts = false;
    if (!is_feasible(engine_.verdict(pod), node)) return false;
    unbound.kept_on = node;
    put(unbound);
    return true;
  }

  // The back-off grows whatever the node, so a pod that every node turns down does not race through them.
  void not_bound(Unbound& unbound, const std::string& why, bool blames_node) {
    const std::string node = unbound.binder->node();
    if (unbound.avoided.size() == kMaxAvoided) unbound.avoided.clear();
    if (blames_node) unbound.avoided.push_back(symbol(node));
    back_off(unbound, fmt::format("{} was not bound to {}: {}", unbound.pod->name, node, why));
  }

  void preempt(Unbound& unbound, const Engine::Result& choice) {
    const std::string& node = choice.nominated;
    // It backs off even if all goes well, so that nothing can make it preempt in a tight loop.
    const auto ended = [this, &unbound, node](const std::string& why) {
      back_off(unbound, why.empty() ? "" : fmt::format("{} did not preempt on {}: {}", unbound.pod->name, node, why));
    };
    const Preemptor::Context context{client_, preemptions_, reporter_, engine_, workers_, inventory_};
    unbound.preemptor = std::make_shared<Preemptor>(context, unbound.pod, unbound.report->version, node, ended);
    unbound.promised = node;
    unbound.report->outbid = false;
    withdraw(unbound);  // From here on, `promised` keeps its room.
    for (const PodPtr& loser : choice.outbid) outbid(*loser, node);

    std::vector<PodPtr> bound;
    for (const PodPtr& victim : choice.victims) {
      Unbound* assumed = find(*victim);
      if (assumed == nullptr) {
        bound.push_back(victim);
      } else if (assumed->binder && assumed->binder->sent()) {
        return ended(fmt::format("the binding of {} is under way", victim->name));
      } else {  // It runs nowhere yet, so it need only go back to the queue (SERVE-WITHDRAW).
        back_off(*assumed, fmt::format("{} gave way to {} on {}", victim->name, unbound.pod->name, node));
      }
    }
    unbound.preemptor->start(bound);
  }

  // Another scheduler's nominee is left for that scheduler to move. It keeps no room from the pod that outbid it.
  void outbid(const Pod& pod, const std::string& node) {
    Unbound* loser = find(pod);
    if (loser == nullptr || loser->nominated() != node) return;
    log(fmt::format("{} is no longer nominated to {}", pod.name, node));
    loser->preemptor.reset();
    loser->promised.clear();
    loser->report->outbid = true;
    put(*loser);
  }

  // Ends whatever was under way for the pod, and keeps it from being tried for a while.
  void back_off(Unbound& unbound, const std::string& failure) {
    if (!failure.empty()) {
      log(failure);
      report(unbound, failure, true);
    }
    unbound.binder.reset();
    unbound.preemptor.reset();
    unbound.kept_on.clear();
    if (std::exchange(unbound.backs_off, true)) return;
    withdraw(unbound);
    client_.after(unbound.backoff.next(), [this, pod = unbound.pod] {
      Unbound* same = find(*pod);
      if (same == nullptr) return;
      same->backs_off = false;
      same->promised.clear();
      put(*same);
    });
  }

  void report(Unbound& unbound, const std::string& message, bool error) {
    unbound.report->message = message;
    unbound.report->error = error;
    reporter_.update(unbound.report);
  }

  // Whatever looks over many pods is paced by the clock, so that an event never pays for it.
  void beat() {
    for (const std::string& name : std::exchange(followed_, {})) {
      const auto found = unbound_.find(name);
      if (found == unbound_.end()) continue;
      Unbound& unbound = found->second;
      if (unbound.binder) unbound.binder->advance();
      if (unbound.binder) followed_.insert(name);
      reporter_.update(unbound.report);
    }
    if (Clock::now() >= next_review_) review();
    next_beat_ = Clock::now() + kBeat;
    client_.after(kBeat, [] {});  // So that the loop turns then.
  }

  // Says why each parked pod waits. The more there are, the rarer it is, so it takes a fixed share of the loop.
  void review() {
    std::unordered_map<const Refusal*, std::string> messages;  // The pods of a class share one.
    for (const auto& [pod, refusal] : engine_.pending()) {
      Unbound* unbound = find(*pod);
      if (!refusal || unbound == nullptr || !unbound->wants_node()) continue;
      if (unbound->avoided.empty()) {
        std::string& why = messages[refusal.get()];
        if (why.empty()) why = message(*pod, *refusal);
        report(*unbound, why, false);
      } else {  // No other node fits, so those that turned it down get another chance.
        unbound->avoided.clear();
        put(*unbound);
      }
    }
    next_review_ = Clock::now() + kReviewGapPerPod * std::ssize(unbound_);
  }

  Client client_;
  std::string scheduler_;
  Admission admission_;
  Engine engine_;
  Inventory inventory_;
  std::optional<Lease> lease_;
  std::deque<Reflector> reflectors_;
  WriteQueue bindings_{client_, kBindingPlaces, 0s};
  WriteQueue preemptions_{client_, kPreemptionPlaces, 1s};
  Reporter reporter_{client_, scheduler_};
  std::unordered_map<std::string, Unbound> unbound_;
  std::set<std::string> followed_;  // Those that are placed. They cannot wait for a review.
  bool was_current_ = false;
  Clock::time_point last_idle_;  // When the view was last stale, or the Lease not ours.
  Clock::time_point next_beat_, next_review_;
  Workers workers_;  // Last, so that they are stopped first.
};

}  // namespace

void serve(const Endpoint& endpoint, const Settings& settings, int stop) {
  Adapter(endpoint, settings).run(stop);
  flush_log();
}

}  // namespace ecache::kube::api
