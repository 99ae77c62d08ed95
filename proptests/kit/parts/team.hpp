// Threads that each do their share of one job, again and again. The caller is one of them.
#pragma once

#include <barrier>
#include <functional>
#include <thread>
#include <vector>

namespace ecache::kit {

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
  std::barrier<> gate_;
  bool done_ = false;
  std::vector<std::thread> others_;
};

}  // namespace ecache::kit
