// Stories in few words. An event is a kind, a name and words from the table in script.cpp; ";" parts events:
//
//   Node n zone=a cpu=2; Pod p app=web on=n; -Pod p
//
// An event states its whole object, and "-" deletes it. Unless told otherwise, a node has 4 CPUs and a pod asks for 1.
#pragma once

#include "proptests/lockstep/lockstep.hpp"

namespace ecache::lockstep {

std::vector<Input> parse(std::string_view events);
inline Input parse_one(std::string_view event) { return parse(event).at(0); }

// A Lockstep that speaks in words, so all that a story sees has been checked against the model too.
class Script : public Lockstep {
 public:
  explicit Script(std::string_view events = "", const Options& options = {}) : Lockstep(options) { tell(events); }

  Script& tell(std::string_view events);
  // The nodes on which a pod fits, such as "m n".
  std::string fits(std::string_view pod, Race* race = nullptr);
  // How many evaluations it takes to find that out.
  std::size_t cost(std::string_view pod);
  // Where a pod would preempt, and whom, such as "n: a b". Empty if it would not.
  std::string preempts(std::string_view pod, Race* race = nullptr);
  // One attempt: "p:n" if p went to n, "p:refused" or "p:conflict". Empty if there was none to make.
  // With preemption also "p:n,evicts=a+b", "p:nominated=n,evicts=a,outbids=q" or "p:refused,outbids=p".
  std::string attempt(Race* race = nullptr);
  // All attempts until the queue is idle, with spaces between them.
  std::string attempts();
  // Does the caller's part for the attempts so far: see Lockstep::follow_up().
  Script& follow_up();

 private:
  void remember(const Result& result);

  std::vector<Result> unanswered_;
};

}  // namespace ecache::lockstep
