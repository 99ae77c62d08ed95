// An engine and the threads that use it. They all last as long as it does, since ThreadSanitizer keeps a little
// memory for every thread that there ever was.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <thread>
#include <vector>

#include "stress/team.hpp"
#include "stress/threads/callers.hpp"

namespace ecache::stress {

class Rig {
 public:
  explicit Rig(const Options& options);
  ~Rig();
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;

  // The writers delete all that they made before and play some of the script, while readers ask about its pods.
  // Then comes the quiet phase. The seed fixes what each thread sets out to do, but not how they interleave.
  History<Step> round(const Script& script, std::uint64_t seed);
  // Deletes everything, after which the script is no longer needed.
  History<Step> clear();

  Stats stats() { return callers_.engine.stats(); }

 private:
  static constexpr std::size_t kReaders = 2, kWorkers = 2;

  void write(std::size_t number, const Script& script, std::size_t length, std::minstd_rand dice);
  void delete_all(Writer& writer);
  void read(History<Step>& log, const Script& script, std::size_t questions, std::minstd_rand dice);
  bool await_workers(History<Step>& log);
  History<Step> rest();

  Callers<kube::Engine> callers_;
  std::array<History<Step>, kReaders + kWorkers> logs_;  // Each thread has its own, which adds no order between them.
  std::vector<std::jthread> workers_;
  std::vector<std::function<void()>> shares_;  // Of this round: the writers', then the readers'.
  Team team_{kWriters + kReaders, [this](unsigned member) { shares_[member](); }};
};

}  // namespace ecache::stress
