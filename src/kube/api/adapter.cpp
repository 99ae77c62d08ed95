// The client's loop writes what the watches say into the engine, while workers read it and post their outcomes back.
// But for the engine and Client::post, everything here belongs to the loop.
#include "kube/api/adapter.hpp"

#include <fmt/chrono.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <thread>

#include "kube/api/binder.hpp"
#include "kube/api/reflector.hpp"
#include "kube/decode.hpp"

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
};

constexpr auto kReviewDelay = 200ms;
constexpr int kMaxConditionWrites = 4;  // In flight, so that they leave room for bindings.

// One of our pods that the server shows without a node.
struct Unbound {
  PodPtr pod;
  std::string version;
  bool gated = false;
  std::optional<std::string> condition;         // The message of its PodScheduled=False.
  std::pair<std::string, std::string> written;  // The version that we last wrote over, and the message.

  std::shared_ptr<Binder> binder;  // Once it is placed.
  Tick withdrawn = 0;              // A placement from before this write is void.
  bool backs_off = false;
  Backoff backoff;
};

class Adapter {
 public:
  Adapter(const Endpoint& endpoint, std::string scheduler) : client_(endpoint), scheduler_(std::move(scheduler)) {}
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  ~Adapter() {
    engine_.stop();
    client_.close();
  }

  void run(int workers, int stop) {
    const Reflector::Handlers handlers{std::bind_front(&Adapter::changed, this),
                                       std::bind_front(&Adapter::listing, this)};
    for (const Resource& resource : kResources) reflectors_.emplace_back(client_, resource, handlers);
    const auto report = [this](const Engine::Result& result) { client_.post([this, result] { attempted(result); }); };
    while (workers-- > 0) workers_.emplace_back([this, report] { engine_.work(Until::kStopped, report); });
    client_.run(stop);
  }

 private:
  void changed(std::string_view kind, const Object& gone, const Field* json) {
    review_soon();
    if (kind == "Pod") return pod_changed(json != nullptr && counts(*json) ? read(kind, gone, *json) : gone, json);
    const Object object = json != nullptr ? read(kind, gone, *json) : gone;
    inventory_.note(object, json != nullptr ? (*json)["metadata"]["resourceVersion"].text() : "");
    engine_.apply(object);
  }

  bool counts(const Field& pod) const {
    const std::string_view scheduler = pod["spec"]["schedulerName"].view();
    return !pod["spec"]["nodeName"].view().empty() ||
           (scheduler.empty() ? "default-scheduler" : scheduler) == scheduler_;
  }

  // A pod or node that cannot be read gets a stand-in that errs on the safe side. Any other object stays as it was.
  Object read(std::string_view kind, const Object& gone, const Field& json) {
    try {
      return decode(kind, json, kEmpty<Admission>).value();
    } catch (const BadField& fault) {
      if (kind != "Pod" && kind != "Node") throw;
      const std::string why = "cannot read " + describe(fault, kind, json);
      log(why);
      if (kind == "Node") return {gone.name, std::optional(full_node(inventory_.nodes[gone.name]))};
      Pod pod;
      pod.name = gone.name;
      pod.uid = json["metadata"]["uid"].text();
      pod.node = json["spec"]["nodeName"].text();
      pod.hold = symbol(why);
      pod.request.cpu = pod.request.memory = INT64_MAX;
      return {gone.name, std::make_shared<const Pod>(std::move(pod))};
    }
  }

  static Node full_node(const Interned<LabelSet>& labels) {
    Node node;
    node.labels = labels;
    return node;
  }

  void pod_changed(const Object& object, const Field* json) {
    if (const Unbound* old = find(object.name); old != nullptr) {
      if (object.pod() != nullptr && !object.pending()) log(object.name + " is bound to " + object.pod()->node);
      if (!object.pending() || old->pod->uid != object.pod()->uid) unbound_.erase(object.name);
    }
    if (!object.pending()) return void(engine_.apply(object));

    Unbound& unbound = unbound_[object.name];
    const bool is_new = !std::exchange(unbound.pod, std::get<PodPtr>(object.value));
    if (is_new) withdraw(unbound);  // Whatever had its name.
    if (unbound.binder || (lists_ == 0 && !unbound.backs_off)) engine_.apply(object);
    unbound.version = (*json)["metadata"]["resourceVersion"].text();
    unbound.gated = false;
    (*json)["spec"]["schedulingGates"].each([&](const Field& /*gate*/) { unbound.gated = true; });
    unbound.condition.reset();
    (*json)["status"]["conditions"].each([&](const Field& condition) {
      if (condition["type"].view() == "PodScheduled" && condition["status"].view() == "False")
        unbound.condition = condition["message"].text();
    });
  }

  Unbound* find(const std::string& name, const std::string* uid = nullptr) {
    const auto found = unbound_.find(name);
    return found == unbound_.end() || (uid != nullptr && found->second.pod->uid != *uid) ? nullptr : &found->second;
  }

  // Like Engine::forget, it frees the pod's room and volumes. It also keeps the pod out of the queue.
  void withdraw(Unbound& unbound) { unbound.withdrawn = engine_.apply({unbound.pod->name, PodPtr()}); }

  // While any list is incomplete the engine has no pod to place.
  void listing(bool began) {
    lists_ += began ? 1 : -1;
    if (lists_ != (began ? 1 : 0)) return;
    std::vector<Unbound*> waiting;
    for (auto& [name, unbound] : unbound_) {
      if (!unbound.binder && !unbound.backs_off) waiting.push_back(&unbound);
    }
    std::ranges::sort(waiting, {}, [](const Unbound* u) {
      return std::tuple(-std::int64_t{u->pod->priority}, u->pod->created, std::string_view(u->pod->name));
    });
    for (Unbound* unbound : waiting)
      began ? withdraw(*unbound) : void(engine_.apply({unbound->pod->name, unbound->pod}));
    if (!began) log(fmt::format("every list is complete; scheduling for {}", scheduler_));
  }

  void attempted(const Engine::Result& result) {
    ++attempts_;
    review_soon();
    Unbound* unbound = find(result.pod->name, &result.pod->uid);
    if (!result.placed() || unbound == nullptr || result.committed <= unbound->withdrawn) return;
    const auto failed = [this, unbound, node = result.node](const std::string& why) {  // It owns the binder.
      log(fmt::format("{} was not bound to {}: {}", unbound->pod->name, node, why));
      back_off(*unbound);
    };
    const auto binder = unbound->binder = std::make_shared<Binder>(client_, inventory_, result, failed);
    if (!binder->advance()) binders_.push_back(binder);
  }

  void back_off(Unbound& unbound) {
    unbound.binder.reset();
    unbound.backs_off = true;
    withdraw(unbound);
    client_.after(unbound.backoff.next(), [this, pod = unbound.pod] {
      Unbound* same = find(pod->name, &pod->uid);
      if (same == nullptr) return;
      same->backs_off = false;
      if (lists_ == 0) engine_.apply({pod->name, same->pod});
      review_soon();
    });
  }

  void review_soon() {
    if (!std::exchange(review_due_, true)) client_.after(kReviewDelay, [this] { review(); });
  }

  // Looks over all the pods that wait, for volumes or for a node. A burst of events costs one review.
  void review() {
    review_due_ = false;
    std::erase_if(binders_,
                  [](const std::weak_ptr<Binder>& binder) { return binder.expired() || binder.lock()->advance(); });
    // A worker reports an attempt before the queue records it.
    const bool again = !binders_.empty() || engine_.stats().attempts < attempts_;
    refused_.clear();
    for (Pending<Pod>& pending : engine_.pending()) {
      if (pending.refusal) refused_.push_back(std::move(pending));
    }
    write_conditions();
    if (again) review_soon();  // Last, or a slow review would be due again before the loop had read the watches.
  }

  void write_conditions() {
    for (; !refused_.empty() && condition_writes_ < kMaxConditionWrites; refused_.pop_front()) {
      const auto& [pod, refusal] = refused_.front();
      Unbound* unbound = find(pod->name, &pod->uid);
      if (unbound == nullptr || unbound->gated || unbound->binder) continue;
      std::pair write(unbound->version, message(*pod, *refusal));
      if (unbound->condition == write.second || unbound->written == write) continue;
      unbound->written = std::move(write);
      write_condition(*unbound);
    }
  }

  // The version keeps it off a pod that has since been bound or replaced. The watch then brings the newer one.
  void write_condition(const Unbound& unbound) {
    namespace json = boost::json;
    json::object condition{{"type", "PodScheduled"},
                           {"status", "False"},
                           {"reason", "Unschedulable"},
                           {"message", unbound.written.second}};
    if (!unbound.condition) condition["lastTransitionTime"] = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
    const json::object patch{{"metadata", {{"uid", unbound.pod->uid}, {"resourceVersion", unbound.version}}},
                             {"status", {{"conditions", json::array{condition}}}}};
    const auto done = [this, name = unbound.pod->name](const Reply& reply) {
      const bool settled = reply.ok() || reply.status == 404 || reply.status == 409;
      if (reply.ok()) condition_backoff_ = {};
      if (!settled) log(fmt::format("the condition of {} was not written: {}", name, reply.why));
      client_.after(settled ? 0s : condition_backoff_.next(), [this, name, settled] {
        if (Unbound* again = find(name); again != nullptr && !settled) again->written = {}, review_soon();
        --condition_writes_;
        write_conditions();
      });
    };
    ++condition_writes_;
    client_.send({"PATCH", path_of("pods", unbound.pod->name) + "/status", serialize(patch), done});
  }

  Client client_;
  std::string scheduler_;
  Engine engine_;
  Inventory inventory_;
  std::deque<Reflector> reflectors_;
  int lists_ = 0;  // That are incomplete.
  std::unordered_map<std::string, Unbound> unbound_;
  std::vector<std::weak_ptr<Binder>> binders_;  // That wait for volumes.
  std::deque<Pending<Pod>> refused_;            // Whose conditions are still to be looked at.
  std::size_t attempts_ = 0;
  int condition_writes_ = 0;
  Backoff condition_backoff_;
  bool review_due_ = false;
  std::vector<std::jthread> workers_;  // Last, so that they are joined first.
};

}  // namespace

void serve(const Endpoint& endpoint, const std::string& scheduler, int workers, int stop) {
  Adapter(endpoint, scheduler).run(workers, stop);
}

}  // namespace ecache::kube::api
