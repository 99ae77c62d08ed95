// One execution: the shipping scheduler over the toy rules, with every call recorded and then judged by the model.
#pragma once

#include <functional>
#include <set>
#include <string>

// First, or the containers would have a probe of their own, and this one would not compile.
#include "stress/relacy/sync.hpp"
// The rest.
#include "core/scheduler.hpp"
#include "stress/history.hpp"
#include "stress/relacy/toy.hpp"

namespace ecache::stress {

// Relacy runs its threads in turn on one real thread, so the records need no lock, and add no order between them.
class World {
  using Core = Scheduler<toy::Profile, RelacySync>;
  using Step = std::function<const char*(toy::Model&)>;  // Returns what is wrong, or "".

 public:
  explicit World(const Options& options) : core_(options), preempts_(options.preempt != Preempt::kNever) {}

  // Adds, changes or deletes a node.
  void node(const std::string& name, const std::optional<toy::Node>& node) {
    const auto event = [&](Core::Edit& edit) {
      const Slot slot = edit.slot(name);
      edit.set_present(slot, node.has_value());
      edit.set<toy::Seats>(slot, node ? node->seats : 0);
      edit.set<toy::Zone>(slot, node ? node->zone : "");
    };
    write([&] { return core_.apply(event); },
          [=](toy::Model& model) { node ? void(model.nodes[name] = *node) : void(model.nodes.erase(name)); });
  }
  void node(const std::string& name, int seats, const std::string& zone = "east") { node(name, {{seats, zone}}); }

  // Makes a node absent, and changes nothing else of it.
  void hide(const std::string& name) {
    write([&] { return core_.apply([&](Core::Edit& edit) { edit.set_present(edit.slot(name), false); }); },
          [=](toy::Model& model) { model.nodes.erase(name); });
  }

  void extra(const std::string& kind, int seats) {
    write([&] { return core_.apply([&](Core::Edit& edit) { edit.set<toy::Extra>(kind, seats); }); },
          [=](toy::Model& model) { model.extra[kind] = seats; });
  }

  void put(const toy::Pod& pod) {
    write([&] { return core_.put(std::make_shared<const toy::Pod>(pod)); },
          [=](toy::Model& model) {
            toy::Model::Held& held = model.pods[pod.name];
            held = {pod, pod.node.empty() && held.pod.uid == pod.uid ? held.node : pod.node};
          });
  }

  void remove(const std::string& name) {
    write([&] { return core_.remove(name); }, [=](toy::Model& model) { model.pods.erase(name); });
  }

  void forget(const std::string& name) {
    write([&] { return core_.forget(name, ""); },
          [=](toy::Model& model) { model.pods.at(name).node = model.pods.at(name).pod.node; });
  }

  // Returns the scores, as "a2b1"; or the victims, as "!x"; or "-".
  std::string ask(const toy::Pod& pod) {
    const Moment called = now();
    const Verdict verdict = core_.verdict(pod);
    record(called, verdict.tick, false, [this, pod, verdict](toy::Model& model) {
      if (eviction(model, pod) != std::pair(verdict.nominated, verdict.victims)) return "a verdict with wrong victims";
      return model.scores(pod) == verdict.scores ? "" : "a wrong verdict";
    });
    std::string text;
    for (const std::string& victim : verdict.victims) text += "!" + victim;
    for (const auto& [node, score] : verdict.scores) text += node + std::to_string(score);
    return text.empty() ? "-" : text;
  }

  void step() {
    const Moment called = now();
    if (const auto result = core_.step()) attempted(called, *result);
  }

  // `then` follows each binding.
  void work(Until until = Until::kIdle, const std::function<void()>& then = [] {}) {
    Moment called = now();
    core_.work(until, [&](const Core::Result& result) {
      attempted(std::exchange(called, now()), result);
      if (result.placed()) then();
    });
  }

  // Sleeps between attempts, and stops all workers at the last of these bindings. A lost wake-up is then a deadlock.
  void serve(int bindings) {
    work(Until::kStopped, [&] { stop_at(bindings); });
  }

  // The same for two bindings, but the report of the first lasts until another worker has made the second.
  void serve_together() {
    work(Until::kStopped, [&] {
      std::unique_lock lock(mutex_);
      bound_.notify_all();
      while (bindings_ < 2) bound_.wait(lock);
      stop();
    });
  }

  void stop_at(int bindings) {
    if (bindings_ == bindings) stop();
  }
  void stop() { core_.stop(); }
  std::size_t pending() { return core_.pending().size(); }
  Stats stats() { return core_.stats(); }

  // Adds to the outcome.
  void note(const std::string& word) { notes_.insert(word); }

  // Once the threads have ended: lets the queue run dry, then replays the history. Returns the first fault.
  std::string finish() {
    for (std::size_t before = 0; std::exchange(before, history_.size()) != history_.size();) step();
    Tick tick = 0;
    std::string fault = replay(history_, tick, [&](const Step& step) { return step(model_); });
    if (!fault.empty()) return fault;
    std::size_t waiting = 0;
    for (const auto& [name, held] : model_.pods) {
      if (held.pod.node.empty())
        note(name + held.pod.uid + (held.promised.empty() ? "@" + held.node : "?" + held.promised));
      if (!held.node.empty() || !held.promised.empty()) continue;
      if (!model_.scores(held.pod).empty()) return name + " fits, and was not woken";
      if (!eviction(model_, held.pod).second.empty()) return name + " could preempt, and was not woken";
      ++waiting;
    }
    return waiting == pending() ? "" : "the queue has lost or gained a pod";
  }

  // The notes, and "pod@node" for each pod that came without a node, or "pod?node" if it has a promise, sorted.
  std::string outcome() const {
    std::string text;
    for (const std::string& word : notes_) text += (text.empty() ? "" : " ") + word;
    return text;
  }

  RelacySync::var<int> unguarded;  // For the planted race.

 private:
  void record(Moment called, Tick tick, bool writes, Step step) {
    history_.push_back({called, now(), tick, writes, std::move(step)});
  }

  void write(const auto& call, const auto& effect) {
    const Moment called = now();
    record(called, call(), true, [effect](toy::Model& model) { return effect(model), ""; });
  }

  toy::Model::Eviction eviction(const toy::Model& model, const toy::Pod& pod) const {
    return preempts_ ? model.eviction(pod) : toy::Model::Eviction();
  }

  void attempted(Moment called, const Core::Result& result) {
    const std::string node = result.node + result.nominated;
    std::vector<std::string> victims;
    victims.reserve(result.victims.size());
    for (const auto& victim : result.victims) victims.push_back(victim->name);
    record(called, result.decided, false, [=, this](toy::Model& model) {
      if (node.empty() && !result.refusal) return "";  // A conflict.
      const auto [cheapest, its_victims] = eviction(model, *result.pod);
      const std::string best = best_of(model.scores(*result.pod)) + cheapest;
      return best == node && its_victims == victims ? "" : "a wrong choice or refusal";
    });
    if (node.empty()) return;
    bindings_ += result.placed() ? 1 : 0;
    record(called, result.committed, true, [=](toy::Model& model) {
      const auto held = model.pods.find(result.pod->name);
      if (held == model.pods.end() || held->second.pod != *result.pod || !held->second.node.empty()) {
        return "a binding of a pod that was not waiting";
      }
      toy::Model after = model;
      for (const std::string& victim : victims) {
        if (!after.pods.contains(victim) || after.pods.at(victim).node != node) return "a victim that was not there";
        after.pods.erase(victim);
      }
      if (!after.fits(*result.pod, node)) return "an unsafe binding";
      if (result.placed()) model = after;
      (result.placed() ? model.pods.at(result.pod->name).node : held->second.promised) = node;
      return "";
    });
  }

  Core core_;
  bool preempts_;
  History<Step> history_;
  toy::Model model_;
  std::multiset<std::string> notes_;
  int bindings_ = 0;
  RelacySync::mutex mutex_;
  RelacySync::condition_variable bound_;
};

}  // namespace ecache::stress
