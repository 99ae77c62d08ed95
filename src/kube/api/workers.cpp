#include "kube/api/workers.hpp"

namespace ecache::kube::api {

Workers::Workers(Engine& engine, int count, Task wake_loop) : engine_(engine), wake_loop_(std::move(wake_loop)) {
  for (int i = 0; i < count; ++i) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

void Workers::resume() {
  const std::lock_guard lock(mutex_);
  paused_ = false;
  ++news_;
  changed_.notify_all();
}

void Workers::pause() {
  std::unique_lock lock(mutex_);
  paused_ = true;
  changed_.wait(lock, [&] { return busy_ == 0; });
}

std::vector<Engine::Result> Workers::take_results() {
  const std::lock_guard lock(mutex_);
  return std::exchange(results_, {});
}

void Workers::work(const std::stop_token& stop) {
  constexpr std::size_t kMaxResults = 32;  // So that they do not run far ahead of the loop.
  std::uint64_t idle_at = 0;               // The news after which this worker last found nothing to do.
  const auto may_work = [&] { return !paused_ && results_.size() < kMaxResults && news_ != idle_at; };
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, may_work)) {
    const std::uint64_t news = news_;
    ++busy_;
    lock.unlock();
    std::optional<Engine::Result> result = engine_.step();
    lock.lock();
    --busy_;
    if (result) {
      ++news_;
    } else {
      idle_at = news;
    }
    // The loop does not hear of mere failures, of which one new node can cause thousands.
    if (result && (result->committed != 0 || !result->outbid.empty())) {
      results_.push_back(*std::move(result));
      if (results_.size() == 1) wake_loop_();
    }
    changed_.notify_all();
  }
}

}  // namespace ecache::kube::api
