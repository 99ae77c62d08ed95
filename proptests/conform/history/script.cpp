// Rounds are short. A later event mends most lost wake-ups, so one shows only if it was for the last events of a round.
#include "proptests/conform/history/script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "proptests/conform/placements.hpp"
#include "proptests/conform/stories/events.hpp"
#include "proptests/generate/parts.hpp"

namespace ecache::conform::history {
namespace {

std::string name_of(const json& pod) {
  return pod["metadata"]["namespace"].get<std::string>() + "/" + pod["metadata"]["name"].get<std::string>();
}

class ScriptWriter {
 public:
  explicit ScriptWriter(std::uint64_t seed) : dice_(~seed) {
    // A lone worker has nobody to cover for a signal that it missed. Several get in each other's way.
    script_.text = fmt::format(R"({{"type":"START","workers":{}}})", 1 + seed % 3) + "\n";
  }

  Script write(const Story& story) {
    for (std::size_t next = 0; next < story.size();) {
      const std::size_t end = std::min(story.size(), next + dice_.pick({1, 2, 3, 4, 6, 10}));
      std::map<std::string, int> writers;  // An object has one for the round, so that its events stay in order.
      if (dice_.percent(30)) forget_several();
      for (; next < end; ++next) {
        const Event& change = story[next];
        const int writer = writers.try_emplace(change.key(), dice_.below(kWriters)).first->second;
        if (change.type != "DELETED") flicker(change, writer);
        send(change, writer);
        if (change.type == "DELETED") flicker(change, writer);
      }
      script_.text += "{\"type\":\"IDLE\"}\n";
      ++script_.rounds;
      guess_.schedule();
    }
    return script_;
  }

 private:
  static constexpr int kWriters = 2, kReaders = 3;
  static constexpr std::size_t kRemembered = 5;
  using Object = std::shared_ptr<const json>;

  void add(int thread, std::string_view type, const std::string& fields) {
    script_.text += fmt::format(R"({{"thread":{},"type":"{}",{}}})", thread, type, fields) + "\n";
    ++(type == "ASK" ? script_.questions : script_.writes);
  }

  // Makes a change and takes it back, a few times in quick succession, where an API server would allow that. A pending
  // pod that comes and goes keeps the queue's lists busy. Anything else makes an answer that mixes two states likely.
  void flicker(const Event& change, int writer) {
    const json& object = *change.object;
    const bool edits_node = change.type == "MODIFIED" && object["kind"] == "Node";
    if (latest_.empty() || (change.type == "MODIFIED" && !edits_node)) return;
    // The rarer a kind of event is in a story, the more it needs repeating.
    const int share_of_pods = is_question(event("ADDED", object)) ? 6 : 30;
    if (!dice_.percent(object["kind"] == "Pod" ? share_of_pods : 70)) return;
    const Event old = edits_node ? nodes_.at(change.key()) : change;
    for (int count = dice_.pick({1, 2, 3}); count > 0; --count) {
      json namesake = object;
      namesake["metadata"]["uid"] = std::to_string(dice_.roll() >> 16);  // A uid never comes back.
      send(edits_node ? change : event("ADDED", namesake), writer);
      send(edits_node ? old : event("DELETED", namesake), writer);
    }
  }

  // By chance, an event seldom falls between a choice and its commit and also spoils that choice. So if it could spoil
  // a pod's, that pod is forgotten first, which starts an attempt. A question or two give the attempt a head start
  // that suits a program of any speed. One more, afterwards, shows whether the commit had come yet.
  void send(const Event& change, int writer) {
    const std::string pod = spoilt_by(change);
    if (!pod.empty()) {
      forget(pod, writer);
      for (int count = dice_.pick({0, 1, 1, 1, 2}); count > 0; --count) ask(unbound_.at(pod), writer);
    }
    add(writer, change.type, R"("object":)" + change.object->dump());
    if (!pod.empty()) ask(unbound_.at(pod), writer);
    const model::Model before = guess_;
    note(change);
    ask_readers(before);
    if (!pod.empty()) guess_.schedule();
  }

  void note(const Event& change) {
    const json& object = *change.object;
    if (object["kind"] == "Node") nodes_.insert_or_assign(change.key(), Event{"MODIFIED", change.object});
    if (object["kind"] == "Pod" && !object["spec"].contains("nodeName")) unbound_[name_of(object)] = change.object;
    if (!play(guess_, change)) return;
    latest_.push_front({change.object, std::get<model::Ref<model::Pod>>(model::decode(object))});
    if (latest_.size() > kRemembered) latest_.pop_back();
  }

  // Up to `most` of them.
  std::vector<std::string> some_assumed(std::size_t most) {
    std::vector<std::string> pods;
    for (const auto& [pod, object] : unbound_) {
      if (guess_.is_assumed(pod)) pods.insert(pods.begin() + dice_.below(pods.size() + 1), pod);
    }
    pods.resize(std::min(pods.size(), most));
    return pods;
  }

  // An assumed pod that, tried again, would choose a node that the event takes from it. Empty if none is found.
  std::string spoilt_by(const Event& change) {
    for (const std::string& pod : some_assumed(6)) {
      model::Model trial = guess_;
      trial.forget(pod);
      const std::string node = model::best_node(trial.verdict(pod));
      play(trial, change);
      // Events that end a pod's wait are common, and would crowd out the others.
      if (!trial.is_pending(pod) && dice_.percent(80)) continue;
      if (!node.empty() && check_fit(trial, {pod, node})) return pod;
    }
    return "";
  }

  // Then the workers compete for the same room and the same domains.
  void forget_several() {
    for (const std::string& pod : some_assumed(4)) forget(pod, dice_.below(kWriters));
  }

  void forget(const std::string& pod, int thread) {
    const json& uid = (*unbound_.at(pod))["metadata"]["uid"];
    add(thread, "FORGET", fmt::format(R"("pod":{},"uid":{})", json(pod).dump(), uid.dump()));
    guess_.forget(pod);
  }

  void ask(const Object& pod, int thread) { add(thread, "ASK", R"("object":)" + pod->dump()); }

  // About the latest pods whose answers have just changed. Those are often alike, so the readers want some of the same
  // tables, and not all.
  void ask_readers(const model::Model& before) {
    std::vector<Object> affected;
    for (const auto& [object, pod] : latest_) {
      if (before.verdict(*pod).scores != guess_.verdict(*pod).scores) affected.push_back(object);
    }
    if (affected.empty() && !latest_.empty() && dice_.percent(10)) affected.push_back(latest_.front().first);
    if (affected.empty()) return;
    const std::size_t first = dice_.below(affected.size());
    for (int reader = 0; reader < kReaders; ++reader) {
      ask(affected[(first + reader) % affected.size()], kWriters + reader);
    }
  }

  generate::Dice dice_;
  Script script_;
  model::Model guess_;  // The state of one possible run. A real run may differ, which only blunts the aim.
  std::map<std::string, Event> nodes_;                            // By key, the event that would restore each.
  std::map<std::string, Object> unbound_;                         // Each pod's last version that had no node.
  std::deque<std::pair<Object, model::Ref<model::Pod>>> latest_;  // The last pods to arrive pending, newest first.
};

}  // namespace

Script write_script(const Story& story, std::uint64_t seed) { return ScriptWriter(seed).write(story); }

}  // namespace ecache::conform::history
