// Looks for a seed that fails. Runs happen in a child process, so that a crash or an endless loop is one more way to
// fail.
#pragma once

#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <system_error>

#include "kit/parts/fault.hpp"

namespace ecache::kit {

struct Failure {
  std::uint64_t seed;
  std::string fault;

  bool operator==(const Failure&) const = default;
};

using FaultOfSeed = std::function<std::string(std::uint64_t)>;

// In memory that the child shares with its parent.
struct Progress {
  std::uint64_t seed;
  std::array<char, 2048> fault;
};

inline void flush_output() {
  std::cout.flush();
  std::fflush(stdout);
}

// NOLINTNEXTLINE(bugprone-exception-escape): an exception must end the child, and not unwind into its parent's code.
[[noreturn]] inline void search_as_child(Progress& progress, std::uint64_t first, std::uint64_t count,
                                         const FaultOfSeed& fault_of) noexcept {
  itimerval patience{};
  patience.it_value.tv_sec = 5;  // Of CPU time, for one run.
  std::string fault;
  try {
    for (std::uint64_t done = 0; done < count && fault.empty(); ++done) {
      progress.seed = first + done;
      setitimer(ITIMER_VIRTUAL, &patience, nullptr);
      fault = fault_of(progress.seed);
    }
  } catch (const Fault& thrown) {
    fault = thrown.what();
  }
  fault.copy(progress.fault.data(), progress.fault.size() - 1);
  flush_output();
  _exit(0);
}

// Calls `fault_of` with `count` seeds in turn, until it returns a fault or the child dies.
inline std::optional<Failure> first_failure(std::uint64_t first, std::uint64_t count, const FaultOfSeed& fault_of) {
  void* const shared = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  Progress& progress = *new (shared) Progress{};
  flush_output();
  const pid_t child = fork();
  if (child == 0) search_as_child(progress, first, count, fault_of);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) throw std::system_error(errno, std::generic_category(), "fork");

  Failure failure{progress.seed, progress.fault.data()};
  munmap(shared, sizeof(Progress));
  if (status != 0) failure.fault = "a crash, with signal " + std::to_string(WTERMSIG(status));
  if (WTERMSIG(status) == SIGVTALRM) failure.fault = "an endless loop";
  return failure.fault.empty() ? std::nullopt : std::optional(failure);
}

}  // namespace ecache::kit
