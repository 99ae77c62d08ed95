#include "proptests/conform/port.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <system_error>

namespace ecache::conform {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kMostOutput = 16 << 20;  // And a hundred bytes for each of the input.

template <class Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(checked(number)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

// Ctrl-C does not reach the child's group, so it is passed on.
std::atomic<pid_t> running_group = 0;

void end_with_child(int number) {
  if (const pid_t group = running_group; group != 0) kill(-group, SIGKILL);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// A program in a process group of its own, so that whatever a wrapper script has started ends with it.
class Child {
 public:
  Child(std::vector<std::string> command, const Descriptor& input, const Descriptor& output, bool quiet) {
    std::vector<char*> arguments(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    if (quiet) posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    const int error = posix_spawnp(&id_, arguments[0], &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + command[0]);
    running_group = id_;
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, end_with_child);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    kill(-id_, SIGKILL);
    running_group = 0;
    waitpid(id_, nullptr, 0);
  }

  // Throws if it ended badly. It is not reaped, so that its id stays ours until the destructor.
  [[nodiscard]] bool ended() const {
    siginfo_t end = {};
    checked(waitid(P_PID, id_, &end, WEXITED | WNOHANG | WNOWAIT));
    if (end.si_pid == 0) return false;
    if (end.si_code != CLD_EXITED) throw Crashed(fmt::format("was ended by signal {}", end.si_status));
    if (end.si_status != 0) throw Crashed(fmt::format("exited with status {}", end.si_status));
    return true;
  }

 private:
  pid_t id_ = 0;
};

// Appends what arrives within a millisecond, and says whether anything did.
bool read_some(const Descriptor& source, std::string& output) {
  pollfd watched = {source.get(), POLLIN, 0};
  if (poll(&watched, 1, 1) <= 0) return false;
  std::array<char, 1 << 16> buffer;  // NOLINT(*-member-init): read() fills it.
  output.append(buffer.data(), checked(read(source.get(), buffer.data(), buffer.size())));
  return true;
}

}  // namespace

std::string Port::run(const std::string& input) const {
  const Descriptor story(memfd_create("story", MFD_CLOEXEC));
  for (std::size_t done = 0; done < input.size();) {
    done += checked(pwrite(story.get(), input.data() + done, input.size() - done, static_cast<off_t>(done)));
  }
  std::array<int, 2> ends = {};
  checked(pipe2(ends.data(), O_CLOEXEC));
  const Descriptor source(ends[0]);
  const Descriptor sink(ends[1]);
  const Child child(command, story, sink, quiet);

  const auto deadline = Clock::now() + timeout;
  std::string output;
  while (true) {
    const bool ended = child.ended();  // Asked first, or its last words could be missed.
    if (!read_some(source, output) && ended) return output;
    if (output.size() > kMostOutput + 100 * input.size()) throw Misbehaved("printed without end");
    if (Clock::now() > deadline) throw Misbehaved(fmt::format("did not finish within {:.4g} s", timeout.count()));
  }
}

}  // namespace ecache::conform
