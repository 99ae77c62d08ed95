#include "stress/sim/search.hpp"

#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <system_error>

namespace ecache::sim {
namespace {

// In memory that the child shares with its parent.
struct Progress {
  std::uint64_t seed;
  std::array<char, 2048> fault;
};

[[noreturn]] void search(Progress& progress, std::uint64_t first, std::uint64_t count,
                         const std::function<std::string(std::uint64_t)>& fault_of) noexcept {
  const itimerval patience{.it_interval = {}, .it_value = {.tv_sec = 5, .tv_usec = 0}};  // Of CPU time, for one run.
  std::string fault;
  for (std::uint64_t done = 0; done < count && fault.empty(); ++done) {
    progress.seed = first + done;
    setitimer(ITIMER_VIRTUAL, &patience, nullptr);
    fault = fault_of(progress.seed);
  }
  fault.copy(progress.fault.data(), progress.fault.size() - 1);
  std::fflush(stdout);
  _exit(0);
}

}  // namespace

std::optional<Failure> first_failure(std::uint64_t first, std::uint64_t count,
                                     const std::function<std::string(std::uint64_t)>& fault_of) {
  void* const shared = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  Progress& progress = *new (shared) Progress{};
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) search(progress, first, count, fault_of);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) throw std::system_error(errno, std::generic_category(), "fork");

  Failure failure{progress.seed, progress.fault.data()};
  munmap(shared, sizeof(Progress));
  if (status != 0) failure.fault = "a crash, with signal " + std::to_string(WTERMSIG(status));
  if (WTERMSIG(status) == SIGVTALRM) failure.fault = "an endless loop";
  return failure.fault.empty() ? std::nullopt : std::optional(failure);
}

std::uint64_t shrink(Plan& plan, std::uint64_t seed, const Player& play) {
  constexpr std::uint64_t kInterleavings = 300;  // One act less moves every later step, so the old one seldom does.
  for (std::size_t before = 0; std::exchange(before, plan.acts.size()) != plan.acts.size();) {
    for (std::size_t i = plan.acts.size(); i-- > 0;) {
      Plan smaller = plan;
      smaller.acts.erase(smaller.acts.begin() + static_cast<std::ptrdiff_t>(i));
      const auto failure = first_failure(seed, kInterleavings, [&](std::uint64_t tried) {
        close(STDERR_FILENO);  // Or each try would repeat a failed assertion's message.
        return play(smaller, tried, {}).fault;
      });
      if (!failure) continue;
      plan = std::move(smaller);
      seed = failure->seed;
    }
  }
  return seed;
}

}  // namespace ecache::sim
