// Puts the queue's commands, and confirmations, between the events of any story. The model says which pods are assumed
// by then. A program that places them elsewhere still gets a valid story, as a confirmation may name any node.
#include "proptests/conform/stories/stories.hpp"
#include "proptests/generate/parts.hpp"

namespace ecache::conform {
namespace {

class Weaver {
 public:
  explicit Weaver(std::uint64_t seed) : dice_(~seed), eagerness_(dice_.pick({10, 25, 60})) {}

  Story weave(const Story& events) {
    for (const Event& each : events) {
      tell(agreeing(each));
      // A cluster's first nodes come with no pod in between, and may be hundreds.
      if (pods_.empty()) continue;
      if (dice_.percent(eagerness_)) tell(event("SCHEDULE"));
      if (dice_.percent(12)) confirm();
      if (dice_.percent(12)) forget();
    }
    tell(event("SCHEDULE"));
    return story_;
  }

 private:
  void tell(const Event& next) {
    play(model_, next);
    if (next.key().starts_with("Pod/")) pods_[next.key()] = next.object;
    story_.push_back(next);
  }

  // The story does not know which pods have been confirmed, and a pod never leaves its node.
  Event agreeing(Event next) {
    const auto node = confirmed_.find((*next.object)["metadata"]["uid"].get<std::string>());
    if (node == confirmed_.end()) return next;
    json pod = *next.object;
    pod["spec"]["nodeName"] = node->second;
    next.object = std::make_shared<const json>(std::move(pod));
    return next;
  }

  const model::PodState* some_pod(bool assumed) {
    std::vector<const model::PodState*> pods;
    for (const auto& [id, state] : model_.cluster().pods) {
      if (model_.is_assumed(id) == assumed) pods.push_back(&state);
    }
    return pods.empty() ? nullptr : pods[dice_.below(pods.size())];
  }

  void confirm() {
    const model::PodState* state = some_pod(true);
    if (state == nullptr) return;
    confirmed_[state->pod->uid] = dice_.percent(80) ? state->node() : dice_.node();
    tell(agreeing({"MODIFIED", pods_.at("Pod/" + state->pod->id)}));
  }

  // Now and then it must do nothing: the pod is not assumed, or the command is for an earlier pod of that name.
  void forget() {
    const model::PodState* state = some_pod(dice_.percent(80));
    if (state == nullptr) return;
    model::Pod named = *state->pod;
    if (dice_.percent(15)) named.uid = "earlier";
    tell(forget_command(named));
  }

  generate::Dice dice_;
  int eagerness_;  // The percentage of events that a SCHEDULE follows.
  model::Model model_;
  std::map<std::string, std::shared_ptr<const json>> pods_;  // By key.
  std::map<std::string, std::string> confirmed_;             // Their nodes, by uid.
  Story story_;
};

}  // namespace

Story with_queue(const Story& events, std::uint64_t seed) { return Weaver(seed).weave(events); }

}  // namespace ecache::conform
