// How a controller brings a workload's pods in line with its manifest, a step at a time.
//
// A pod is taken to be ready once it has a node, and to be gone once it is deleted. So a rollout stops only where a
// real one would be stuck for good: on a pod that fits nowhere.
#pragma once

#include <deque>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "kube/object.hpp"

namespace ecache::kube {

class Rollout {
 public:
  // A pod that the workload has.
  struct Member {
    PodPtr pod;
    std::int64_t worth = 0;  // The least is deleted first.
    PodPtr successor{};      // To be created once this one is gone, where a pod has a name or a node of its own.
    std::string node = pod->node;
  };

  struct Plan {
    std::string name;  // Of the workload, for messages.
    std::int64_t replicas = 0, max_surge = 0, max_unavailable = 0;
    bool ordered = false;            // Nothing is done while a pod is pending.
    std::vector<Member> current{};   // They stay,
    std::vector<Member> outdated{};  // are replaced,
    std::vector<Member> surplus{};   // or go.
    std::deque<PodPtr> unborn{};     // To be created, in this order.
  };

  explicit Rollout(Plan plan);

  // The pods that it creates and deletes next. None, if it must wait for a placement or has finished.
  std::vector<Object> step();
  // One of its pods has got a node.
  void placed(const PodPtr& pod, const std::string& node);

  const std::string& name() const { return plan_.name; }
  const std::set<PodPtr>& pending() const { return pending_; }
  std::vector<PodPtr> to_come() const;
  bool finished() const { return plan_.unborn.empty() && plan_.outdated.empty() && plan_.surplus.empty(); }

 private:
  void choose_to_go(std::vector<Member>& members, std::int64_t count);
  void replace_outdated(std::int64_t count);
  void create(std::int64_t count, std::vector<Object>& changes);
  void delete_surplus(std::vector<Object>& changes);

  Plan plan_;
  std::int64_t current_ = 0;
  std::int64_t outdated_pending_ = 0;
  std::set<PodPtr> pending_;
  std::unordered_map<std::string, int> pods_on_;  // By node.
};

}  // namespace ecache::kube
