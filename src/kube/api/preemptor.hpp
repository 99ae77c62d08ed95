// Carries out one preemption on the API server, a request at a time (SERVE-PREEMPT):
//
//   nominate the pod; mark each victim; then for each victim, read the pod again and delete the victim
//
// Only a deletion cannot be taken back, so deletions come last. Nothing is ever resumed: after a failure, as after a
// crash, the engine decides again from what the server shows.
#pragma once

#include "kube/api/binder.hpp"
#include "kube/api/reporter.hpp"
#include "kube/api/workers.hpp"

namespace ecache::kube::api {

// Its owner drops it once the pod is bound, gone or outbid. Nothing more is sent after that.
class Preemptor : public std::enable_shared_from_this<Preemptor> {
 public:
  // What all preemptions share.
  struct Context {
    Client& client;
    WriteQueue& writes;
    Reporter& reporter;
    Engine& engine;
    Workers& workers;
    const Inventory& inventory;
  };
  using Ended = std::function<void(const std::string& failure)>;  // Which is empty if all went well.

  // The owner keeps `pod` and its resource `version` up to date.
  Preemptor(const Context& context, const PodPtr& pod, const std::string& version, std::string node, Ended ended);

  void start(std::vector<PodPtr> victims);

 private:
  using Step = std::optional<Request> (Preemptor::*)();

  std::optional<Request> nominate();
  std::optional<Request> mark();
  std::optional<Request> check();
  std::optional<Request> evict();
  void checked(const Reply& reply);
  void await_watch(Clock::time_point deadline);

  PodPtr next_victim();
  PodPtr as_now(const Pod& victim) const;
  Verdict verdict_without(const std::vector<PodPtr>& victims);
  bool fits_without(const std::vector<PodPtr>& victims);

  void queue(Step step);
  std::function<void(const Reply&)> then(std::function<void(const Reply&)> handler);
  void end(const std::string& failure);

  Context context_;
  const PodPtr& pod_;
  const std::string& version_;
  std::string node_;
  std::vector<PodPtr> victims_;
  std::size_t next_ = 0;  // The victim to mark next, or once all are marked, to delete.
  Ended ended_;           // None once it has been called.
};

}  // namespace ecache::kube::api
