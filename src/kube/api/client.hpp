// Requests and timers on one thread, the loop. Every callback runs there, so what they share needs no lock.
// Other threads may call post(), and nothing else.
#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace ecache::kube::api {

using Clock = std::chrono::steady_clock;
using Task = std::function<void()>;
using namespace std::chrono_literals;

constexpr auto kWatchTime = 60s;  // After which the server is asked to end a watch. A silent one is then found out.

struct Endpoint {
  std::string server, token_file, ca_file;
};

struct Reply {
  long status = 0;   // None, if the exchange did not finish.
  int sends = 0;     // That may have taken effect. libcurl itself sends again when a kept connection dies.
  std::string body;  // Less the lines that were passed on.
  std::string why;   // For the log.

  bool ok() const { return status / 100 == 2; }
};

struct Request {
  const char* method = "GET";
  std::string path;
  std::string body{};
  std::function<void(const Reply&)> done{};
  std::function<bool(std::string_view)> line{};  // For a watch. False ends it.
};

class Backoff {
 public:
  Clock::duration next() { return std::exchange(delay_, std::min<Clock::duration>(2 * delay_, 10s)); }

 private:
  Clock::duration delay_ = 250ms;
};

class Client {
 public:
  explicit Client(Endpoint endpoint);  // Throws InputError.
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // Writes wait for one of a few places in flight. A 429 is not an answer: the request is made again when it says.
  void send(Request request);
  void after(Clock::duration delay, Task task) { timers_.emplace(Clock::now() + delay, std::move(task)); }
  // Blocks while writes are backed up, so that the caller's decisions do not grow old in a queue.
  void post(Task task);

  // Until the file descriptor is readable.
  void run(int stop);
  // From now on post() does nothing.
  void close();

 private:
  struct Transfer;
  using TransferPtr = std::shared_ptr<Transfer>;

  void read_token();
  void start(const TransferPtr& transfer);
  void pass_lines(Transfer& transfer);
  void finish(const TransferPtr& transfer, int result);
  void run_tasks();

  Endpoint endpoint_;
  bool loopback_;
  std::string token_;
  void* multi_ = nullptr;
  std::map<void*, TransferPtr> running_;
  std::deque<TransferPtr> queued_;
  std::size_t writes_ = 0;  // In flight, or waiting out a 429.
  std::multimap<Clock::time_point, Task> timers_;

  std::mutex mutex_;  // For the rest.
  std::condition_variable taken_;
  std::vector<Task> posted_;
  bool closed_ = false;
};

std::string escaped(std::string_view text);  // For a URL.
void log(std::string_view text);

}  // namespace ecache::kube::api
