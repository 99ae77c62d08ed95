// Holds each local filter to its promise, which is that only the changes that it declares can end a refusal.
//
// A broken promise loses a wake-up only if the pod then passes every other filter, and none of them happens to wake it.
// That can take thousands of stories to come about. This needs only that one filter changes its mind about one node.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/scheduler.hpp"

namespace ecache::kit {

template <class Profile>
class Narrowings {
  using Pod = typename Profile::Pod;
  using Keys = core::Keys<Profile>;

 public:
  // Notes which filters refuse the pod on which nodes.
  void note(const Pod& pod, const core::State& state) {
    const Keys keys(pod, state);
    keys.each_filter([&]<class Rule>(const auto& key) {
      if constexpr (!core::TallyRule<Rule>) {
        const auto refuses = [key](const core::State& now, Slot node) {
          return now.present(node) && core::call<&Rule::refuses>(key, now, node) != 0;
        };
        std::vector<Slot> nodes;
        for (Slot node = 0; node < state.slots; ++node) {
          if (refuses(state, node)) nodes.push_back(node);
        }
        if (nodes.empty()) return;
        Reads reads = core::narrowed<Rule>({{core::reads_of<Rule>(key)}}, key).front().reads;
        reads.push_back(core::read_of<Present>(kGrew));  // A node that joins wakes every class.
        noted_.push_back({pod, keys, Rule::kName, state.revision, reads, nodes, refuses});
      }
    });
  }

  // Says which of the noted refusals has ended with no change that would wake its pod, if any has. It forgets them all.
  std::optional<std::string> broken(const core::State& now) {
    for (const Refusals& noted : std::exchange(noted_, {})) {
      if (now.changed_since(noted.revision, noted.reads)) continue;
      for (const Slot node : noted.nodes) {
        if (!now.present(node) || noted.refuses(now, node)) continue;
        if (Keys(noted.pod, now) != noted.keys) continue;  // In its new class it is tried anyway.
        return std::string(noted.rule) + " no longer refuses " + noted.pod.name + " on " + now.get<Name>(node);
      }
    }
    return std::nullopt;
  }

 private:
  // Of one pod, by one filter.
  struct Refusals {
    Pod pod;
    Keys keys;
    std::string_view rule;
    Revision revision;
    Reads reads;
    std::vector<Slot> nodes;
    std::function<bool(const core::State&, Slot)> refuses;
  };

  std::vector<Refusals> noted_;
};

}  // namespace ecache::kit
