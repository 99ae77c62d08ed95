// Watch events for tiny clusters, with few names, labels and pod shapes, so that collisions are common.
// Every object is one that an API server would store, defaults included, and every update one that it would allow.
// For RapidCheck, see gen.hpp.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <map>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace ecache::generate {

// What a story may use beyond the local rules, which every story uses. See spec/manual/conform.md.
struct Features {
  bool topology = true;
  bool volumes = true;
  bool extras = true;
  bool csi = true;
  bool preemption = false;  // It crowds the cluster, which leaves the scores little to do.
  bool profiles = false;    // Pods name schedulers, for which configuration() has profiles.
};

struct Event {
  std::string type;  // ADDED, MODIFIED or DELETED. Or one of the queue's commands, whose arguments are the object.
  std::shared_ptr<const nlohmann::json> object;
  bool replaces = false;  // A MODIFIED with a new uid, as after a watch that missed a deletion.

  [[nodiscard]] bool is_command() const { return type == "SCHEDULE" || type == "FORGET" || type == "COUNT"; }
  // "Kind/namespace/name", or a command's type. Events with different keys are valid in any order, so keys can share
  // out a story among writer threads.
  [[nodiscard]] std::string key() const;
  // One line of JSON, without its line end.
  [[nodiscard]] std::string line() const;
};

std::ostream& operator<<(std::ostream& out, const Event& event);

using Story = std::vector<Event>;

// The objects that a story has made so far. It is a value, and its size is bounded however long the story runs.
class World {
 public:
  // The seed fixes the pod shapes, and which of the features this world dwells on.
  World(Features features, std::uint64_t seed);

  // Events that furnish an empty world. Like draw(), it does not note them.
  [[nodiscard]] Story opening() const;
  // An event that could come next, as a pure function of the world and `seed`.
  [[nodiscard]] Event draw(std::uint64_t seed) const;
  // The event that binds a live pod, "namespace/name", as the API server would confirm an assumption.
  [[nodiscard]] Event bind(const std::string& pod, const std::string& node) const;
  void note(const Event& event);
  // Draws and notes the world's own endless sequence of events.
  Event next();

 private:
  friend class Author;

  Features features_;
  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
  std::map<std::string, std::shared_ptr<const nlohmann::json>> live_;
  std::shared_ptr<const nlohmann::json> just_asked_;    // The pending pod that the last event added, if it did.
  std::shared_ptr<const nlohmann::json> just_claimed_;  // Or the ephemeral claim.
};

// A world's opening, and then `length` more events.
Story story(Features features, std::uint64_t seed, std::size_t length);

// A KubeSchedulerConfiguration that ecache accepts. It is no object of a world, and has no key().
Event configuration(std::uint64_t seed);

// Each event carries its whole object, so any subsequence of a story is valid for a reader that takes ADDED and
// MODIFIED alike and ignores the deletion of what it lacks. This makes one valid for a strict reader too.
Story repair(const Story& subsequence);

}  // namespace ecache::generate
