#include "stress/bench/ours.hpp"

#include <atomic>
#include <limits>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "kube/manifests/load.hpp"
#include "stress/bench/writer.hpp"

namespace ecache::bench {
namespace {

std::unique_ptr<kube::Engine> engine_for(const Workload& workload, const Options& options = {}) {
  auto engine = std::make_unique<kube::Engine>(options);
  for (const kube::Object& object : workload.cluster) engine->apply(object);
  return engine;
}

// The caller is one of the threads.
void on_threads(unsigned threads, const auto& work) {
  std::vector<std::jthread> others;
  for (unsigned i = 1; i < threads; ++i) others.emplace_back(work);
  work();
}

Run place(kube::Engine& engine, const std::vector<kube::Object>& pods, unsigned workers, const Events& between = {}) {
  Run run{.items = pods.size()};
  std::mutex mutex;
  auto event = between.begin();
  const auto work = [&] {
    engine.work(Until::kIdle, [&](const kube::Engine::Result& result) {
      const std::lock_guard lock(mutex);
      if (result.placed()) run.bindings.emplace_back(result.pod.get(), result.node);
      if (event != between.end()) engine.apply(*event++);
    });
  };
  run.seconds = seconds_of([&] {
    for (const kube::Object& pod : pods) engine.apply(pod);
    run.bindings.reserve(pods.size());
    on_threads(workers, work);
  });
  const Stats stats = engine.stats();
  run.counters = {{"placed", run.bindings.size()}, {"attempts", stats.attempts}, {"cache_bytes", stats.bytes}};
  return run;
}

// Node by node: a copy of `pod` starts there and stops. With `nodes`, the node also leaves and comes back meanwhile.
Events churn(const Workload& workload, kube::Pod pod, bool nodes) {
  Events events;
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
  const auto engine = engine_for(workload);
  const Events events = churn(workload, *workload.pending.at(0).pod(), true);
  const auto apply = [&](const kube::Object& event) { engine->apply(event); };
  return beside_writer(events, 10'000, apply, [&] { return place(*engine, workload.pending, 1); });
}

Run schedule_between(const Workload& workload, const Events& events) {
  return place(*engine_for(workload), workload.pending, 1, events);
}

Run verdicts(const Workload& workload, const Events& traffic, unsigned readers) {
  const auto engine = engine_for(workload);
  const std::vector<kube::Object>& pods = workload.pending;
  std::atomic<std::size_t> next = 0;
  const auto read = [&] {
    for (std::size_t i = next++; i < pods.size(); i = next++) engine->verdict(*pods[i].pod());
  };
  const auto read_all = [&] { return Run{seconds_of([&] { on_threads(readers, read); }), pods.size()}; };
  if (traffic.empty()) return read_all();
  return beside_writer(traffic, kTrafficRate, [&](const kube::Object& event) { engine->apply(event); }, read_all);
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
  const Events events = churn(workload, *workload.pending.at(0).pod(), false);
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
