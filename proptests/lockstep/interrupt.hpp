// Races without threads. Another thread's write can take effect only while we hold no lock, and we can notice it only
// when we next take one. So running the write just there, on this thread, gives each interleaving in turn.
#pragma once

#include <functional>

namespace ecache::lockstep {

// Runs `call`. A moment is when it is about to take a lock while it holds none; they count from 0. Runs `other` at the
// given moment and returns true, unless `call` returns before that.
bool interrupt(int moment, const std::function<void()>& call, const std::function<void()>& other);

}  // namespace ecache::lockstep
