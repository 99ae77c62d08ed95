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
        const int times = times_to_flicker(change);
        if (change.type != "DELETED") flicker(change, times, writer);
        send(change, writer);
        if (change.type == "DELETED") flicker(change, times, writer);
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

  // Most events are about pods. One about anything else that can spoil a choice is rare, and is repeated the most.
  int times_to_flicker(const Event& change) {
    const json& object = *change.object;
    if (latest_.empty() || !can_take_back(change)) return 0;
    if (object["kind"] != "Pod" && !spoilt_by(change).empty()) return 6;
    const bool waits = object["kind"] == "Pod" && !object["spec"].contains("nodeName");
    return dice_.percent(waits ? 6 : 25) ? dice_.pick({1, 2, 3}) : 0;
  }

  // An API server lets many fields move only one way, but not labels, nor anything of a node.
  [[nodiscard]] bool can_take_back(const Event& change) const {
    if (change.type != "MODIFIED" || (*change.object)["kind"] == "Node") return true;
    const auto is_label = [](const Difference& changed) { return changed.field.starts_with("metadata.labels"); };
    return std::ranges::all_of(differences(*versions_.at(change.key()), *change.object), is_label);
  }

  // Makes a change and takes it back, in quick succession. A pending pod that comes and goes keeps the queue's lists
  // busy. Anything else makes an answer that mixes two states likely.
  void flicker(const Event& change, int times, int writer) {
    for (; times > 0; --times) {
      if (change.type == "MODIFIED") {
        const Event back = {"MODIFIED", versions_.at(change.key())};
        send(change, writer);
        send(back, writer);
      } else {
        json namesake = *change.object;
        namesake["metadata"]["uid"] = std::to_string(dice_.roll() >> 16);  // A uid never comes back.
        send(event("ADDED", namesake), writer);
        send(event("DELETED", namesake), writer);
      }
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
    versions_[change.key()] = change.object;
    if (object["kind"] == "Pod" && !object["spec"].contains("nodeName")) unbound_[name_of(object)] = change.object;
    if (!play(guess_, change)) return;
    latest_.emplace_front(change.object, std::get<model::Ref<model::Pod>>(model::decode(object)));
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
  std::map<std::string, Object> versions_;                        // Each object's last, by its key.
  std::map<std::string, Object> unbound_;                         // Each pod's last version that had no node.
  std::deque<std::pair<Object, model::Ref<model::Pod>>> latest_;  // The last pods to arrive pending, newest first.
};

}  // namespace

Script write_script(const Story& story, std::uint64_t seed) { return ScriptWriter(seed).write(story); }

}  // namespace ecache::conform::history
