// Watch events: {"type": "ADDED", "object": {...}}.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "kube/configuration.hpp"
#include "kube/object.hpp"

namespace ecache::kube {

struct Admission;
class Field;

struct Event {
  bool added;
  Object object;
};

// Decodes events in order, and remembers what admission needs of them. For one thread at a time.
class EventDecoder {
 public:
  // Only preemption needs `budgets`. Without it they are passed over, so that a faulty one stops nothing.
  explicit EventDecoder(const Configuration& configuration = {}, bool budgets = true);
  ~EventDecoder();
  EventDecoder(const EventDecoder&) = delete;
  EventDecoder& operator=(const EventDecoder&) = delete;

  // Nothing, for a bookmark or a kind that scheduling does not read. Both throw InputError.
  std::optional<Event> decode(const Field& event);
  std::optional<Event> decode(std::string json);

 private:
  std::unique_ptr<Admission> admission_;
  bool budgets_;
};

// Calls `visit` with each event of a file, or of "-". JSON events are passed on as their last line arrives, so the
// other end of a pipe may wait for the answer. `obey` sees each value first, and returns true if it was a command of
// the caller's own and so no event. Throws InputError.
void read_events(const std::string& path, const std::function<void(const Event&)>& visit,
                 EventDecoder decoder = EventDecoder(), const std::function<bool(const Field&)>& obey = {});

}  // namespace ecache::kube
