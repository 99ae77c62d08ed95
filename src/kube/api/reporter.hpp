// Tells users what became of their pods, by the PodScheduled condition and by Events (SERVE-CONDITION, SERVE-EVENTS).
#pragma once

#include "kube/api/write_queue.hpp"
#include "kube/field.hpp"
#include "rules/objects/pod.hpp"

namespace ecache::kube::api {

// What one waiting pod shows, and should show. Once its owner drops it, writes that are still queued are skipped.
struct Report {
  std::string name, uid, version;
  bool gated = false;                // The API server gives such a pod a condition of its own.
  std::optional<std::string> shown;  // The message of its PodScheduled=False.
  std::string message;               // Why it waits. None while there is nothing to say.
  bool error = false;                // It fitted, and binding it failed. Or its preemption did.
  bool nominated = false;            // It shows a status.nominatedNodeName.
  bool outbid = false;               // It has lost its nomination, which the next condition is to clear.

  // At most one write of each sort is queued for a pod, and it takes the message as it is when its turn comes.
  bool condition_queued = false, event_queued = false;
  std::string written_over;  // The last version that got a condition, or was found to be out of date.
  std::string event_message;
  Clock::time_point event_sent, next_event;
  Backoff condition_backoff{.delay = 1s}, event_backoff{.limit = 5min, .delay = 1s};

  void note(const Field& pod);  // As a watch now shows it.
};
using ReportPtr = std::shared_ptr<Report>;

class Reporter {
 public:
  Reporter(Client& client, std::string scheduler) : client_(client), scheduler_(std::move(scheduler)) {}

  // Queues whichever writes are due. Call it when the message changes, and every so often.
  void update(const ReportPtr& report);
  // An Event of the type Normal. It is tried once.
  void announce(const Pod& pod, std::string_view reason, std::string_view message);
  void dispatch();

  const std::string& scheduler() const { return scheduler_; }

 private:
  std::optional<Request> condition(const ReportPtr& report);
  std::optional<Request> failure_event(const ReportPtr& report);
  Request event(const PodBase& about, std::string_view type, std::string_view reason, std::string_view message) const;

  Client& client_;
  std::string scheduler_;
  WriteQueue conditions_{client_, 8, 1s}, events_{client_, 2, 1s};  // Fewer places than bindings have.
  WriteQueue rewrites_{client_, 1, 1s};  // Of either sort, where only the message has changed.
  Clock::time_point next_rewrite_;
};

}  // namespace ecache::kube::api
