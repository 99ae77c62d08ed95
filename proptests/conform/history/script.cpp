// Rounds are short. A later event mends most lost wake-ups, so one shows only if it was for the last events of a round.
#include "proptests/conform/history/script.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "proptests/generate/parts.hpp"

namespace ecache::conform::history {
namespace {

using nlohmann::json;

class ScriptWriter {
 public:
  explicit ScriptWriter(std::uint64_t seed) : dice_(~seed) {
    // A lone worker has nobody to cover for a signal that it missed. Several get in each other's way.
    script_.text = fmt::format(R"({{"type":"START","workers":{}}})", 1 + seed % 3) + "\n";
  }

  Script write(const generate::Story& story) {
    for (std::size_t next = 0; next < story.size();) {
      const std::size_t end = std::min(story.size(), next + dice_.pick({1, 2, 3, 4, 6, 10}));
      std::map<std::string, int> writers;  // An object has one for the round, so that its events stay in order.
      for (; next < end; ++next) {
        const generate::Event& event = story[next];
        send(event, writers.try_emplace(event.key(), dice_.below(kWriters)).first->second);
        if (dice_.percent(20)) forget();
        if (dice_.percent(50)) ask();
      }
      script_.text += "{\"type\":\"IDLE\"}\n";
      ++script_.rounds;
    }
    return script_;
  }

 private:
  static constexpr int kWriters = 2, kReaders = 2;
  using Object = std::shared_ptr<const json>;

  void add(int thread, std::string_view type, const std::string& fields) {
    script_.text += fmt::format(R"({{"thread":{},"type":"{}",{}}})", thread, type, fields) + "\n";
    ++(type == "ASK" ? script_.questions : script_.writes);
  }

  void send(const generate::Event& event, int writer) {
    const json& object = *event.object;
    add(writer, event.type, R"("object":)" + object.dump());
    if (object["kind"] != "Pod") return;
    std::erase_if(unbound_, [&](const generate::Event& old) { return old.key() == event.key(); });
    if (event.type == "DELETED" || object["spec"].contains("nodeName")) return;
    unbound_.push_back(event);
    if (event.type == "ADDED") askable_.push_back(event.object);
  }

  // The script cannot know whether the pod will be assumed by then. If it is not, nothing happens.
  void forget() {
    if (unbound_.empty()) return;
    const json& metadata = (*unbound_[dice_.below(unbound_.size())].object)["metadata"];
    const std::string pod = metadata["namespace"].get<std::string>() + "/" + metadata["name"].get<std::string>();
    add(dice_.below(kWriters), "FORGET", fmt::format(R"("pod":{},"uid":{})", json(pod).dump(), metadata["uid"].dump()));
  }

  // About one of the latest pods, and often from both readers, so that they and the workers want the same tables.
  void ask() {
    if (askable_.empty()) return;
    const std::size_t age = dice_.below(std::min<std::size_t>(askable_.size(), 3));
    const std::string fields = R"("object":)" + askable_[askable_.size() - 1 - age]->dump();
    for (int reader = kWriters; reader < kWriters + kReaders; ++reader) {
      if (dice_.percent(75)) add(reader, "ASK", fields);
    }
  }

  generate::Dice dice_;
  Script script_;
  std::vector<generate::Event> unbound_;  // The live pods that have no node in the story.
  std::vector<Object> askable_;           // Every pod that arrived without one.
};

}  // namespace

Script write_script(const generate::Story& story, std::uint64_t seed) { return ScriptWriter(seed).write(story); }

}  // namespace ecache::conform::history
