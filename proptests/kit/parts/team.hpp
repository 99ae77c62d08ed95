// Threads that each do their share of one job, again and again. The caller is one of them.
#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace ecache::kit {

// As std::barrier, which in libc++ counts inside the compiled library, out of ThreadSanitizer's sight.
class Barrier {
 public:
  explicit Barrier(unsigned size) : size_(size) {}

  void arrive_and_wait() {
    const unsigned phase = phase_;
    if (++arrived_ == size_) {
      arrived_ = 0;
      ++phase_;
      phase_.notify_all();
    }
    while (phase_ == phase) phase_.wait(phase);
  }

 private:
  const unsigned size_;
  std::atomic<unsigned> arrived_ = 0, phase_ = 0;
};

class Team {
 public:
  Team(unsigned size, std::function<void(unsigned)> share) : share_(std::move(share)), gate_(size) {
    for (unsigned i = 1; i < size; ++i) {
      others_.emplace_back([this, i] {
        while (round(i)) continue;
      });
    }
  }
  ~Team() {
    done_ = true;
    gate_.arrive_and_wait();
    for (std::thread& other : others_) other.join();
  }

  bool round(unsigned member = 0) {
    gate_.arrive_and_wait();
    if (done_) return false;
    share_(member);
    gate_.arrive_and_wait();
    return true;
  }

 private:
  std::function<void(unsigned)> share_;
  Barrier gate_;
  bool done_ = false;
  std::vector<std::thread> others_;
};

}  // namespace ecache::kit
