// What a scenario's threads can do: calls to the shipping scheduler over the toy rules, which the toy model then
// judges.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "kit/relacy.hpp"
#include "stress/toy.hpp"

namespace ecache::stress {

class World {
  using enum toy::Event::Kind;

 public:
  explicit World(const Options& options)
      : options_(options),
        callers_(std::make_unique<kit::ProfileEngine<toy::Profile, kit::RelacySync, toy::Event>>(options)) {
    callers_.listener = [&](const kit::Call& call) { bindings_ += std::holds_alternative<kit::Committed>(call.step); };
  }

  void node(const std::string& name, int seats, const std::string& zone = "east") { apply({kNode, name, seats, zone}); }
  void delete_node(const std::string& name) { apply({kDelete, name}); }
  void hide(const std::string& name) { apply({kHide, name}); }
  void extra(const std::string& kind, int seats) { apply({kExtra, kind, seats}); }

  void put(const toy::Pod& pod) { callers_.send(log_, std::make_shared<const kit::Item>(kit::item_of_pod(pod))); }
  void remove(const std::string& name) { callers_.send(log_, deletion_of(kit::item_of_pod(toy::Pod{{name}}))); }
  void forget(const std::string& name) { callers_.forget(log_, std::make_shared<const PodBase>(PodBase{name})); }

  // Returns the scores, as "a2b1"; or the victims, as "!x"; or "-".
  std::string ask(const toy::Pod& pod) {
    const Verdict verdict = callers_.ask(log_, std::make_shared<const toy::Pod>(pod));
    std::string text;
    for (const std::string& victim : verdict.victims) text += "!" + victim;
    for (const auto& [node, score] : verdict.scores) text += node + std::to_string(score);
    return text.empty() ? "-" : text;
  }

  void step() { callers_.step(log_); }

  // `then` follows each binding.
  void work(Until until = Until::kIdle, const std::function<void()>& then = [] {}) {
    callers_.work(log_, until, [&](const kit::Result& result) {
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
  void stop() const { callers_.engine->stop(); }
  std::size_t pending() const { return callers_.engine->pending().size(); }
  Stats stats() const { return callers_.engine->stats(); }

  // Adds to the outcome.
  void note(const std::string& word) { notes_.insert(word); }

  // Once the threads have ended: lets the queue run dry, then replays the history. Returns the first fault.
  std::string finish() {
    callers_.come_to_rest(log_);
    auto model = std::make_unique<toy::Model>(options_);
    const auto& pods = model->pods;
    kit::Oracle oracle(std::move(model));
    std::string fault = oracle.check(log_);
    for (const auto& [name, held] : pods) {
      if (!held.pod->node.empty()) continue;
      note(name + held.pod->uid + (held.promised.empty() ? "@" + held.node : "?" + held.promised));
    }
    return fault;
  }

  // The notes, and "pod@node" for each pod that came without a node, or "pod?node" if it has a promise, sorted.
  std::string outcome() const {
    std::string text;
    for (const std::string& word : notes_) text += (text.empty() ? "" : " ") + word;
    return text;
  }

  kit::RelacySync::var<int> unguarded;  // For the planted race.

 private:
  void apply(const toy::Event& event) {
    callers_.send(log_, std::make_shared<const kit::Item>(kit::item_of_event(event, event.name)));
  }

  Options options_;
  kit::Callers callers_;
  kit::History log_;
  std::multiset<std::string> notes_;
  int bindings_ = 0;
  kit::RelacySync::mutex mutex_;
  kit::RelacySync::condition_variable bound_;
};

}  // namespace ecache::stress
