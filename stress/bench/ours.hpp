// Runs of the engine that ships.
#pragma once

#include <memory>
#include <string>

#include "kube/engine.hpp"
#include "stress/bench/run.hpp"

namespace ecache::bench {

// On a fresh engine, times what `schedule_seconds` does: putting the pending pods, and working until idle.
Run schedule(const Workload& workload, const Options& options = {}, unsigned workers = 1);

// The same, while another thread deletes and adds nodes and running pods at a steady rate.
Run schedule_with_churn(const Workload& workload);

// The same, with one of the events after each attempt, on the worker's own thread. Their time is included.
Run schedule_between(const Workload& workload, const Events& events);

// On a fresh engine, times a verdict for each pending pod. The readers share them out, beside a writer of `traffic`.
Run verdicts(const Workload& workload, const Events& traffic = {}, unsigned readers = 1);

// An engine that holds a class for each pending pod.
std::unique_ptr<kube::Engine> with_cached_classes(const Workload& workload);
std::unique_ptr<kube::Engine> with_parked_classes(const Workload& workload);

// What a writer pays for a pod that starts or stops on one of the workload's nodes.
Run apply_events(kube::Engine& engine, const Workload& workload);

Run read_objects(const std::string& path);

}  // namespace ecache::bench
