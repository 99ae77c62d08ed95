// Plays a script of `ecache-conform history` on our own engine, and prints the history (spec/manual/history.md).
#include <atomic>
#include <chrono>
#include <iostream>
#include <mutex>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "kube/engine.hpp"
#include "kube/files/watch.hpp"

namespace ecache::conform::history {
namespace {

using nlohmann::json;

std::int64_t now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

// A thread that wakes from a nap interrupts another in mid-call, so calls overlap even on one core.
void dawdle() {
  thread_local std::minstd_rand dice(now());
  if (dice() % 2 == 0) std::this_thread::sleep_for(std::chrono::microseconds(dice() % 50));
}

class Player {
 public:
  void take(json line) {
    if (line["type"] == "START") {
      workers_ = line["workers"];
    } else if (line["type"] == "IDLE") {
      play_round();
    } else {
      const json event = {{"type", line["type"] == "DELETED" ? "DELETED" : "ADDED"}, {"object", line["object"]}};
      const auto decoded = line["object"].is_null() ? std::nullopt : decoder_.decode(event.dump());
      round_[line["thread"]].push_back({line, decoded});
    }
  }

 private:
  struct Call {
    json line;
    std::optional<kube::Event> event;
  };

  // The engine does not tell whether its workers are asleep. So here they never sleep, and end with the round.
  void play_round() {
    std::atomic<bool> over = false;
    std::vector<std::jthread> workers, callers;
    for (int i = 0; i < workers_; ++i) {
      workers.emplace_back([&] {
        while (!over) work();
        work();
      });
    }
    for (auto& [thread, calls] : round_) {
      callers.emplace_back([this, own = std::move(calls)] {
        for (const Call& call : own) make(call);
      });
    }
    callers.clear();
    over = true;
    workers.clear();
    round_.clear();
    record({{"type", "IDLE"}}, now(), now());
  }

  void work() {
    dawdle();
    std::int64_t called = now();
    engine_.work(Until::kIdle, [&](const kube::Engine::Result& result) {
      if (result.placed())
        record({{"type", "PLACED"}, {"pod", result.pod->name}, {"node", result.node}}, called, now());
      called = now();
    });
  }

  void make(const Call& call) {
    json line = call.line;
    dawdle();
    const std::int64_t called = now();
    if (line["type"] == "ASK") {
      line["answer"] = answer(*call.event->object.pod());
    } else if (line["type"] == "FORGET") {
      engine_.forget(line["pod"], line["uid"]);
    } else if (call.event) {
      engine_.apply(call.event->object);
    }
    const std::int64_t returned = now();
    record(std::move(line), called, returned);
  }

  json answer(const kube::Pod& pod) {
    const Verdict verdict = engine_.verdict(pod);
    json made = {{"pod", pod.name}, {"scores", json::object()}};
    for (const auto& [node, score] : verdict.scores) made["scores"][node] = score;
    if (verdict.refusal) made["message"] = kube::message(pod, *verdict.refusal);
    return made;
  }

  void record(json line, std::int64_t called, std::int64_t returned) {
    line["call"] = called;
    line["return"] = returned;
    const std::lock_guard lock(printing_);
    std::cout << line << '\n';
  }

  kube::Engine engine_;
  kube::EventDecoder decoder_;
  int workers_ = 1;
  std::map<int, std::vector<Call>> round_;  // By thread.
  std::mutex printing_;
};

}  // namespace
}  // namespace ecache::conform::history

int main() {  // NOLINT(bugprone-exception-escape): bad input should end it.
  ecache::conform::history::Player player;
  for (std::string line; std::getline(std::cin, line);) player.take(nlohmann::json::parse(line));
}
