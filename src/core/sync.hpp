// The one policy through which the core synchronises. Relacy supplies another, and so runs the code that ships.
#pragma once

#include <condition_variable>
#include <mutex>
#include <utility>

namespace ecache {

struct StdSync {
  // Every lock is held for about a microsecond, and going to sleep on one costs ten, so it spins a little first.
  struct mutex : std::mutex {
    void lock() {
      for (int tries = 0; tries < 200; ++tries) {
        if (try_lock()) return;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
      }
      std::mutex::lock();
    }
  };

  struct condition_variable : std::condition_variable {
    void wait(std::unique_lock<mutex>& lock) {
      std::unique_lock<std::mutex> plain(*lock.mutex(), std::adopt_lock);
      std::condition_variable::wait(plain);
      plain.release();
    }
  };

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
