#include "stress/bench/baseline.hpp"

#include <thread>

#include "core/ranking.hpp"
#include "core/store.hpp"
#include "proptests/kit/parts/team.hpp"
#include "stress/bench/fill.hpp"
#include "stress/bench/predicates.hpp"

namespace ecache::bench {
namespace {

using Store = core::Store<kube::Profile, StdSync>;

// The filters become predicates, and the core ranks the nodes by the scores.
struct FiltersOnly : kube::Profile {
  using Scores = List<>;
};
struct ScoresOnly : kube::Profile {
  using Filters = List<>;
};

// What a commit needs to know.
struct Attempt : core::QueuedPod<kube::Profile> {
  core::ClassKey<FiltersOnly> key;
  Revision keyed_at;
};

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
    refused_.resize(state->blocks());
  }

  void place(const std::vector<kube::Object>& pods, Run& run) {
    fill(store_, pods);
    std::vector<core::QueuedPod<kube::Profile>> queue;
    for (auto& [id, waiting] : store_.take_update().pods) queue.push_back(std::move(waiting));
    std::ranges::sort(queue, {}, &core::QueuedPod<kube::Profile>::position);
    for (const core::QueuedPod<kube::Profile>& waiting : queue) {
      const auto [attempt, choice] = decide(waiting, *store_.snapshot());
      if (choice.slot) {
        Store::Result result;
        store_.commit(attempt, choice, result);
        run.bindings.emplace_back(waiting.pod.get(), std::move(result.node));
      }
      ++question_.pod;
    }
  }

 private:
  std::pair<Attempt, core::Choice> decide(const core::QueuedPod<kube::Profile>& waiting, const State& state) {
    const auto filters = std::make_shared<const core::Keys<FiltersOnly>>(*waiting.pod, state);
    const auto scores = std::make_shared<const core::Keys<ScoresOnly>>(*waiting.pod, state);
    const Attempt attempt{waiting, {filters}, state.revision};
    Tables tables(kept_, state);
    state_ = &state;
    question_.equivalence_class = mix(filters->hash(), scores->hash());
    question_.predicates.clear();
    filters->each_filter([&]<class Rule>(const auto& key) {
      constexpr PredicateId kId{Rule::kName, core::index_of<Rule>(List<Fs...>{})};
      question_.predicates.push_back({kId, predicate<Rule>(key, state, tables, shape_.tallies)});
    });
    filter_.begin(question_);
    team_.round();
    if (core::size_of(refused_) == state.slots) return {attempt, {}};

    // The ranking's one filter is what the predicates said.
    core::RankingOf<ScoresOnly> ranking({scores}, tables);
    auto& feasible = dynamic_cast<core::Feasible&>(*ranking.own_tables.front());
    feasible.filters.push_back({"Predicates", false, &refused_, {}, {}});
    ranking.catch_up(state);
    const std::optional<Slot> best = ranking.best();
    if (!best) return {attempt, {}};
    return {attempt, {state.get<Name>(*best), best, state.revision}};
  }

  void filter_share(unsigned member) {
    const auto& names = state_->values<Name>();
    const std::size_t nodes = state_->slots, end = nodes * (member + 1) / shape_.threads;
    for (Slot node = nodes * member / shape_.threads; node < end; ++node) {
      refused_(node) = filter_.refuses(question_, node, names[node]) != 0 ? 1 : 0;
    }
  }

  Filter& filter_;
  Shape shape_;
  Store store_{Options{}};
  Tables::Kept kept_;
  const State* state_ = nullptr;
  Question question_{};
  core::NodeSet refused_;
  kit::Team team_;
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
