// A cluster that is drawn from forms, and changed one field at a time. It writes down the events.
#pragma once

#include <deque>

#include "proptests/conform/stories/plot.hpp"

namespace ecache::conform {

// A name, and the object that has it for now.
struct Actor {
  const Form* form;
  json identity;        // Its kind and name, and whatever else never changes.
  bool stays = false;   // It is never deleted,
  bool frozen = false;  // or changed at all.
  Draft draft{};
  std::shared_ptr<const json> object{};  // Null while it is absent.
  std::shared_ptr<const json> told{};    // As the story last had it.
};

// The same field, edited in the same way, in any object of one form.
using Category = std::pair<const Form*, Edit>;

struct Change {
  Actor* actor;
  Draft draft;
  std::shared_ptr<const json> object;
  Category category{};
  int odds = 100;  // See relative_odds(). A walk that follows them keeps rare fields rare.
};

class Stage {
 public:
  // Adds the cluster's objects to the story.
  Stage(Plot plot, std::uint64_t seed);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  // The pod that the story asks about. It is not in the model, and changes to it make no event.
  [[nodiscard]] Actor& subject() { return *subject_; }
  [[nodiscard]] const model::Model& model() const { return model_; }
  [[nodiscard]] model::Model model_after(const Change& change) const;
  [[nodiscard]] const json* find(const std::string& kind, const std::string& space, const std::string& name) const;

  // These change nothing.
  Change propose();  // One field, or whether one object exists. It favours what has been proposed least.
  Change propose_subject();
  static Change undoing(const Change& change) { return {change.actor, change.actor->draft, change.actor->object}; }

  // Has a category proposed less often from now on.
  void retire(const Category& category) { proposals_[category] += 20; }

  // Changes the model, and not yet the story.
  void apply(const Change& change);
  // Adds an event for each object that has changed since the last time. False if none has.
  bool publish();
  // Tells how one object becomes another, of which either may be null. Returns the latter, with its uid.
  std::shared_ptr<const json> update(const std::shared_ptr<const json>& before,
                                     const std::shared_ptr<const json>& after);
  std::string new_uid() { return std::to_string(++uids_); }

  Plot plot;
  Dice dice;
  Story story;

 private:
  void cast_cluster();
  void cast_storage();
  Actor& cast(const Form& form, const char* version, const char* kind, const std::string& name,
              const char* space = nullptr);
  [[nodiscard]] std::shared_ptr<const json> object_of(const Actor& actor, const Draft& draft) const;
  void list_spots();

  bool merges_constraints_;
  std::deque<Form> forms_;
  std::deque<Actor> actors_;
  Actor* subject_ = nullptr;
  model::Model model_;
  std::vector<std::pair<Actor*, Spot>> spots_;  // Empty once a change has outdated it.
  std::map<Category, int> proposals_;
  int uids_ = 0;
};

}  // namespace ecache::conform
