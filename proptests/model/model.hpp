// The oracle: kube-scheduler 1.34 (rules.md, preemption.md and profiles.md in spec/), recomputed from the objects
// for every question. It shares no code with src/. A Model is a value: copies are cheap and independent. Pods are named
// "namespace/name".
#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "proptests/model/cluster.hpp"

namespace ecache::model {

// Reads an object to which the API server's defaults have been applied.
Object decode(const nlohmann::json& object);

struct Verdict {
  std::map<std::string, std::int64_t> scores;  // Of every feasible node.
  std::string message;                         // Empty unless no node is feasible.
  std::optional<Preemption> preempts{};

  bool operator==(const Verdict&) const = default;
};

// The node with the highest score, and the first by name among equals. Empty if none is feasible.
std::string best_node(const Verdict& verdict);

inline constexpr std::array<std::string_view, 7> kScoreIds = {
    "SCORE-LEAST",         "SCORE-BALANCED",     "SCORE-IMAGES", "SCORE-TAINTS",
    "SCORE-NODE-AFFINITY", "SCORE-POD-AFFINITY", "SCORE-SPREAD"};

// A verdict with its causes, by spec ID.
struct Explanation {
  Verdict verdict;
  std::string_view held_by;                                                 // What refused the pod as a whole.
  std::map<std::string, std::string_view> refused_by;                       // For each refused node.
  std::map<std::string, std::array<std::int64_t, kScoreIds.size()>> parts;  // Weighted, for each feasible node.
  Names kept_for_nominees;        // The refused nodes that would pass without their nominees.
  bool waits = false;             // For its victims to go (PREEMPT-WAIT).
  bool loses_nomination = false;  // It may preempt, and finds no candidate.
};

struct Binding {
  std::string pod, node;
  Names victims{};

  bool operator==(const Binding&) const = default;
};

class Model {
 public:
  Model() = default;
  explicit Model(bool preempts) : preempts_(preempts) {}

  // `type` is ADDED, MODIFIED or DELETED. The first two mean the same.
  void apply(std::string_view type, const Object& object);
  void apply(std::string_view type, const nlohmann::json& object) { apply(type, decode(object)); }

  // For a pod that the model holds, or for any other. Throws std::out_of_range for an unknown name.
  [[nodiscard]] Verdict verdict(const std::string& pod) const { return explain(pod).verdict; }
  [[nodiscard]] Verdict verdict(const Pod& pod) const { return explain(pod).verdict; }
  [[nodiscard]] Explanation explain(const std::string& pod) const { return explain(*cluster_.pods.at(pod).pod); }
  [[nodiscard]] Explanation explain(const Pod& pod) const;

  // In queue order, and without those that nominate() took out of the queue.
  [[nodiscard]] std::vector<std::string> pending() const;
  [[nodiscard]] bool is_pending(std::string_view pod) const;
  [[nodiscard]] bool is_assumed(std::string_view pod) const;

  // Places a pending pod and chooses its volumes. False, with no change, unless it is pending and fits there.
  bool assume(const std::string& pod, const std::string& node);
  // Deletes the victims, and then assumes the pod. False, with no change, unless the pod is pending, each victim is on
  // the node and of lower priority, and the pod fits without them.
  bool evict(const std::string& pod, const Preemption& preemption);
  // Nominates the pod and takes it out of the queue. False, with no change, unless it would fit without the victims.
  bool nominate(const std::string& pod, const Preemption& preemption);
  // The nominees that lose their room if the pod preempts on this node.
  [[nodiscard]] Names outbid(const Pod& pod, const std::string& node) const;
  // Undoes assume() or nominate(). False, with no change, if there is nothing to undo.
  bool forget(const std::string& pod);
  // Assumes the first pending pod that fits on its best node, again and again until none fits. With
  // preemption, a pod that can evict does so at once, and outbid pods lose their nominations.
  std::vector<Binding> schedule();

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }

 private:
  template <class T>
  void store(const Ref<T>& object, bool deleted);
  void store(const Ref<Pod>& pod, bool deleted);
  void store(std::monostate /*ignored*/, bool /*deleted*/) {}
  [[nodiscard]] bool can_preempt(const std::string& pod, const Preemption& preemption) const;
  void clear_nomination(const std::string& pod);
  bool schedule_one(std::vector<Binding>& bindings);

  bool preempts_ = false;
  Cluster cluster_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace ecache::model
