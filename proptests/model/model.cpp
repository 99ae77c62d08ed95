// Events, the queue, and assuming and forgetting.
#include "proptests/model/model.hpp"

#include <algorithm>

#include "proptests/model/rules.hpp"

namespace ecache::model {

template <class T>
void Model::store(const Ref<T>& object, bool deleted) {
  auto& table = std::get<Table<T>>(cluster_.tables);
  if (deleted) {
    table.erase(object->id);
  } else {
    table[object->id] = object;
  }
}

void Model::store(const Ref<Pod>& pod, bool deleted) {
  // A terminating pod can no longer be bound, so without a node it is as good as gone, even if it was assumed.
  if (deleted || pod->finished || (pod->deleting && pod->node.empty())) {
    cluster_.pods.erase(pod->id);
    return;
  }
  PodState& state = cluster_.pods[pod->id];
  if (!state.pod || state.pod->uid != pod->uid) {
    state = PodState();
    state.arrival = ++arrivals_;
  }
  state.pod = pod;
  if (!pod->node.empty()) state.assumed_node.clear();
}

void Model::apply(std::string_view type, const Object& object) {
  std::visit([&](const auto& known) { this->store(known, type == "DELETED"); }, object);
}

bool Model::is_pending(std::string_view pod) const {
  const auto found = cluster_.pods.find(pod);
  return found != cluster_.pods.end() && found->second.node().empty();
}

bool Model::is_assumed(std::string_view pod) const {
  const auto found = cluster_.pods.find(pod);
  return found != cluster_.pods.end() && !found->second.assumed_node.empty();
}

std::vector<std::string> Model::pending() const {
  std::vector<std::string> queue;
  for (const auto& [id, state] : cluster_.pods) {
    if (is_pending(id)) queue.push_back(id);
  }
  std::ranges::sort(queue, {}, [&](const std::string& id) {
    const PodState& state = cluster_.pods.at(id);
    const std::string_view created = state.pod->created;  // UTC, so it sorts as text.
    return std::tuple(-state.pod->priority, created.empty(), created, state.arrival);
  });
  return queue;
}

bool Model::assume(const std::string& pod, const std::string& node) {
  if (!is_pending(pod) || !verdict(pod).scores.contains(node)) return false;
  PodState& state = cluster_.pods.at(pod);
  state.choices =
      std::get<std::vector<Choice>>(choose_volumes(Question(cluster_, *state.pod), *cluster_.find<Node>(node)));
  state.assumed_node = node;
  return true;
}

bool Model::forget(const std::string& pod) {
  if (!is_assumed(pod)) return false;
  PodState& state = cluster_.pods.at(pod);
  state.assumed_node.clear();
  state.choices.clear();
  return true;
}

std::optional<Binding> Model::schedule_one() {
  for (const std::string& pod : pending()) {
    const auto scores = verdict(pod).scores;
    const auto best = std::ranges::max_element(scores, {}, [](const auto& entry) { return entry.second; });
    if (best != scores.end() && assume(pod, best->first)) return Binding{pod, best->first};
  }
  return std::nullopt;
}

std::vector<Binding> Model::schedule() {
  std::vector<Binding> bindings;
  while (const auto binding = schedule_one()) bindings.push_back(*binding);
  return bindings;
}

}  // namespace ecache::model
