// The half of a judge that needs no rules: which pods there are, where each counts, and in what order they wait.
#pragma once

#include <algorithm>
#include <map>
#include <tuple>

#include "kit/parts/judge.hpp"

namespace ecache::kit {

template <class Pod>
class Ledger : public Judge {
 public:
  struct Held {
    std::shared_ptr<const Pod> pod{};
    std::string node{};      // Where it is bound or assumed.
    std::string promised{};  // Where a commit has nominated it.
    std::uint64_t arrived = 0;

    bool pending() const { return pod && node.empty() && promised.empty(); }
    std::string nominated() const {
      if (!pod || !node.empty()) return "";
      return promised.empty() ? pod->nominated : promised;
    }
  };

  explicit Ledger(const Options& options) : preempt(options.preempt) {}

  void write(const Item& item) override {
    if (item.kind != Item::Kind::kPod) return apply(item);
    if (!item.pod) return set(item.name, {});
    const auto pod = std::static_pointer_cast<const Pod>(item.pod);
    Held held = find(pod->name);
    if (held.pod && *held.pod == *pod) return;
    if (!held.pod || held.pod->uid != pod->uid) {
      set(pod->name, {});
      held = {.arrived = ++arrivals_};
    }
    const bool stays_assumed = pod->node.empty() && held.pod && held.pod->node.empty();
    set(pod->name, {pod, stays_assumed ? held.node : pod->node, pod->node.empty() ? held.promised : "", held.arrived});
  }

  void forget(const PodBase& pod) override {
    const Held held = find(pod.name);
    if (!held.pod || held.pod->uid != pod.uid || !held.pod->node.empty() || held.pending()) return;
    set(pod.name, {held.pod, "", "", held.arrived});
  }

  bool commit(const PodBase& pod, const std::string& node, const Names& victims) override {
    const Held held = find(pod.name);
    if (!held.pending() || *held.pod != static_cast<const Pod&>(pod)) return false;
    if (std::ranges::any_of(victims, [&](const std::string& victim) { return find(victim).node != node; }))
      return false;
    if (!fits(*held.pod, node, victims)) return false;
    if (!victims.empty() && preempt == Preempt::kNominate) {
      set(pod.name, {held.pod, "", node, held.arrived});
      return true;
    }
    for (const std::string& victim : victims) set(victim, {});
    set(pod.name, {held.pod, node, "", held.arrived});
    return true;
  }

  Names outbid(const PodBase& pod, const std::string& node) override {
    Names lower;
    for (const auto& [name, held] : pods) {
      if (held.nominated() == node && held.pod->priority < pod.priority) lower.insert(name);
    }
    return lower;
  }

  std::vector<PodPtr> pending() override {
    std::vector<PodPtr> queue;
    for (const auto& [name, held] : pods) {
      if (held.pending()) queue.push_back(held.pod);
    }
    std::ranges::sort(queue, {}, [&](const PodPtr& pod) {
      return std::tuple(-std::int64_t{pod->priority}, pod->created, pods.at(pod->name).arrived);
    });
    return queue;
  }

  const Preempt preempt;
  std::map<std::string, Held> pods;  // By name.

 private:
  virtual void apply(const Item& event) = 0;
  // Whether the pod may evict these pods of the node, and then fits there.
  virtual bool fits(const Pod& pod, const std::string& node, const Names& victims) = 0;
  virtual void changed(const Held& /*before*/, const Held& /*after*/) {}

  Held find(const std::string& name) const { return pods.contains(name) ? pods.at(name) : Held(); }

  void set(const std::string& name, const Held& held) {
    changed(find(name), held);
    if (held.pod) pods[name] = held;
    if (!held.pod) pods.erase(name);
  }

  std::uint64_t arrivals_ = 0;
};

}  // namespace ecache::kit
