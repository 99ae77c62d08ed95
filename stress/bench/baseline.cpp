#include "stress/bench/baseline.hpp"

#include <thread>

#include "core/ranking.hpp"
#include "core/store.hpp"
#include "stress/bench/fill.hpp"
#include "stress/bench/predicates.hpp"
#include "stress/team.hpp"

namespace ecache::bench {
namespace {

using Keys = core::Keys<kube::Profile>;
using Store = core::Store<kube::Profile, StdSync>;

// A class with none of its filters.
struct ScoresOnly {
  const Keys& keys;

  static void each_filter(const auto& /*visitor*/) {}
  void each_score(const auto& visitor) const { keys.each_score(visitor); }
};

// In their place: the nodes that the predicates accepted.
struct Accepted final : core::Filter {
  explicit Accepted(const core::NodeSet& nodes) : Filter("Predicates", false), fits(nodes) {}

  bool update_figures(const State& /*state*/) override { return false; }
  Reasons remove_refused(const core::Blocks& blocks, Reasons /*which*/, core::NodeSet& nodes) const override {
    for (const std::size_t b : blocks) nodes[b] = fits[b];
    return 1;
  }
  std::string reason(int /*bit*/) const override { return "a predicate refused"; }
  Reads wake_hints() const override { return {}; }

  const core::NodeSet& fits;
};

template <class Rule, class... Rules>
constexpr std::size_t index_in(List<Rules...> /*rules*/) {
  const std::array same{std::is_same_v<Rule, Rules>...};
  return std::ranges::find(same, true) - same.begin();
}

template <class Filters>
class Baseline;

template <class... Fs>
class Baseline<List<Fs...>> {
 public:
  Baseline(const Workload& workload, Filter& filter, Shape shape)
      : filter_(filter), shape_(shape), team_(shape.threads, [this](unsigned member) { filter_share(member); }) {
    fill(store_, workload.cluster);
    const auto state = store_.take_update().state;
    for (Slot node = 0; node < state->slots; ++node) filter.add_node(state->template get<Name>(node), sizeof...(Fs));
    fits_.resize(state->blocks());
  }

  void place(const std::vector<kube::Object>& pods, Run& run) {
    fill(store_, pods);
    std::vector<core::QueuedPod<kube::Profile>> queue = store_.take_update().pods;
    std::ranges::sort(queue, {}, &core::QueuedPod<kube::Profile>::position);
    for (const core::QueuedPod<kube::Profile>& waiting : queue) {
      auto state = store_.snapshot();
      const Keys keys(*waiting.pod, *state);
      if (const std::optional<Slot> best = decide(keys, *state)) {
        Store::Result result;
        store_.commit(waiting, keys, *best, std::move(state), result);
        run.bindings.emplace_back(waiting.pod.get(), std::move(result.node));
      }
      ++question_.pod;
    }
  }

 private:
  std::optional<Slot> decide(const Keys& keys, const State& state) {
    state_ = &state;
    tables_.begin(state);
    question_.equivalence_class = keys.hash();
    question_.predicates.clear();
    keys.each_filter([&]<class Rule>(const auto& key) {
      constexpr PredicateId kId{Rule::kName, index_in<Rule>(List<Fs...>{})};
      question_.predicates.push_back({kId, predicate<Rule>(key, state, tables_, shape_.tallies)});
    });
    filter_.begin(question_);
    team_.round();
    if (core::size_of(fits_) == 0) return std::nullopt;

    core::Ranking ranking(Reads{});
    core::add_rules(ranking, ScoresOnly{keys}, tables_);
    ranking.filters.push_back(std::make_unique<Accepted>(fits_));
    ranking.catch_up(state);
    return ranking.best();
  }

  void filter_share(unsigned member) {
    const auto& names = state_->values<Name>();
    const std::size_t nodes = state_->slots, end = nodes * (member + 1) / shape_.threads;
    for (Slot node = nodes * member / shape_.threads; node < end; ++node) {
      fits_(node) = filter_.refuses(question_, node, names[node]) == 0 ? 1 : 0;
    }
  }

  Filter& filter_;
  Shape shape_;
  Store store_{Options{}.history};
  Tables tables_;
  const State* state_ = nullptr;
  Question question_{};
  core::NodeSet fits_;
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
