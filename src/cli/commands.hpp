// The commands. Each returns its exit status, and throws for bad input. spec/manual/commands.md is their manual.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "kube/engine.hpp"

namespace ecache::cli {

struct Arguments {
  std::vector<std::string> files;
  std::string pod, config;
  std::string output = "table", cache = "on";
  std::string server, token_file, ca_file, scheduler = "ecache", lease_namespace = "kube-system";
  bool leader_elect = true;
  int workers = 1;
  bool stats = false, preempt = false, queue = false;

  Options options() const { return {.cache = cache == "on", .preempt = preempt ? Preempt::kEvict : Preempt::kNever}; }
};

int schedule(const Arguments& arguments);
int explain(const Arguments& arguments);
int replay(const Arguments& arguments);
int serve(const Arguments& arguments);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

void print_stats(std::size_t pods, const Stats& stats, double read_seconds, double schedule_seconds);
void write_out(const std::string& text);  // And flush. Throws if that fails.
std::string json_list(const std::vector<std::string>& texts);
std::string counted(std::size_t count, std::string_view one, std::string_view many);

}  // namespace ecache::cli
