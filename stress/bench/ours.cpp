#include "stress/bench/ours.hpp"

#include <limits>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "kube/manifests/load.hpp"

namespace ecache::bench {
namespace {

std::unique_ptr<kube::Engine> engine_for(const Workload& workload, const Options& options = {}) {
  auto engine = std::make_unique<kube::Engine>(options);
  for (const kube::Object& object : workload.cluster) engine->apply(object);
  return engine;
}

Run place(kube::Engine& engine, const std::vector<kube::Object>& pods, unsigned workers) {
  Run run{.items = pods.size()};
  std::mutex mutex;
  const auto work = [&] {
    engine.work(Until::kIdle, [&](const kube::Engine::Result& result) {
      const std::lock_guard lock(mutex);
      if (result.placed()) run.bindings.emplace_back(result.pod.get(), result.node);
    });
  };
  run.seconds = seconds_of([&] {
    for (const kube::Object& pod : pods) engine.apply(pod);
    run.bindings.reserve(pods.size());
    std::vector<std::jthread> others;
    for (unsigned i = 1; i < workers; ++i) others.emplace_back(work);
    work();
  });
  const Stats stats = engine.stats();
  run.counters = {{"placed", run.bindings.size()}, {"attempts", stats.attempts}, {"cache_bytes", stats.bytes}};
  return run;
}

// Node by node: a copy of `pod` starts there and stops. With `nodes`, the node also leaves and comes back meanwhile.
std::vector<kube::Object> churn(const Workload& workload, kube::Pod pod, bool nodes) {
  std::vector<kube::Object> events;
  pod.name = "default/passing";
  for (const kube::Object& node : workload.cluster) {
    if (!std::holds_alternative<std::optional<kube::Node>>(node.value)) continue;
    pod.node = node.name;
    const kube::Object running{pod.name, std::make_shared<const kube::Pod>(pod)};
    events.push_back(running);
    if (nodes) events.insert(events.end(), {node.deleted(), node});
    events.push_back(running.deleted());
  }
  return events;
}

}  // namespace

Run schedule(const Workload& workload, const Options& options, unsigned workers) {
  return place(*engine_for(workload, options), workload.pending, workers);
}

Run schedule_with_churn(const Workload& workload) {
  constexpr std::chrono::microseconds kInterval{100};
  const auto engine = engine_for(workload);
  const std::vector<kube::Object> events = churn(workload, *workload.pending.at(0).pod(), true);
  std::size_t applied = 0;
  std::jthread writer([&](const std::stop_token& stop) {
    for (auto due = std::chrono::steady_clock::now(); !stop.stop_requested(); due += kInterval) {
      std::this_thread::sleep_until(due);
      engine->apply(events[applied++ % events.size()]);
    }
  });
  Run run = place(*engine, workload.pending, 1);
  writer.request_stop();
  writer.join();
  run.counters["events_a_second"] = applied / run.seconds;
  return run;
}

std::unique_ptr<kube::Engine> with_cached_classes(const Workload& workload) {
  auto engine = engine_for(workload, {.budget = std::numeric_limits<std::size_t>::max()});
  for (const kube::Object& pod : workload.pending) engine->verdict(*pod.pod());
  if (engine->stats().classes != workload.pending.size()) throw std::runtime_error("some pods share a class");
  return engine;
}

std::unique_ptr<kube::Engine> with_parked_classes(const Workload& workload) {
  auto engine = engine_for(workload);
  if (!place(*engine, workload.pending, 1).bindings.empty() || engine->stats().classes != workload.pending.size()) {
    throw std::runtime_error("some pods fit, or share a class");
  }
  return engine;
}

Run apply_events(kube::Engine& engine, const Workload& workload) {
  const std::vector<kube::Object> events = churn(workload, *workload.pending.at(0).pod(), false);
  Run run{.items = 20 * events.size()};
  run.seconds = seconds_of([&] {
    for (std::size_t i = 0; i < run.items; ++i) engine.apply(events[i % events.size()]);
  });
  return run;
}

Run read_objects(const std::string& path) {
  kube::Input input;
  const double seconds = seconds_of([&] { input = kube::load({path}); });
  return {seconds, input.bytes};
}

}  // namespace ecache::bench
