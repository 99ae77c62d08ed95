#include "kube/api/log.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "kube/text.hpp"

namespace ecache::kube::api {
namespace {

constexpr std::size_t kMaxBacklogBytes = std::size_t{1} << 20U;

struct Log {
  std::mutex mutex;
  std::condition_variable changed;
  std::string backlog;  // What is being written stays at its front.
  std::size_t dropped = 0;

  Log() { std::thread(&Log::write_forever, this).detach(); }

  void write_forever() {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [&] { return !backlog.empty(); });
      const std::string text = backlog;
      lock.unlock();
      // Not through stdio, whose lock the program needs in order to exit.
      const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
      lock.lock();
      backlog.erase(0, written > 0 ? written : text.size());
      if (dropped > 0) backlog += fmt::format("ecache: {} lines of this log were dropped\n", dropped);
      dropped = 0;
      changed.notify_all();
    }
  }
};

// Never destroyed, since its thread may still be stuck in a write when the program ends.
Log& the_log() {
  static Log& instance = *new Log;
  return instance;
}

}  // namespace

void log(std::string_view text) {
  Log& out = the_log();
  const std::lock_guard lock(out.mutex);
  if (out.backlog.size() < kMaxBacklogBytes) {
    out.backlog += "ecache: " + printable(text) + '\n';
  } else {
    ++out.dropped;
  }
  out.changed.notify_all();
}

void flush_log() {
  Log& out = the_log();
  std::unique_lock lock(out.mutex);
  out.changed.wait_for(lock, std::chrono::seconds(1), [&] { return out.backlog.empty(); });
}

}  // namespace ecache::kube::api
