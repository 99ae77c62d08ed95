// Runs the shipping core on fibers, in the world of spec/protocol.m, and prints each hold of a lock for replay.c.
// usage: trace_record FIRST_SEED RUNS
#include <cstdio>
#include <map>
#include <string>
#include <vector>

#include "core/scheduler.hpp"
#include "stress/trace/profile.hpp"
#include "stress/trace/sync.hpp"

namespace ecache::trace {
namespace {

// The model's numbers. A pod's name, like a node's, is its number.
constexpr int kWorkers = 2, kReader = 2, kWriter = 3, kLow = 2, kNowhere = 2, kGone = 3;

// What a call returned. Ticks are counted as in the model, which starts at 1.
struct Result {
  int pod = -1;  // None, if the hold was no part of an attempt, or was not the last read of a verdict.
  int node = kNowhere, evicts = 0, decided = 0, committed = 0;
};

struct Hold {
  int thread;
  std::string shape;
  Evaluations before;  // Under no lock, since the thread's last hold.
  std::string event = "-";
  int subject = 0;  // The event's pod or node.
  Result result{};
};

class Run {
 public:
  explicit Run(std::uint64_t seed) : seed_(seed), dice_(~seed), fibers_(seed) {}

  void print() {
    set_up();
    for (int worker = 0; worker < kWorkers; ++worker) {
      spawn(worker, [this] { scheduler_.work(Until::kStopped, [&](const auto& outcome) { note(outcome); }); });
    }
    // Each round lasts until nothing can run, so the next begins with sleeping workers and parked classes.
    for (std::size_t rounds = 1 + dice_.below(3); rounds > 0; --rounds) {
      spawn(kWriter, [this] { repeat(dice_.below(5), [&] { holds_.alone([&] { write(); }); }); });
      spawn(kReader, [this] { repeat(dice_.below(3), [&] { note(scheduler_.verdict(*pod(0))); }); });
      fibers_.run();
      print_round();
    }
    recording_ = false;
    scheduler_.stop();
    fibers_.run();
  }

 private:
  using Core = Scheduler<Profile, Sync>;

  // The model's start state, with fresh tables unless the budget has evicted them.
  void set_up() {
    const auto first_class = static_cast<Class>(dice_.below(3));
    const bool crowded = dice_.one_in(2);
    scheduler_.apply([&](Core::Edit& edit) {
      for (const std::string& node : kNodes) edit.set_present(edit.slot(node), true);
      edit.set<Open>(0, 1);
      edit.set<Open>(1, crowded ? 0 : 1);
      edit.set<ClassOf>("0", first_class);
      edit.set<ClassOf>("2", Class::kShy);
    });
    if (crowded) scheduler_.put(pod(kLow, kNodes[0]));
    scheduler_.put(pod(0));
    start_ = scheduler_.put(pod(1));
    scheduler_.verdict(*pod(kLow));
    pending_ = {true, true};

    std::printf("run %llu class %d crowded %d evicts %d\n", static_cast<unsigned long long>(seed_),
                static_cast<int>(first_class), crowded ? 1 : 0, options_.budget < Options().budget ? 1 : 0);
    std::fflush(stdout);  // So that a crash has its seed.
    holds_.on_end = [this](const std::string& shape, const Evaluations& before) {
      if (recording_) round_.push_back({thread_of_.at(fibers_.running()), shape, before});
    };
  }

  void spawn(int thread, const std::function<void()>& body) { thread_of_[fibers_.spawn("", body)] = thread; }

  void repeat(std::size_t times, const auto& call) {
    for (; times > 0; --times) {
      for (std::size_t delay = dice_.below(12); delay > 0; --delay) fibers_.yield();
      call();
    }
  }

  std::shared_ptr<const Pod> pod(int number, const std::string& node = "") {
    const PodBase base{.name = std::to_string(number), .node = node, .priority = number == kLow ? -1 : 0};
    return std::make_shared<const Pod>(Pod{base, ++editions_});
  }

  // The node that the pod counts on, if any.
  int place_of(int number) {
    recording_ = false;
    const int place = scheduler_.inspect([&](const core::State& state) {
      for (Slot node = 0; node < kNodes.size(); ++node) {
        for (const auto& placed : state.get<core::Placed>(node)) {
          if (placed->name == std::to_string(number)) return static_cast<int>(node);
        }
      }
      return number != kLow && pending_.at(number) ? kNowhere : kGone;
    });
    recording_ = true;
    return place;
  }

  // One of the model's events.
  void write() {
    const int subject = static_cast<int>(dice_.below(2));
    const std::string name = std::to_string(subject);
    const auto note_event = [&](const char* event, int of, Tick tick) {
      round_.back().event = event;
      round_.back().subject = of;
      round_.back().result.committed = in_model(tick);
    };
    const auto toggle = [&](Core::Edit& edit) { edit.set<Open>(subject, 1 - edit.get<Open>(subject)); };
    const auto rekey = [&](Core::Edit& edit) {
      edit.set<ClassOf>(name, edit.get<ClassOf>(name) == Class::kShy ? Class::kPushy : Class::kShy);
    };

    const std::size_t kind = dice_.below(6);
    const int place = place_of(kind == 2 ? kLow : subject);
    if (kind == 0) return note_event("toggle", subject, scheduler_.apply(toggle));
    if (kind == 1) return note_event("rekey", subject, scheduler_.apply(rekey));
    if (kind == 2 && place == kGone) return note_event("bind", subject, scheduler_.put(pod(kLow, name)));
    if (kind == 2) return note_event("delete", kLow, scheduler_.remove(std::to_string(kLow)));
    const bool deletes = kind == 3 && place != kGone;
    pending_.at(subject) = !deletes;
    if (deletes) return note_event("delete", subject, scheduler_.remove(name));
    if (place < kNowhere) return note_event("forget", subject, scheduler_.forget(name, ""));
    note_event("put", subject, scheduler_.put(pod(subject)));
  }

  int in_model(Tick tick) const { return tick == 0 ? 0 : static_cast<int>(tick - start_) + 1; }
  static int number_of(const std::string& node) { return node.empty() ? kNowhere : std::stoi(node); }

  // It goes with each hold of the attempt, back to the one that took the class.
  void note(const Core::Result& outcome) {
    for (Hold& hold : std::views::reverse(round_)) {
      if (hold.thread != thread_of_.at(fibers_.running())) continue;
      hold.result = {std::stoi(outcome.pod->name), number_of(outcome.node), outcome.victims.empty() ? 0 : 1,
                     in_model(outcome.decided), in_model(outcome.committed)};
      if (hold.shape.starts_with('Q')) return;
    }
  }

  // It goes with the end of the last lease.
  void note(const Verdict& verdict) {
    const std::string& node = verdict.scores.empty() ? verdict.nominated : verdict.scores[0].first;
    for (Hold& hold : std::views::reverse(round_)) {
      if (hold.thread != kReader || !hold.shape.starts_with('C')) continue;
      hold.result = {0, number_of(node), verdict.victims.empty() ? 0 : 1, in_model(verdict.tick)};
      return;
    }
  }

  void print_round() {
    for (const Hold& hold : std::exchange(round_, {})) {
      const Result& result = hold.result;
      std::printf("thread %d %-16s %-6s %d room %d tally %d pod %d node %d evicts %d decided %d committed %d\n",
                  hold.thread, hold.shape.c_str(), hold.event.c_str(), hold.subject, hold.before.room,
                  hold.before.tally, result.pod, result.node, result.evicts, result.decided, result.committed);
    }
    std::puts("rest");
  }

  std::uint64_t seed_;
  kit::Dice dice_;
  kit::Fibers fibers_;
  Holds holds_;
  // One run in three has a cache too small for all its tables.
  const Options options_{.budget = dice_.one_in(3) ? dice_.below(8000) : Options().budget, .preempt = Preempt::kEvict};
  Core scheduler_{options_};

  bool recording_ = true;
  Tick start_ = 0;
  int editions_ = 0;
  std::array<bool, 2> pending_{};  // Or assumed.
  std::map<int, int> thread_of_;   // By fiber.
  std::vector<Hold> round_;
};

}  // namespace
}  // namespace ecache::trace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): it ends the stage, as it should.
  if (argc != 3) {
    std::fputs("usage: trace_record FIRST_SEED RUNS\n", stderr);
    return 2;
  }
  const std::uint64_t first = std::stoull(argv[1]), runs = std::stoull(argv[2]);
  for (std::uint64_t seed = first; seed < first + runs; ++seed) ecache::trace::Run(seed).print();
}
