// Requests and timers on one thread, the loop. Every callback runs there, so what they share needs no lock.
// Other threads may call wake(), and nothing else.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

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
  bool cut = false;  // The server was answering with a 200 when the connection broke or the body grew too large.
  std::string body;  // Less the lines that were passed on.
  std::string why;   // For the log.

  bool ok() const { return status / 100 == 2; }
};

struct Request {
  const char* method = "GET";
  std::string path;
  std::string body{};
  std::function<void(const Reply&)> done{};        // After a failure, it is put off for as long as Retry-After says.
  std::function<bool(const std::string&)> line{};  // For a watch. False ends it.
  Clock::duration patience = 32s;                  // With silence. An admission webhook may take 30 s.
};

struct Backoff {
  Clock::duration limit = 10s, delay = 250ms;

  Clock::duration next() { return std::exchange(delay, std::min(2 * delay, limit)); }
};

class Client {
 public:
  explicit Client(Endpoint endpoint);  // Throws InputError.
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  void send(Request request);
  void after(Clock::duration delay, Task task) { timers_.emplace(Clock::now() + delay, std::move(task)); }

  // Waits for something to happen, or for wake(), and runs the callbacks. False once the file descriptor is readable.
  bool turn(int stop = -1);
  void wake();

 private:
  struct Transfer;
  using TransferPtr = std::shared_ptr<Transfer>;

  void read_token();
  void finish(const TransferPtr& transfer, int result);

  Endpoint endpoint_;
  bool loopback_;
  std::string token_;
  void* multi_ = nullptr;
  std::map<void*, TransferPtr> running_;
  std::multimap<Clock::time_point, Task> timers_;
};

}  // namespace ecache::kube::api
