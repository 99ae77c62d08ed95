// What goes into one timed run, and what comes out.
#pragma once

#include <chrono>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "kube/object.hpp"

namespace ecache::bench {

struct Workload {
  std::vector<kube::Object> cluster, pending;
};

using Events = std::vector<kube::Object>;

struct Run {
  double seconds = 0;
  std::size_t items = 0;  // Pods, events or bytes.
  std::map<std::string, double> counters{};
  std::vector<std::pair<const kube::Pod*, std::string>> bindings{};
};

double seconds_of(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace ecache::bench
