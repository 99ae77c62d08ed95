// Events, the queue, and assuming, evicting and forgetting.
#include "proptests/model/model.hpp"

#include <algorithm>

#include "proptests/model/rules.hpp"

namespace ecache::model {

std::string best_node(const Verdict& verdict) {
  const auto best = std::ranges::max_element(verdict.scores, {}, [](const auto& entry) { return entry.second; });
  return best == verdict.scores.end() ? "" : best->first;
}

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
  if (pod->node.empty()) return;
  state.assumed_node.clear();
  state.promised_node.clear();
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
    if (is_pending(id) && state.promised_node.empty()) queue.push_back(id);
  }
  std::ranges::sort(queue, {}, [&](const std::string& id) {
    const PodState& state = cluster_.pods.at(id);
    const std::string_view created = state.pod->created;  // UTC, so it sorts as text.
    return std::tuple(-state.pod->priority, created.empty(), created, state.arrival);
  });
  return queue;
}

bool Model::assume(const std::string& pod, const std::string& node) {
  if (!is_pending(pod) || !explain(pod).parts.contains(node)) return false;
  PodState& state = cluster_.pods.at(pod);
  const Question question(cluster_, *state.pod);
  if (question.runs("VolumeBinding", "filter") && question.runs("VolumeBinding", "reserve")) {
    state.choices = std::get<std::vector<Choice>>(choose_volumes(question, *cluster_.find<Node>(node)));
  }
  state.assumed_node = node;
  return true;
}

bool Model::evict(const std::string& pod, const Preemption& preemption) {
  if (!can_preempt(pod, preemption)) return false;
  Model after = *this;
  for (const std::string& victim : preemption.victims) after.cluster_.pods.erase(victim);
  if (!after.assume(pod, preemption.node)) return false;
  *this = after;
  return true;
}

bool Model::nominate(const std::string& pod, const Preemption& preemption) {
  if (!can_preempt(pod, preemption)) return false;
  cluster_.pods.at(pod).promised_node = preemption.node;
  return true;
}

bool Model::can_preempt(const std::string& pod, const Preemption& preemption) const {
  const auto* node = cluster_.find<Node>(preemption.node);
  if (!is_pending(pod) || node == nullptr || !explain(pod).held_by.empty()) return false;
  const Question question(cluster_, *cluster_.pods.at(pod).pod);
  Pods staying;
  std::size_t going = 0;
  for (const auto& [id, state] : cluster_.pods) {
    if (state.node() != node->name) continue;
    if (preemption.victims.contains(id) && state.pod->priority < question.pod.priority) {
      ++going;
    } else {
      staying.push_back(state.pod.get());
    }
  }
  return going == preemption.victims.size() && !first_refusal(question, *node, staying);
}

Names Model::outbid(const Pod& pod, const std::string& node) const {
  Names lower;
  for (const Pod* nominee : nominees(cluster_, node)) {
    if (nominee->priority < pod.priority) lower.insert(nominee->id);
  }
  return lower;
}

bool Model::forget(const std::string& pod) {
  const auto found = cluster_.pods.find(pod);
  if (found == cluster_.pods.end()) return false;
  PodState& state = found->second;
  if (state.assumed_node.empty() && state.promised_node.empty()) return false;
  state.assumed_node.clear();
  state.promised_node.clear();
  state.choices.clear();
  return true;
}

void Model::clear_nomination(const std::string& pod) {
  Pod edited = *cluster_.pods.at(pod).pod;
  edited.nominated.clear();
  cluster_.pods.at(pod).pod = std::make_shared<const Pod>(edited);
}

// Acts for the first pod for which there is something to do. False if there is none.
bool Model::schedule_one(std::vector<Binding>& bindings) {
  for (const std::string& pod : pending()) {
    const Explanation why = explain(pod);
    const auto& preempts = why.verdict.preempts;
    if (const std::string best = best_node(why.verdict); !best.empty() && assume(pod, best)) {
      bindings.push_back({pod, best});
      return true;
    }
    if (preempts && evict(pod, *preempts)) {
      for (const std::string& loser : outbid(*cluster_.pods.at(pod).pod, preempts->node)) clear_nomination(loser);
      bindings.push_back({pod, preempts->node, preempts->victims});
      return true;
    }
    if (why.loses_nomination) {
      clear_nomination(pod);
      return true;
    }
  }
  return false;
}

std::vector<Binding> Model::schedule() {
  std::vector<Binding> bindings;
  while (schedule_one(bindings)) continue;
  return bindings;
}

}  // namespace ecache::model
