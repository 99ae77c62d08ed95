// The threads that make attempts. They work only while the loop lets them, and only the loop calls what is here.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "kube/api/client.hpp"
#include "kube/engine.hpp"

namespace ecache::kube::api {

class Workers {
 public:
  // They start paused. `wake_loop` is called on their threads when there are results to take.
  Workers(Engine& engine, int count, Task wake_loop);

  // Lets them look for work. Call it again after writing to the engine, or taking results.
  void resume();
  // Returns once no attempt is under way. Until resume(), the engine changes only by the caller's hand.
  void pause();
  std::vector<Engine::Result> take_results();

 private:
  void work(const std::stop_token& stop);

  Engine& engine_;
  Task wake_loop_;
  std::mutex mutex_;  // For the rest.
  std::condition_variable_any changed_;
  std::vector<Engine::Result> results_;
  bool paused_ = true;
  int busy_ = 0;
  std::uint64_t news_ = 0;             // Counts the things that may have made work.
  std::vector<std::jthread> threads_;  // Last, so that they are stopped first.
};

}  // namespace ecache::kube::api
