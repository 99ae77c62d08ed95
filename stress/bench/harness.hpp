// What the benchmark programs share. report.py writes their files, runs them and makes tables of their results.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "stress/bench/run.hpp"

namespace ecache::bench {

// A function that makes its value when first called, so that a benchmark that is filtered out costs nothing.
template <class T>
using Lazy = std::function<const T&()>;

template <class Make, class T = std::invoke_result_t<Make>>
Lazy<T> lazy(const Make& make) {
  return [make, value = std::make_shared<std::optional<T>>()]() -> const T& {
    if (!*value) *value = make();
    return **value;
  };
}

// The files' cluster, and at most so many of their pending pods.
Lazy<Workload> from_files(const std::vector<std::string>& files, std::size_t pods = SIZE_MAX);

// A file of watch events.
Lazy<Events> events_in(const std::string& file);

// Registers a benchmark.
void add(const std::string& name, const std::function<Run()>& once, int repetitions = 5);

// 2, 4, 8 and so on, up to the cores present.
std::vector<unsigned> thread_counts();

// Each program defines this. `prefix` is how many of a workload's pods a slow scheduler is given.
void add_benchmarks(const std::vector<std::string>& workloads, std::size_t prefix);

}  // namespace ecache::bench
