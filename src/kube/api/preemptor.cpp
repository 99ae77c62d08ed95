#include "kube/api/preemptor.hpp"

#include <fmt/core.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "kube/api/log.hpp"
#include "kube/api/wire.hpp"
#include "kube/manifests/admission.hpp"

namespace ecache::kube::api {

namespace json = boost::json;

Preemptor::Preemptor(const Context& context, const PodPtr& pod, const std::string& version, std::string node,
                     Ended ended)
    : context_(context), pod_(pod), version_(version), node_(std::move(node)), ended_(std::move(ended)) {}

void Preemptor::start(std::vector<PodPtr> victims) {
  victims_ = std::move(victims);
  queue(&Preemptor::nominate);
}

// It comes first, so that whoever schedules after a crash keeps the room and waits for the victims. The version makes
// it fail if the pod has been bound or deleted since the watch last spoke.
std::optional<Request> Preemptor::nominate() {
  const json::object patch{{"metadata", {{"uid", pod_->uid}, {"resourceVersion", version_}}},
                           {"status", {{"nominatedNodeName", node_}}}};
  const auto done = [this](const Reply& reply) {
    if (!reply.ok()) return end("it was not nominated: " + reply.why);
    queue(&Preemptor::mark);
  };
  return Request{"PATCH", path_of("pods", pod_->name) + "/status", serialize(patch), then(done)};
}

// The mark tells the victim's controller why it ended, and tells a nominee that it is leaving (PREEMPT-WAIT).
std::optional<Request> Preemptor::mark() {
  const PodPtr victim = next_victim();
  if (!victim) {
    next_ = 0;
    return check();
  }
  const json::object condition{
      {"type", "DisruptionTarget"},
      {"status", "True"},
      {"reason", "PreemptionByScheduler"},
      {"message", context_.reporter.scheduler() + ": preempting to accommodate a higher priority pod"},
      {"lastTransitionTime", timestamp()}};
  const json::object patch{{"metadata", {{"uid", victim->uid}}}, {"status", {{"conditions", json::array{condition}}}}};
  const auto done = [this, victim](const Reply& reply) {
    if (!reply.ok() && reply.status != 404) return end(fmt::format("{} was not marked: {}", victim->name, reply.why));
    ++next_;
    queue(&Preemptor::mark);
  };
  return Request{"PATCH", path_of("pods", victim->name) + "/status", serialize(patch), then(done)};
}

// A watch can be far behind without showing it, so the server itself must say that the pod still wants the room.
std::optional<Request> Preemptor::check() {
  if (ended_ && next_ < victims_.size())
    return Request{.path = path_of("pods", pod_->name), .done = then(std::bind_front(&Preemptor::checked, this))};
  await_watch(Clock::now() + 2 * kWatchTime);
  return std::nullopt;
}

void Preemptor::checked(const Reply& reply) {
  try {
    if (!reply.ok()) throw std::runtime_error(reply.why);
    simdjson::dom::parser parser;
    const Field pod = parse(parser, reply.body);
    const bool exists = pod["metadata"]["uid"].view() == pod_->uid && !pod["metadata"]["deletionTimestamp"];
    const bool waits = !pod["spec"]["nodeName"] && pod["status"]["nominatedNodeName"].view() == node_;
    if (!exists || !waits) return end("it no longer waits for that node");
  } catch (const std::runtime_error& error) {
    return end(fmt::format("it was not read: {}", error.what()));
  }
  queue(&Preemptor::evict);
}

// The uid keeps the deletion off a new pod of the same name.
std::optional<Request> Preemptor::evict() {
  const PodPtr victim = next_victim();
  if (!victim) return check();
  const json::object options{
      {"apiVersion", "v1"}, {"kind", "DeleteOptions"}, {"preconditions", {{"uid", victim->uid}}}};
  const auto done = [this, victim](const Reply& reply) {
    if (!reply.ok() && reply.status != 404) return end(fmt::format("{} was not deleted: {}", victim->name, reply.why));
    ++next_;
    queue(&Preemptor::check);
  };
  // The victim is told even if the preemption has been dropped meanwhile.
  const auto tell = [&reporter = context_.reporter, victim, pod = pod_, node = node_, go_on = then(done)](auto& reply) {
    if (reply.ok()) {
      log(fmt::format("{} is evicted from {} for {}", victim->name, node, pod->name));
      reporter.announce(*victim, "Preempted", fmt::format("Preempted by pod {} on node {}", pod->uid, node));
    }
    go_on(reply);
  };
  return Request{"DELETE", path_of("pods", victim->name), serialize(options), tell};
}

// Until the engine knows that these victims are leaving, another attempt could choose others.
void Preemptor::await_watch(Clock::time_point deadline) {
  const auto stays = [&](const PodPtr& victim) {
    const PodPtr now = as_now(*victim);
    return now && !now->terminating;
  };
  if (std::ranges::none_of(victims_, stays)) return end("");
  if (Clock::now() > deadline) return end("its victims were deleted, but are not seen to leave");
  context_.client.after(100ms, [weak = weak_from_this(), deadline] {
    if (const auto self = weak.lock()) self->await_watch(deadline);
  });
}

// The second look, just before each write to a victim (SERVE-NEEDED). Null if no victim is left to write to.
PodPtr Preemptor::next_victim() {
  while (next_ < victims_.size()) {
    PodPtr victim = as_now(*victims_[next_]);
    std::vector<PodPtr> others = victims_;
    std::erase(others, victims_[next_]);
    if (!victim || victim->preempted) {
      ++next_;
    } else if (!verdict_without({}).refusal || fits_without(others)) {
      victims_ = others;  // Room has come up, so this one is spared.
    } else if (fits_without(victims_)) {
      return victim;
    } else {
      end("its victims alone no longer make room");
      break;
    }
  }
  return nullptr;
}

// Null if it has gone.
PodPtr Preemptor::as_now(const Pod& victim) const {
  const PodPtr& now = at_or_empty(context_.inventory.bound_pods, victim.name);
  return now && now->uid == victim.uid ? now : nullptr;
}

// The victims are taken out of the engine and put back. The workers are paused, so no attempt sees the gap.
Verdict Preemptor::verdict_without(const std::vector<PodPtr>& victims) {
  context_.workers.pause();
  std::vector<Object> taken;
  for (const PodPtr& victim : victims) {
    if (const PodPtr now = as_now(*victim)) taken.push_back({now->name, now});
  }
  Pod pod = *pod_;
  pod.nominated = node_;  // Or it would leave room for itself.
  pod.preempts = false;   // That spares a search for victims.
  for (const Object& victim : taken) context_.engine.apply(victim.deleted());
  Verdict verdict = context_.engine.verdict(pod);
  for (const Object& victim : taken) context_.engine.apply(victim);
  return verdict;
}

bool Preemptor::fits_without(const std::vector<PodPtr>& victims) {
  return is_feasible(verdict_without(victims), node_);
}

// A preemption that has begun goes ahead of those that have not, so that its choice does not grow old.
void Preemptor::queue(Step step) {
  const auto write = [weak = weak_from_this(), step] {
    const auto self = weak.lock();
    return self ? (*self.*step)() : std::nullopt;
  };
  context_.writes.push(space_of(pod_->name), write, step != &Preemptor::nominate);
}

// Keeps this object alive while the handler runs, and skips the handler if the owner has dropped it.
std::function<void(const Reply&)> Preemptor::then(std::function<void(const Reply&)> handler) {
  return [weak = weak_from_this(), handler = std::move(handler)](const Reply& reply) {
    if (const auto self = weak.lock()) handler(reply);
  };
}

void Preemptor::end(const std::string& failure) {
  if (ended_) std::exchange(ended_, nullptr)(failure);
}

}  // namespace ecache::kube::api
