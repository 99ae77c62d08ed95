// A port of `ecache replay --queue -` over the model, with a cache and a queue, and with a fault that its argument
// chooses. It shows that the kit can fail.
//
// usage: faulty_port [FAULT [--preempt]]
//
// Besides the faults that are named in the code, there are these families. WHAT is part of a field's name, or is ADDED
// or DELETED. With a RULE, the fault is in that rule's cache alone.
//   key-lacks:FIELD[:RULE]    Pods that differ only in fields of this name are one class.
//   misses:KIND:WHAT[:RULE]   Such an event leaves the cache as it is.
//   sleeps:KIND:WHAT          Such an event wakes no class.
#include <iostream>
#include <sstream>

#include "proptests/conform/stories/events.hpp"
#include "proptests/model/replay.hpp"

namespace ecache::conform {
namespace {

using model::Explanation;
using model::Pod;

void erase_everywhere(json& value, const std::string& field) {
  if (!value.is_structured()) return;
  if (value.is_object()) value.erase(field);
  for (json& part : value) erase_everywhere(part, field);
}

class Fault {
 public:
  explicit Fault(const std::string& text) {
    std::istringstream stream(text);
    for (std::string& word : words_) std::getline(stream, word, ':');
  }

  [[nodiscard]] bool is(std::string_view name) const { return words_[0] == name; }
  [[nodiscard]] const std::string& argument() const { return words_[1]; }
  [[nodiscard]] const std::string& rule() const { return words_[is("misses") ? 3 : 2]; }

  [[nodiscard]] bool concerns(const Event& event, const std::vector<Difference>& changes) const {
    if ((*event.object)["kind"] != words_[1]) return false;
    const auto is_named = [&](const Difference& change) {
      // A finalizer comes with each deletionTimestamp.
      return change.field.find(words_[2]) != std::string::npos || change.field == "metadata.finalizers";
    };
    return event.type == "MODIFIED" ? std::ranges::all_of(changes, is_named) : event.type == words_[2];
  }

 private:
  std::array<std::string, 4> words_;
};

// Keeps one answer for each class. It works the whole answer out again, but counts only the nodes that changed.
class Cache {
 public:
  explicit Cache(Fault fault) : fault_(std::move(fault)) {}

  [[nodiscard]] std::string key_of(json pod) const {
    if (pod.dump().find("volumeClaimTemplate") != std::string::npos) pod["owner of claims"] = pod["metadata"];
    if (!fault_.is("key-has-name")) pod["metadata"].erase("name");
    if (!fault_.is("key-has-env")) pod["spec"]["containers"][0].erase("env");
    for (const char* field : {"uid", "creationTimestamp"}) pod["metadata"].erase(field);
    if (fault_.is("key-lacks")) erase_everywhere(pod, fault_.argument());
    if (fault_.is("key-lacks") && fault_.argument() == "priority") pod["spec"].erase("priorityClassName");
    return pod.dump();
  }

  // An empty name stands for every node.
  void invalidate(const std::string& node) {
    const bool whole = node.empty() || fault_.is("flushes-all");
    const std::size_t slot = slots_.try_emplace(node, slots_.size()).first->second;
    if (fault_.is("64-dirty-bits") && !whole && slot > 64) return;
    changes_.push_back(whole ? "" : node);
  }

  model::Verdict verdict(const std::string& key, const model::Model& model, const std::string& pod) {
    const auto [found, is_new] = entries_.try_emplace(key);
    Entry& entry = found->second;
    const std::set<std::string> dirty(changes_.begin() + entry.seen, changes_.end());
    const bool overflowed = fault_.is("1024-changes") && !is_new && changes_.size() - entry.seen > 1024;
    const bool whole = is_new || dirty.contains("") || fault_.is("never-hits");
    evaluations += whole ? model.cluster().all<model::Node>().size() : dirty.size();
    entry.seen = changes_.size();
    if (whole || (!dirty.empty() && !overflowed)) entry.answer = model.explain(pod);
    if (fault_.rule().empty() || fault_.is("sleeps")) return entry.answer.verdict;
    const Explanation fresh = model.explain(pod);
    if (!rules_that_differ(entry.answer, fresh).contains(fault_.rule())) entry.answer = fresh;
    return entry.answer.verdict;
  }

  std::size_t evaluations = 0;

 private:
  struct Entry {
    Explanation answer;
    std::size_t seen = 0;  // Of the changes.
  };

  Fault fault_;
  std::map<std::string, Entry> entries_;
  std::vector<std::string> changes_;
  std::map<std::string, std::size_t> slots_ = {{"", 0}};
};

class FaultyPort {
 public:
  FaultyPort(const Fault& fault, bool preempts) : fault_(fault), cache_(fault), model_(preempts) {}

  void take(const json& line) {
    if (line["type"] == "SCHEDULE") {
      std::cout << answer_line(schedule()) << '\n';
    } else if (line["type"] == "FORGET") {
      forget(line);
    } else if (line["type"] == "COUNT") {
      const json counts = {{"evaluations", fault_.is("counts-nothing") ? 0 : cache_.evaluations},
                           {"attempts", attempts_}};
      std::cout << (fault_.is("no-counts") ? json::object() : counts) << '\n';
    } else {
      follow(event(line["type"].get<std::string>().c_str(), line["object"]));
    }
  }

 private:
  // Events

  void follow(const Event& event) {
    const json& object = *event.object;
    if (fault_.is("no-budgets") && object["kind"] == "PodDisruptionBudget") return;
    const json before = std::exchange(objects_[event.key()], event.type == "DELETED" ? json() : object);
    const std::vector<Difference> changes = differences(before, object);
    model::Object decoded = model::decode(object);
    bool matters = object["kind"] != "Node" || fault_.is("flushes-on-heartbeat") || !is_heartbeat(event, changes);
    if (auto* pod = std::get_if<model::Ref<Pod>>(&decoded)) {
      *pod = std::make_shared<const Pod>(as_seen(**pod, event));
      matters = holds_room(**pod);
      if (!(fault_.is("no-rekeying") && event.type == "MODIFIED")) keys_[(*pod)->id] = cache_.key_of(object);
    }
    const auto asked = replay(model_, event.type, decoded);
    if (matters && !(fault_.is("misses") && fault_.concerns(event, changes))) {
      cache_.invalidate(object["kind"] == "Node" ? object["metadata"]["name"] : "");
    }
    if (matters && !(fault_.is("sleeps") && fault_.concerns(event, changes))) wake();
    if (asked) std::cout << answer_line(*asked, as_told(cache_.verdict(keys_.at(*asked), model_, *asked))) << '\n';
  }

  static bool is_heartbeat(const Event& event, const std::vector<Difference>& changes) {
    const auto is_condition = [](const Difference& change) { return change.field.starts_with("status.conditions"); };
    return event.type == "MODIFIED" && std::ranges::all_of(changes, is_condition);
  }

  // Now, or until this event.
  [[nodiscard]] bool holds_room(const Pod& pod) const {
    const auto old = model_.cluster().pods.find(pod.id);
    const bool held = old != model_.cluster().pods.end() && !(old->second.node() + old->second.nominated()).empty();
    return held || !pod.node.empty() || !pod.nominated.empty();
  }

  Pod as_seen(Pod pod, const Event& event) {
    const bool is_edit = event.type == "MODIFIED" && model_.is_assumed(pod.id);
    if (fault_.is("one-way-anti-affinity") && !pod.node.empty()) pod.anti_affinity.clear();
    if (fault_.is("no-nominations")) pod.nominated.clear();
    if (fault_.is("order-without-priority")) pod.priority = 0;
    if (fault_.is("order-without-creation")) pod.created.clear();
    if (fault_.is("uid-not-read") && model_.cluster().pods.contains(pod.id)) pod.uid = state_of(pod.id).pod->uid;
    if (fault_.is("edit-unassumes") && is_edit && pod.node.empty()) model_.forget(pod.id);
    if (fault_.is("confirms-in-place") && is_edit && !pod.node.empty()) pod.node = state_of(pod.id).node();
    if (fault_.is("edit-loses-place") && model_.is_pending(pod.id)) arrive_again(pod.id);
    if (fault_.is("stale-tally") && event.type == "DELETED") keep_counting(pod);
    return pod;
  }

  // A deleted pod gives back its room, but affinity and spreading still count its labels.
  void keep_counting(const Pod& pod) {
    if (pod.node.empty() || pod.finished) return;
    Pod ghost;
    ghost.id = "ghost/" + pod.uid;
    ghost.space = pod.space;
    ghost.labels = pod.labels;
    ghost.node = pod.node;
    model_.apply("ADDED", model::Object(std::make_shared<const Pod>(ghost)));
  }

  [[nodiscard]] model::Verdict as_told(model::Verdict verdict) const {
    constexpr std::size_t kEnough = 100;  // Where kube-scheduler stops looking.
    while (fault_.is("100-nodes-are-enough") && verdict.scores.size() > kEnough)
      verdict.scores.erase(verdict.scores.begin());
    if (!fault_.is("own-scores")) return verdict;
    for (auto& [node, score] : verdict.scores) score = 1;
    verdict.message.clear();
    return verdict;
  }

  // The queue

  [[nodiscard]] const model::PodState& state_of(const std::string& pod) const { return model_.cluster().pods.at(pod); }

  void arrive_again(const std::string& pod) {
    const model::Object same = state_of(pod).pod;
    model_.apply("DELETED", same);
    model_.apply("ADDED", same);
  }

  // A class wakes only if it now fits, as with perfect hints.
  void wake() {
    std::set<std::string> still;
    for (const std::string& pod : parked_.empty() ? std::vector<std::string>() : model_.pending()) {
      if (parked_.contains(keys_.at(pod)) && model_.verdict(pod).scores.empty()) still.insert(keys_.at(pod));
    }
    parked_ = fault_.is("wakes-all") ? std::set<std::string>() : still;
  }

  void forget(json command) {
    const std::string pod = command["pod"];
    if (!model_.is_assumed(pod) || fault_.is("never-forgets")) return;
    if (fault_.is("forget-ignores-uid")) command["uid"] = state_of(pod).pod->uid;
    model::forget(model_, command);
    if (fault_.is("forget-loses-place") && model_.is_pending(pod)) arrive_again(pod);
    if (!fault_.is("forget-keeps-cache")) cache_.invalidate("");
    if (!fault_.is("forget-wakes-nothing")) wake();
  }

  // Empty if every class is parked.
  std::string next_pod(const std::string& last_key) {
    std::vector<std::string> active = model_.pending();
    std::erase_if(active, [&](const std::string& pod) { return parked_.contains(keys_.at(pod)); });
    if (fault_.is("any-order")) std::ranges::reverse(active);
    if (fault_.is("drains-each-class")) {
      std::ranges::stable_partition(active, [&](const std::string& pod) { return keys_.at(pod) == last_key; });
    }
    return active.empty() ? "" : active[0];
  }

  [[nodiscard]] std::string choose_node(const model::Verdict& verdict) const {
    std::string best = best_node(as_told(verdict));
    for (const auto& [node, score] : verdict.scores) {
      if (fault_.is("last-among-equals") && score == verdict.scores.at(best)) best = node;
    }
    return best;
  }

  std::vector<model::Binding> schedule() {
    std::vector<model::Binding> placed;
    std::string key;
    for (std::string pod = next_pod(key); !pod.empty(); pod = next_pod(key)) {
      key = keys_.at(pod);
      const std::string node = choose_node(cache_.verdict(key, model_, pod));
      ++attempts_;
      if (node.empty()) {
        parked_.insert(key);
        if (fault_.is("tries-each-replica")) attempts_ += model_.pending().size() - 1;
        continue;
      }
      placed.push_back({pod, node});
      if (fault_.is("commits-twice")) placed.push_back({pod, node});
      if (!model_.assume(pod, node)) break;  // A stale answer has been printed, and the kit will stop there.
      if (!fault_.is("commit-keeps-cache")) cache_.invalidate("");
      if (!fault_.is("commit-wakes-nothing")) wake();
    }
    return placed;
  }

  Fault fault_;
  Cache cache_;
  model::Model model_;
  std::map<std::string, json> objects_;
  std::map<std::string, std::string> keys_;  // By pod.
  std::set<std::string> parked_;             // Keys.
  std::size_t attempts_ = 0;
};

}  // namespace
}  // namespace ecache::conform

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): bad input should end it.
  ecache::conform::FaultyPort port(ecache::conform::Fault(argc > 1 ? argv[1] : "none"), argc > 2);
  std::ios::sync_with_stdio(false);
  for (std::string line; std::getline(std::cin, line);) port.take(nlohmann::json::parse(line));
}
