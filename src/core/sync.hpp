// The one policy through which the core synchronises. Relacy supplies another, and so runs the code that ships.
#pragma once

#include <condition_variable>
#include <mutex>
#include <utility>

namespace ecache {

struct StdSync {
  using mutex = std::mutex;
  using condition_variable = std::condition_variable;

  // Plain data that threads share. Each use says whether it reads or writes, so that a checker can see a race.
  template <class T>
  class var {
   public:
    explicit var(T value = T{}) : value_(std::move(value)) {}
    const T& read() const { return value_; }
    T& write() { return value_; }

   private:
    T value_;
  };
};

}  // namespace ecache
