#include "kube/api/write_queue.hpp"

#include <fmt/core.h>

#include "kube/api/log.hpp"

namespace ecache::kube::api {

void WriteQueue::push(const std::string& space, Write write, bool first) {
  std::deque<Write>& waiting = lanes_[space].waiting;
  waiting.insert(first ? waiting.begin() : waiting.end(), std::move(write));
}

std::size_t WriteQueue::backlog(bool with_troubled) const {
  std::size_t writes = 0;
  for (const auto& [space, lane] : lanes_) {
    if (with_troubled || !lane.troubled) writes += lane.waiting.size();
  }
  return writes;
}

// Each write in flight holds a connection, so the slow ones have limits too. The last half of the connections are kept
// for lanes that have none.
WriteQueue::Lanes::iterator WriteQueue::next_lane() {
  auto best = lanes_.end();
  if (taken_ >= places_ || in_flight_ >= 32 * places_) return best;
  const std::size_t lane_limit = in_flight_ < 16 * places_ ? 4 * places_ : 1;
  const auto rank = [](const Lane& lane) { return std::pair(lane.in_flight, lane.served); };
  for (auto at = lanes_.begin(); at != lanes_.end(); ++at) {
    const Lane& lane = at->second;
    if (lane.waiting.empty() || lane.in_flight >= lane_limit) continue;
    if (best == lanes_.end() || rank(lane) < rank(best->second)) best = at;
  }
  return best;
}

void WriteQueue::dispatch() {
  for (auto lane = next_lane(); lane != lanes_.end(); lane = next_lane()) {
    // A write that is no longer wanted does not use up its lane's turn, so thousands of them cost one search.
    std::deque<Write>& waiting = lane->second.waiting;
    for (const std::size_t before = started_; started_ == before && !waiting.empty();) {
      const Write write = std::move(waiting.front());
      waiting.pop_front();
      if (std::optional<Request> request = write()) start(lane, write, *std::move(request));
    }
  }
  std::erase_if(lanes_, [](const auto& lane) { return lane.second.waiting.empty() && lane.second.in_flight == 0; });
}

void WriteQueue::start(Lanes::iterator lane, const Write& write, Request request) {
  ++taken_;
  ++in_flight_;
  ++lane->second.in_flight;
  lane->second.served = ++started_;

  // The answer or the timer, whichever comes first, gives the place back.
  const auto give_back = [this, lane, has_place = std::make_shared<bool>(true)](bool troubled) {
    if (!*has_place) return;
    *has_place = false;
    --taken_;
    lane->second.troubled = troubled;
  };
  client_.after(250ms, [give_back] { give_back(true); });

  request.done = [this, lane, write, give_back, path = request.path, done = request.done](const Reply& reply) {
    const bool failed = !reply.ok() && reply.status != 404 && reply.status != 409;  // Those two are only lost races.
    give_back(failed);
    client_.after(failed ? penalty_ : 0s, [this, lane] {
      --in_flight_;
      --lane->second.in_flight;
    });
    if (reply.status != 429 || reply.sends > 1) return done(reply);
    log(fmt::format("{}: 429; trying again", path));
    push(lane->first, write, true);
  };
  client_.send(std::move(request));
}

}  // namespace ecache::kube::api
