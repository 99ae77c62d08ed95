// Carries out one placement on the API server: the volumes first, and then the pod.
#pragma once

#include <unordered_map>

#include "kube/api/client.hpp"
#include "kube/engine.hpp"

namespace ecache::kube::api {

// What binding reads of the cluster, as the watches last showed it.
struct Inventory {
  template <class T>
  struct Stored {
    T value{};
    std::string version;
  };

  std::unordered_map<std::string, Stored<Claim>> claims;
  std::unordered_map<std::string, Stored<Interned<Volume>>> volumes;
  std::unordered_map<std::string, Interned<LabelSet>> nodes;

  void note(const Object& object, const std::string& version);  // With no version, it was deleted.
};

// Its owner drops it once a watch shows the pod bound or gone. Replies that come after that are ignored.
class Binder : public std::enable_shared_from_this<Binder> {
 public:
  // `failed` is called only when the pod is known not to be bound.
  Binder(Client& client, const Inventory& inventory, const Engine::Result& placement,
         std::function<void(const std::string& why)> failed);

  // Call it at first, and again every so often for as long as it returns false.
  bool advance();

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
  void bound(const Reply& reply);
  void checked(const Reply& reply);
  void fail(const std::string& why);
  std::function<void(const Reply&)> then(void (Binder::*handler)(const Reply&));
  void marked(const Reply& reply);
  void bind_later();

  Client& client_;
  const Inventory& inventory_;
  PodPtr pod_;
  std::string node_;
  std::vector<Step> steps_;
  std::function<void(const std::string&)> failed_;
  bool in_doubt_ = false;                              // Whether some binding that we sent took effect.
  bool waits_ = true;                                  // For volumes.
  Clock::time_point deadline_ = Clock::now() + 10min;  // For them, as in kube-scheduler.
  Backoff backoff_;
};

// Of an object named "namespace/name".
std::string path_of(std::string_view plural, std::string_view name);

}  // namespace ecache::kube::api
