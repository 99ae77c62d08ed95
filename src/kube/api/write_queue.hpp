// Writes that wait their turn, in a lane for each namespace, so that one namespace's trouble stays its own.
//
// A few writes are in flight at a time. One that is slow to be answered stops counting among them, and the next place
// goes to the lane with the fewest in flight. So a lane whose writes hang soon stands aside for the others.
#pragma once

#include <deque>
#include <optional>

#include "kube/api/client.hpp"

namespace ecache::kube::api {

class WriteQueue {
 public:
  // Makes the request when its turn comes, or nothing if it is no longer wanted. After a 429 it is called again.
  using Write = std::function<std::optional<Request>()>;

  // A write that fails counts against its lane for `penalty` longer, which slows a lane where all fail.
  WriteQueue(Client& client, std::size_t places, Clock::duration penalty)
      : client_(client), places_(places), penalty_(penalty) {}

  void push(const std::string& space, Write write, bool first = false);
  // Starts the writes that there is room for. Nothing is sent at any other time.
  void dispatch();

  // How many writes wait. Those in troubled lanes may be left out, since waiting for them would hold up the rest.
  std::size_t backlog(bool with_troubled) const;

 private:
  struct Lane {
    std::deque<Write> waiting;
    std::size_t in_flight = 0;
    std::size_t served = 0;  // The value of `started_` when it last had a turn.
    bool troubled = false;   // Its last write failed or was slow.
  };
  using Lanes = std::map<std::string, Lane>;

  Lanes::iterator next_lane();
  void start(Lanes::iterator lane, const Write& write, Request request);

  Client& client_;
  std::size_t places_;
  Clock::duration penalty_;
  Lanes lanes_;
  std::size_t taken_ = 0, in_flight_ = 0, started_ = 0;  // Places; writes, with the slow ones; writes ever.
};

}  // namespace ecache::kube::api
