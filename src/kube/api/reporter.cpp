#include "kube/api/reporter.hpp"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "kube/api/log.hpp"
#include "kube/api/wire.hpp"

namespace ecache::kube::api {
namespace {

constexpr std::size_t kMaxQueuedEvents = 50'000;
constexpr auto kEventRefresh = 30min;  // The API server deletes an Event after an hour.
constexpr auto kRewriteGap = 20ms;     // kube-scheduler allows itself 50 requests a second.

bool needs_condition(const Report& report) {
  const bool outdated = report.shown != report.message || (report.outbid && report.nominated);
  return !report.message.empty() && outdated && report.written_over != report.version;
}

bool needs_event(const Report& report) {
  const bool changed = report.message != report.event_message;
  return !report.message.empty() && Clock::now() >= (changed ? report.next_event : report.event_sent + kEventRefresh);
}

}  // namespace

void Report::note(const Field& pod) {
  version = pod["metadata"]["resourceVersion"].text();
  gated = pod["spec"]["schedulingGates"].size() > 0;
  const bool was_nominated = std::exchange(nominated, !pod["status"]["nominatedNodeName"].view().empty());
  if (was_nominated && !nominated) outbid = false;
  shown.reset();
  pod["status"]["conditions"].each([&](const Field& condition) {
    if (condition["type"].view() == "PodScheduled" && condition["status"].view() == "False")
      shown = condition["message"].text();
  });
}

void Reporter::dispatch() {
  conditions_.dispatch();
  events_.dispatch();
  if (Clock::now() < next_rewrite_) return;
  rewrites_.dispatch();  // It has one place, so this starts one write.
  next_rewrite_ = Clock::now() + kRewriteGap;
  if (rewrites_.backlog(true) > 0) client_.after(kRewriteGap, [] {});  // So that the loop turns then.
}

// A message counts the nodes, so one that joins changes every pod's. Such rewrites trickle out in a queue of their own,
// where they hold up neither the server nor a pod that has been told nothing.
void Reporter::update(const ReportPtr& report) {
  if (report->gated) return;
  const std::weak_ptr weak = report;
  if (!report->condition_queued && needs_condition(*report)) {
    report->condition_queued = true;
    WriteQueue& queue = report->shown && !report->error && !report->outbid ? rewrites_ : conditions_;
    queue.push(space_of(report->name), [this, weak] { return condition(weak.lock()); }, !report->shown);
  }
  if (!report->event_queued && needs_event(*report)) {
    report->event_queued = true;
    const bool first = report->event_message.empty();
    const bool expires = Clock::now() >= report->event_sent + kEventRefresh;
    WriteQueue& queue = first || expires || report->error ? events_ : rewrites_;
    queue.push(space_of(report->name), [this, weak] { return failure_event(weak.lock()); }, first);
  }
}

// The version keeps it off a pod that has since been bound or replaced. The watch then brings the newer one.
std::optional<Request> Reporter::condition(const ReportPtr& report) {
  if (!report) return std::nullopt;
  report->condition_queued = needs_condition(*report);
  if (!report->condition_queued) return std::nullopt;
  boost::json::object condition{{"type", "PodScheduled"},
                                {"status", "False"},
                                {"reason", report->error ? "SchedulerError" : "Unschedulable"},
                                {"message", report->message}};
  if (!report->shown) condition["lastTransitionTime"] = timestamp();
  boost::json::object status{{"conditions", boost::json::array{condition}}};
  if (report->outbid) status["nominatedNodeName"] = nullptr;
  const boost::json::object patch{{"metadata", {{"uid", report->uid}, {"resourceVersion", report->version}}},
                                  {"status", status}};
  const auto done = [this, report, version = report->version](const Reply& reply) {
    if (reply.ok() || reply.status == 404 || reply.status == 409) {
      report->written_over = version;
    } else {
      log(fmt::format("the condition of {} was not written: {}", report->name, reply.why));
    }
    client_.after(report->condition_backoff.next(), [this, report] {
      report->condition_queued = false;
      update(report);
    });
  };
  return Request{"PATCH", path_of("pods", report->name) + "/status", serialize(patch), done};
}

std::optional<Request> Reporter::failure_event(const ReportPtr& report) {
  if (!report) return std::nullopt;
  report->event_queued = needs_event(*report);
  if (!report->event_queued) return std::nullopt;
  Request request = event({report->name, report->uid}, "Warning", "FailedScheduling", report->message);
  request.done = [report, message = report->message, log_failure = request.done](const Reply& reply) {
    log_failure(reply);
    if (reply.ok()) report->event_message = message;
    report->event_queued = false;
    report->event_sent = Clock::now();
    report->next_event = report->event_sent + report->event_backoff.next();
  };
  return request;
}

void Reporter::announce(const Pod& pod, std::string_view reason, std::string_view message) {
  if (events_.backlog(true) >= kMaxQueuedEvents) return;
  events_.push(space_of(pod.name), [request = event(pod, "Normal", reason, message)] { return request; });
}

Request Reporter::event(const PodBase& about, std::string_view type, std::string_view reason,
                        std::string_view message) const {
  const std::string space = space_of(about.name), now = timestamp();
  const std::string name = fmt::format("{}.{:x}", about.uid, Clock::now().time_since_epoch().count());
  const boost::json::object pod{{"apiVersion", "v1"},
                                {"kind", "Pod"},
                                {"namespace", space},
                                {"name", short_name(about.name)},
                                {"uid", about.uid}};
  const boost::json::object body{{"apiVersion", "v1"},
                                 {"kind", "Event"},
                                 {"metadata", {{"namespace", space}, {"name", name}}},
                                 {"involvedObject", pod},
                                 {"type", type},
                                 {"reason", reason},
                                 {"message", message},
                                 {"source", {{"component", scheduler_}}},
                                 {"firstTimestamp", now},
                                 {"lastTimestamp", now},
                                 {"count", 1}};
  const auto done = [whom = about.name](const Reply& reply) {
    if (!reply.ok()) log(fmt::format("an Event about {} was not written: {}", whom, reply.why));
  };
  return {"POST", fmt::format("/api/v1/namespaces/{}/events", escaped(space)), serialize(body), done};
}

}  // namespace ecache::kube::api
