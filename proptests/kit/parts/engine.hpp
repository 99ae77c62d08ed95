// A scheduler behind an interface, so that the checks are plain code and know no profile.
#pragma once

#include <cstdlib>
#include <functional>
#include <optional>
#include <variant>

#include "kit/parts/script.hpp"

namespace ecache::kit {

using Result = Outcome<PodBase, std::monostate>;

// The calls are those of Scheduler.
class Engine {
 public:
  virtual ~Engine() = default;

  virtual Tick write(const Item& item) = 0;
  virtual Tick forget(const PodBase& pod) = 0;
  virtual Verdict verdict(const PodBase& pod, Detail detail) = 0;
  virtual std::optional<Result> step() = 0;
  virtual void work(Until until, const std::function<void(const Result&)>& report) = 0;
  virtual void stop() = 0;
  virtual std::vector<PodPtr> pending() = 0;
  virtual Stats stats() = 0;

  // The threads check does not make these calls, so its engine may lack them.
  virtual bool same_class(const PodBase& /*one*/, const PodBase& /*other*/) { std::abort(); }
  // Returns the tick of a snapshot. If there is a `visit`, it gets the name of each node in it.
  virtual Tick inspect(const std::function<void(const std::string&)>& /*visit*/) { std::abort(); }
};

// `Core` is a Scheduler, or a wrapper with the same calls. `Write(core, item)` makes an item's write.
template <class Core, class Pod, auto Write>
class EngineOf : public Engine {
 public:
  explicit EngineOf(const Options& options) : core_(options) {}

  Tick write(const Item& item) override { return Write(core_, item); }
  Tick forget(const PodBase& pod) override { return core_.forget(pod.name, pod.uid); }
  Verdict verdict(const PodBase& pod, Detail detail) override { return core_.verdict(typed(pod), detail); }
  void stop() override { core_.stop(); }
  Stats stats() override { return core_.stats(); }

  std::optional<Result> step() override {
    const auto result = core_.step();
    return result ? std::optional(untyped(*result)) : std::nullopt;
  }

  void work(Until until, const std::function<void(const Result&)>& report) override {
    core_.work(until, [&](const typename Core::Result& result) { report(untyped(result)); });
  }

  std::vector<PodPtr> pending() override {
    std::vector<PodPtr> pods;
    for (const auto& waiting : core_.pending()) pods.push_back(waiting.pod);
    return pods;
  }

 protected:
  static const Pod& typed(const PodBase& pod) { return static_cast<const Pod&>(pod); }

  Core core_;

 private:
  static Result untyped(const typename Core::Result& result) {
    return {.pod = result.pod,
            .node = result.node,
            .refusal = result.refusal,
            .decided = result.decided,
            .committed = result.committed,
            .nominated = result.nominated,
            .victims = {result.victims.begin(), result.victims.end()},
            .outbid = {result.outbid.begin(), result.outbid.end()}};
  }
};

}  // namespace ecache::kit
