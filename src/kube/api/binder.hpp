// Carries out one placement on the API server: the volumes first, and then the pod.
#pragma once

#include <unordered_map>

#include "kube/api/write_queue.hpp"
#include "kube/engine.hpp"

namespace ecache::kube::api {

// What binding and preemption read of the cluster, as the watches last showed it.
struct Inventory {
  template <class T>
  struct Stored {
    T value{};
    std::string version;
  };

  std::unordered_map<std::string, Stored<Claim>> claims;
  std::unordered_map<std::string, Stored<Interned<Volume>>> volumes;
  std::unordered_map<std::string, Interned<LabelSet>> nodes;
  std::unordered_map<std::string, PodPtr> bound_pods;

  void note(const Object& object, const std::string& version);  // With no version, it was deleted.
};

inline bool is_feasible(const Verdict& verdict, const std::string& node) {
  return std::ranges::any_of(verdict.scores, [&](const auto& score) { return score.first == node; });
}

// Its owner drops it once a watch shows the pod bound or gone. Replies that come after that are ignored.
class Binder : public std::enable_shared_from_this<Binder> {
 public:
  struct Handlers {
    std::function<bool()> still_fits;  // Asked just before the binding is sent.
    // The pod is known not to be bound. With `blames_node`, another node may do better.
    std::function<void(const std::string& why, bool blames_node)> failed;
  };

  Binder(Client& client, WriteQueue& writes, const Inventory& inventory, const Engine::Result& placement,
         Handlers handlers);

  const std::string& node() const { return node_; }
  bool sent() const { return sent_; }  // A binding, so it is too late to take the placement back.

  // Call it at first, and again every so often.
  void advance();

 private:
  struct Step {
    Choice choice;
    std::string version{};  // Of the volume or claim: the last that we wrote over, or that showed our choice.
  };

  bool ready(Step& step);
  void reserve_volume(Step& step, const Claim& claim);
  void select_node(Step& step, const Claim& claim, const std::string& version);
  void mark(Step& step, const std::string& version, bool marked, bool free, const std::string& path, std::string patch);
  void bind();
  std::optional<Request> binding();
  void bound(const Reply& reply);
  void checked(const Reply& reply);
  void fail(const std::string& why, bool blames_node = true);
  std::function<void(const Reply&)> then(void (Binder::*handler)(const Reply&));
  void marked(const Reply& reply);
  void bind_later();

  Client& client_;
  WriteQueue& writes_;
  const Inventory& inventory_;
  PodPtr pod_;
  std::string node_;
  std::vector<Step> steps_;
  Handlers handlers_;
  bool sent_ = false;
  bool in_doubt_ = false;                              // Whether some binding that we sent took effect.
  bool waits_ = true;                                  // For volumes.
  Clock::time_point deadline_ = Clock::now() + 10min;  // For them, as in kube-scheduler.
  Backoff backoff_;
};

}  // namespace ecache::kube::api
