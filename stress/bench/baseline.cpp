#include "stress/bench/baseline.hpp"

#include <thread>

#include "core/ranking.hpp"
#include "core/store.hpp"
#include "stress/bench/fill.hpp"
#include "stress/bench/locks.hpp"
#include "stress/bench/predicates.hpp"
#include "stress/team.hpp"

namespace ecache::bench {
namespace {

// A pod, and which nodes its predicates accepted.
struct FilteredPod {
  const kube::Pod& pod;
  const std::uint8_t* fits;

  operator const kube::Pod&() const { return pod; }
};

// The one filter of a ranking that only scores.
struct Accepted {
  struct Where : View<> {
    Where(const Cluster& state, Slot node, Reads* /*log*/ = nullptr) : View(state, node), slot(node) {}
    Where operator+(std::size_t offset) const {
      Where moved = *this;
      moved.slot += offset;
      return moved;
    }

    std::size_t slot;
  };
  using Key = const std::uint8_t*;

  static std::optional<Key> key(const FilteredPod& pod) { return pod.fits; }
  static bool refuses(const Key& fits, Where node) { return fits[node.slot] == 0; }
};

struct ScoresOnly : kube::Profile {
  using Filters = List<Accepted>;
};

template <class Filters>
class Baseline;

template <class... Fs>
class Baseline<List<Fs...>> {
 public:
  Baseline(const Workload& workload, Filter& filter, Shape shape)
      : filter_(filter), shape_(shape), team_(shape.threads, [this](unsigned member) { filter_share(member); }) {
    fill(store_, workload.cluster);
    const auto state = store_.snapshot();
    for (Slot node = 0; node < state->slots(); ++node) filter.add_node(state->template get<Name>(node), sizeof...(Fs));
    fits_.resize(state->blocks() * kBlock);
  }

  void place(const std::vector<kube::Object>& pods, Run& run) {
    fill(store_, pods);
    std::vector<Arrival<kube::Profile>> queue;
    store_.news(queue);
    std::ranges::sort(queue, {}, &Arrival<kube::Profile>::turn);
    for (const Arrival<kube::Profile>& waiting : queue) {
      auto state = store_.snapshot();
      if (const std::optional<Slot> best = decide(*waiting.pod, *state)) {
        run.bindings.emplace_back(waiting.pod.get(), state->template get<Name>(*best));
        store_.commit(waiting, *best, std::move(state), [](const Cluster&, const Cluster&) { return true; });
      }
      ++question_.pod;
    }
  }

 private:
  std::optional<Slot> decide(const kube::Pod& pod, const Cluster& state) {
    state_ = &state;
    tables_.begin(state);
    const Keys<List<Fs...>, List<>> keys(pod, state);
    question_.equivalence_class = keys.hash();
    question_.predicates.clear();
    std::size_t index = 0;
    const auto ask = [&](std::string_view name, Evaluate evaluate) {
      if (evaluate) question_.predicates.push_back({{name, index}, std::move(evaluate)});
      ++index;
    };
    (ask(Fs::kName, predicate<Fs>(keys.template of<Fs>(), state, tables_, shape_.tallies)), ...);
    filter_.begin(question_);
    team_.round();
    if (!kube::contains(fits_, 1)) return std::nullopt;

    Ranking<ScoresOnly> ranking(std::make_shared<const KeysOf<ScoresOnly>>(FilteredPod{pod, fits_.data()}, state),
                                tables_);
    ranking.catch_up(state, kNever);
    return ranking.best();
  }

  void filter_share(unsigned member) {
    const std::size_t nodes = state_->slots(), end = nodes * (member + 1) / shape_.threads;
    for (Slot node = nodes * member / shape_.threads; node < end; ++node) {
      fits_[node] = filter_.refuses(question_, node, state_->get<Name>(node)) == 0 ? 1 : 0;
    }
  }

  Filter& filter_;
  Shape shape_;
  Store<kube::Profile, CountingSync> store_{Options{}.history};
  Tables tables_;
  const Cluster* state_ = nullptr;
  Question question_{};
  std::vector<std::uint8_t> fits_;
  Team team_;
};

}  // namespace

Run baseline(const Workload& workload, Filter& filter, Shape shape) {
  Baseline<kube::Profile::Filters> scheduler(workload, filter, shape);
  Run run{.items = workload.pending.size()};
  locks_taken = 0;
  run.seconds = seconds_of([&] { scheduler.place(workload.pending, run); });
  if (shape.threads == 1) run.counters["locks"] = locks_taken;
  return run;
}

}  // namespace ecache::bench
