// Has Relacy try the interleavings of two or three threads.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kit/parts/relacy_sync.hpp"

namespace ecache::kit {

// One interleaving. Relacy runs its threads in turn on one real thread, so what they record needs no lock, and adds no
// order between them.
class Execution {
 public:
  virtual ~Execution() = default;
  virtual void thread(unsigned index) = 0;
  virtual std::string finish() = 0;  // Once the threads have ended. Returns the first fault, if any.
};

struct Race {
  std::size_t threads;
  std::function<std::unique_ptr<Execution>()> begin;
  rl::scheduler_type_e search;
  unsigned limit = 0;  // For sched_random, of executions. For sched_bound, of switches from a thread that could go on.
  // Whether Relacy may play a wrong result again, to list its steps. It aborts if that comes out otherwise.
  bool repeatable = true;
};

struct Explored {
  rl::test_result_e result;
  std::uint64_t executions;
  std::string log;  // Of a failure.
};

// Relacy makes the suite itself, and passes it nothing.
struct Exploring {
  static inline const Race* race;
  static inline rl::test_params* settings;
  static inline std::string fault;
};

template <int Threads>
struct Suite : rl::test_suite<Suite<Threads>, Threads>, Exploring {
  PlainHeap heap;
  std::unique_ptr<Execution> execution;

  void before() { execution = race->begin(); }
  void thread(unsigned index) { execution->thread(index); }
  void after() {
    fault = execution->finish();
    if (!fault.empty() && !race->repeatable) settings->collect_history = true;  // As if it had the steps.
    RL_ASSERT(fault.empty());
  }
};

inline Explored explore(const Race& race) {
  rl::ostringstream log, progress;
  rl::test_params params;
  params.search_type = race.search;
  params.context_bound = race.limit;
  params.iteration_count = race.limit;
  params.output_stream = &log;
  params.progress_stream = &progress;
  Exploring::race = &race;
  Exploring::settings = &params;
  Exploring::fault.clear();
  race.threads == 2 ? rl::simulate<Suite<2>>(params) : rl::simulate<Suite<3>>(params);
  const bool has_steps = Exploring::fault.empty() || race.repeatable;
  return {params.test_result, params.stop_iteration, (has_steps ? std::string(log.str()) : "") + Exploring::fault};
}

}  // namespace ecache::kit
