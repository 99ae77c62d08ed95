// Makes a subject of a profile, and of the generators that the properties take.
#pragma once

#include <rapidcheck.h>

#include "kit/parts/dice.hpp"
#include "kit/parts/reference.hpp"
#include "kit/parts/scheduler_engine.hpp"
#include "kit/parts/subject.hpp"

namespace ecache::kit {

template <class Pod>
PodPtr copy_pod(const PodBase& pod, const std::string& node, const std::string& nominated) {
  auto copy = std::make_shared<Pod>(static_cast<const Pod&>(pod));
  copy->node = node;
  copy->nominated = nominated;
  return copy;
}

template <class Pod>
Item item_of_pod(const Pod& pod) {
  return {Item::Kind::kPod, pod.name, "pod " + pod.name, std::make_shared<const Pod>(pod), copy_pod<Pod>};
}

// The kit cannot undo a user's event, or tell which others it replaces.
inline Item item_of_event(std::any event, const std::string& name) {
  const auto shared = std::make_shared<const std::any>(std::move(event));
  return {.kind = Item::Kind::kOther, .name = name, .key = name, .event = shared, .deletable = false};
}

// Tries the event on an empty cluster, to learn which node it is about, if any, and whether it adds that node.
template <class Profile>
void find_node(const auto& event, Item& item) {
  core::State state;
  core::Ids slots;
  std::vector<Change> changes;
  Editor<typename Profile::Facets> edit(state, slots, changes);
  event(edit);
  for (Slot node = 0; node < state.slots && item.kind != Item::Kind::kNode; ++node) {
    item.name = state.get<Name>(node);
    if (!state.present(node)) continue;
    item.kind = Item::Kind::kNode;
    item.key = "node " + item.name;
  }
}

template <class Profile, class Event, class Pod>
Script script_of(const rc::Gen<Event>& events, const rc::Gen<Pod>& pods, std::uint64_t seed, std::size_t length) {
  Dice dice(seed);
  const int size = 1 + static_cast<int>(dice.below(rc::kNominalSize));
  Script script;
  const auto add = [&](Item item, const std::string& text) {
    item.text = std::make_shared<const std::string>(text);
    script.add(std::make_shared<const Item>(std::move(item)));
  };
  while (script.items.size() < length) {
    const std::size_t roll = dice.below(10);
    if (roll < 4) {
      const Event event = events(rc::Random(dice()), size).value();
      Item item = item_of_event(event, "event " + std::to_string(script.items.size()));
      find_node<Profile>(event, item);
      add(item, rc::toString(event));
    } else if (roll < 8 || script.pods.empty()) {
      const Pod pod = pods(rc::Random(dice()), size).value();
      add(item_of_pod(pod), rc::toString(pod));
    } else {
      script.add(deletion_of(*dice.any(script.pods)));
    }
  }
  return script;
}

template <class Profile, class Sync, class Event>
Tick write_item(Scheduler<Profile, Sync>& scheduler, const Item& item) {
  if (item.kind != Item::Kind::kPod) return scheduler.apply(std::any_cast<const Event&>(*item.event));
  if (!item.pod) return scheduler.remove(item.name);
  return scheduler.put(std::static_pointer_cast<const typename Profile::Pod>(item.pod));
}

template <class Profile, class Sync, class Event>
using ProfileEngine = SchedulerEngine<Profile, Sync, write_item<Profile, Sync, Event>>;

// Its judge is the Reference, which the caller may replace.
template <class Profile, class Sync, class Event>
Subject subject_of(const rc::Gen<Event>& events, const rc::Gen<typename Profile::Pod>& pods) {
  return {
      .engine = [](const Options& options) { return std::make_unique<ProfileEngine<Profile, Sync, Event>>(options); },
      .judge = [](const Options& options) { return std::make_unique<Reference<Profile, Sync, Event>>(options); },
      .script = [=](std::uint64_t seed, bool /*preempts*/,
                    std::size_t length) { return script_of<Profile>(events, pods, seed, length); },
      .can_preempt = core::lists<Profile>("Preemption")};
}

}  // namespace ecache::kit
