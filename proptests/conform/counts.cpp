#include "proptests/conform/counts.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace ecache::conform {
namespace {

constexpr std::size_t kCopies = 256;
constexpr int kHopelessReplicas = 20;

// In the order of the story.
enum Step : std::uint8_t {
  kWarmUp,
  kReplicas,
  kHeartbeats,
  kAllNodes,
  kOneNode,
  kIdle,
  kHopeless,
  kNoHelp,
  kPlace,
  kSteps
};

class CountAuthor {
 public:
  CountAuthor(Story cluster, const json& node, json pod) : story_(std::move(cluster)), pod_(std::move(pod)) {
    for (std::size_t i = 0; i < kCopies; ++i) {
      json& copy = nodes_.emplace_back(node);
      const std::string name = fmt::format("copy-{}", i);
      copy["metadata"].update({{"name", name}, {"uid", name}});
      copy["metadata"]["labels"]["kubernetes.io/hostname"] = name;
      story_.push_back(event("ADDED", copy));
    }
  }

  // If it fits on few of the copies, as when it names one node, then all nodes need not cost more than one.
  [[nodiscard]] bool fits_everywhere() const {
    model::Model model;
    for (const Event& each : story_) play(model, each);
    const model::Verdict verdict = model.verdict(play(model, event("ADDED", pod_)).value());
    return verdict.scores.size() >= kCopies;
  }

  Story write() {
    for (Step step = kWarmUp; step < kSteps; step = static_cast<Step>(step + 1)) {
      take(step);
      story_.push_back(event("COUNT"));
    }
    return story_;
  }

 private:
  void take(Step step) {
    switch (step) {
      case kWarmUp:  // A cache may keep only what it has seen twice.
      case kReplicas:
        return add_replicas(pod_, 3);
      case kHeartbeats:
        send_heartbeats();
        return add_replicas(pod_, 1);
      case kAllNodes:
        for (json& node : nodes_) set_cpus(node, "100");
        return add_replicas(pod_, 1);
      case kOneNode:
        set_cpus(nodes_[kCopies / 3], "200");
        return add_replicas(pod_, 1);
      case kIdle:
        for (const json& replica : pending_) story_.push_back(event("DELETED", replica));
        break;
      case kHopeless:
        add_replicas(hopeless(), kHopelessReplicas);
        break;
      case kNoHelp:
        send_heartbeats();
        bind_bystander();
        break;
      default:
        add_replicas(pod_, 1);
    }
    story_.push_back(event("SCHEDULE"));
  }

  void add_replicas(json pod, int count) {
    for (int i = 0; i < count; ++i) {
      const std::string name = fmt::format("replica-{}", pending_.size());
      pod["metadata"].update({{"name", name}, {"uid", name}});
      pod["spec"]["containers"][0]["env"] = json::array({{{"name", "POD"}, {"value", name}}});
      pending_.push_back(pod);
      story_.push_back(event("ADDED", pod));
    }
  }

  [[nodiscard]] json hopeless() const {
    json pod = pod_;
    pod["spec"].erase("resources");
    pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "999";
    return pod;
  }

  void bind_bystander() {
    json pod = json::parse(R"({"apiVersion": "v1", "kind": "Pod",
      "metadata": {"name": "bystander", "namespace": "default", "uid": "bystander", "labels": {"app": "bystander"},
                   "creationTimestamp": "2026-01-01T00:00:00Z"},
      "spec": {"nodeName": "copy-0", "priority": 0,
               "containers": [{"name": "c", "image": "example.com/app:1", "resources": {"requests": {"cpu": "1"}}}]}})");
    story_.push_back(event("ADDED", std::move(pod)));
  }

  void send_heartbeats() {
    const std::string note = fmt::format("heartbeat-{}", story_.size());
    for (json& node : nodes_) {
      node["status"]["conditions"] = json::array({{{"type", "Ready"}, {"status", "True"}, {"message", note}}});
      story_.push_back(event("MODIFIED", node));
    }
  }

  void set_cpus(json& node, const char* cpus) {
    node["status"]["allocatable"]["cpu"] = cpus;
    story_.push_back(event("MODIFIED", node));
  }

  Story story_;
  json pod_;
  std::vector<json> nodes_, pending_;
};

// Where a pod's name is part of what it asks for, its replicas are not equal.
bool has_replicas(const model::Pod& pod) { return pod.ephemeral.empty(); }

// What each step added to one count.
std::vector<std::int64_t> costs(const std::vector<Counts>& totals, const char* name) {
  std::vector<std::int64_t> added;
  std::int64_t before = 0;
  for (const Counts& counts : totals) {
    if (!counts.contains(name)) return {};
    added.push_back(counts.at(name) - before);
    before = counts.at(name);
  }
  return added;
}

std::optional<Breach> check_evaluations(const std::vector<std::int64_t>& cost) {
  if (cost[kWarmUp] <= 0) return Breach{"PROMISE-REUSE", "The first questions cost no evaluation, so none is counted"};
  if (cost[kReplicas] != 0) {
    return Breach{"PROMISE-KEYS", fmt::format("Three more replicas, which differ from the first three only in their "
                                              "names and env, cost {} evaluations",
                                              cost[kReplicas])};
  }
  if (cost[kHeartbeats] != 0) {
    return Breach{"PROMISE-REUSE", fmt::format("Heartbeats cost {} evaluations", cost[kHeartbeats])};
  }
  if (2 * cost[kOneNode] > cost[kAllNodes]) {
    return Breach{"PROMISE-REUSE", fmt::format("A change to one node cost {} evaluations, and one to {} nodes cost {}",
                                               cost[kOneNode], kCopies, cost[kAllNodes])};
  }
  return std::nullopt;
}

std::optional<Breach> check_attempts(const std::vector<std::int64_t>& cost) {
  if (cost[kPlace] <= 0) return Breach{"PROMISE-FAILURE", "Placing a pod cost no attempt, so none is counted"};
  if (cost[kHopeless] > 1) {
    return Breach{"PROMISE-FAILURE",
                  fmt::format("{} replicas that fit nowhere cost {} attempts", kHopelessReplicas, cost[kHopeless])};
  }
  if (cost[kNoHelp] != 0) {
    return Breach{"PROMISE-FAILURE", fmt::format("Heartbeats and a binding, which help no pod that is short of CPU, "
                                                 "cost {} attempts",
                                                 cost[kNoHelp])};
  }
  return std::nullopt;
}

}  // namespace

Story count_story(const Story& source) {
  int tries_left = 10;
  model::Model model;
  for (auto at = source.begin(); at != source.end() && tries_left > 0; ++at) {
    const auto pod = play(model, *at);
    if (!pod || !has_replicas(*model.cluster().pods.at(*pod).pod)) continue;
    const std::string node = best_node(model.verdict(*pod));
    if (node.empty()) continue;
    Story cluster = final_objects({source.begin(), at});
    std::erase_if(cluster, is_question);
    const Event original = *std::ranges::find(cluster, "Node//" + node, &Event::key);
    CountAuthor author(std::move(cluster), *original.object, *at->object);
    if (author.fits_everywhere()) return author.write();
    --tries_left;
  }
  return {};
}

std::optional<Breach> check_counts(const std::vector<Counts>& totals) {
  if (const auto cost = costs(totals, kEvaluations); !cost.empty()) {
    if (auto breach = check_evaluations(cost)) return breach;
  }
  const auto cost = costs(totals, kAttempts);
  return cost.empty() ? std::nullopt : check_attempts(cost);
}

}  // namespace ecache::conform
