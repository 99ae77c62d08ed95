// The state machine: random events, questions and attempts, some of them racing, all checked against the model.
#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <rapidcheck/state.h>

#include <cerrno>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <span>

#include "proptests/generate/gen.hpp"
#include "proptests/lockstep/only_node.hpp"
#include "proptests/lockstep/script.hpp"

namespace ecache::lockstep {
namespace {

using generate::Event;
using generate::World;
using nlohmann::json;
using Reach = std::map<std::string, std::size_t>;  // How often the cases came to each thing worth coming to.

struct Setting {
  const char* name;
  std::vector<Options> options;      // Each case takes one.
  bool reuses;                       // Nothing stands in the way of PROMISE-REUSE.
  std::vector<const char*> reaches;  // Besides what every setting must.
  generate::Features features{};
  int cases = 1500;
};

void PrintTo(const Setting& setting, std::ostream* out) { *out << setting.name; }

// What each command does. One that needs a pod or a node picks it by number among those that there are, so that every
// command stays valid when a failing case is shrunk.
class Machine : public Lockstep {
 public:
  Machine(const Options& options, bool reuses, Reach& reach)
      : Lockstep(options), options_(options), reuses_(reuses), reach_(reach) {}

  void use(const Event& configuration) {
    configuration_ = configuration;
    configure(configuration);
  }

  void tell(const Event& event) { apply(as_stored(event)); }

  void tell_and_ask(const Event& event) {
    const Input input = as_stored(event);
    apply(input);
    if (input.for_engine.pending() && model().is_pending(input.for_engine.name)) ask_about(input);
  }

  void ask_about_all() {
    const std::vector<Input> pods = waiting();
    for (const Input& pod : pods) ask_about(pod);
    check_classes(pods);
    check_queue();
  }

  void ask_racing(const Event& event, std::size_t pick) {
    const std::vector<Input> pods = waiting();
    if (pods.empty()) return tell(event);
    Race race{as_stored(event), static_cast<int>(pick / 16 % 6)};
    count(verdict(pods[pick % pods.size()], &race));
  }

  void step_racing(const Event& event, std::size_t pick) {
    Race race{as_stored(event), static_cast<int>(pick % 6)};
    const std::optional<Result> result = step(&race);
    if (result && !result->placed() && !result->refusal && result->nominated.empty()) ++reach_["conflict"];
    if (result && !result->victims.empty() && race.in_time) ++reach_["preempted in a race"];
    if (result) count(*result);
  }

  void step_and_count() {
    if (const std::optional<Result> result = step()) count(*result);
  }

  // A caller may be slow to do its part, so other commands come between.
  void follow_up_all() {
    for (const Result& result : unanswered_) follow_up(result);
    unanswered_.clear();
  }

  // A victim has gone at last.
  void finish_leaving() {
    for (const auto& [pod, state] : model().cluster().pods) {
      if (state.pod->leaving) return apply(Input({"DELETED", live().at("Pod/" + pod).event.object}));
    }
  }

  void drain_and_count() {
    for (const Result& result : drain()) {
      count(result);
      if (has_only_node(*result.pod)) ++reach_[result.placed() ? "pinned placed" : "pinned parked"];
    }
  }

  // Forgetting a pod that is not assumed must do nothing.
  void forget_one(std::size_t pick) {
    const auto& pods = model().cluster().pods;
    if (pods.empty()) return;
    const std::string pod = std::next(pods.begin(), pick % pods.size())->first;
    reach_["forgotten"] += model().is_assumed(pod) ? 1 : 0;
    reach_["nomination forgotten"] += pods.at(pod).promised_node.empty() ? 0 : 1;
    forget(pod);
  }

  void confirm_one() {
    for (const auto& [pod, state] : model().cluster().pods) {
      if (!model().is_assumed(pod)) continue;
      confirmed_[state.pod->uid] = state.assumed_node;
      ++reach_["confirmed"];
      return tell(live().at("Pod/" + pod).event);
    }
  }

  // A node's arrival costs one evaluation for each table, which tells how many the pod has. It arrives with the pod
  // that it will be given later, since a tally looks only at nodes that have something to count.
  void check_reuse(std::size_t pick) {
    const std::vector<Input> pods = waiting();
    if (pods.empty() || !reuses_) return;
    const auto cost_of = [&](const Input& input) {
      apply(input);
      const std::size_t before = engine().stats().evaluations;
      verdict(pods[pick % pods.size()]);
      return engine().stats().evaluations - before;
    };
    const Input any = std::next(live().begin(), pick / 16 % live().size())->second;
    cost_of(any);
    require(cost_of(edited(any, "/metadata/annotations/note", "new")) == 0, "PROMISE-REUSE: an annotation");
    static const std::vector<Input> kVisit = parse(
        "Pod x on=x app=web port=80; Node x; Node x zone=a taint=t cpu=1; -Pod x; Pod x on=x app=web port=80; -Pod x; "
        "-Node x");
    apply(kVisit[0]);
    const std::size_t tables = cost_of(kVisit[1]);
    for (const Input& change : std::span(kVisit).subspan(2, 4))
      require(cost_of(change) <= tables, "PROMISE-REUSE: a change on one node");
    require(cost_of(kVisit.back()) == 0, "PROMISE-REUSE: a node's departure");
  }

  // As `ecache schedule` would on the objects as they are: with no other event, it places and evicts as the model does.
  void check_schedule() {
    if (options_.preempt != Preempt::kEvict) return;
    Lockstep fresh(options_);
    if (configuration_) fresh.configure(*configuration_);
    for (const auto& [key, input] : live()) fresh.apply(input);
    const std::vector<model::Binding> wanted = model::Model(fresh.model()).schedule();
    std::vector<model::Binding> got;
    while (const std::optional<Result> result = fresh.step()) {
      fresh.follow_up(*result);
      if (result->placed()) got.push_back({result->pod->name, result->node, names_of(result->victims)});
      if (!result->victims.empty()) ++reach_["evicted in a schedule"];
    }
    require(got == wanted, "QUEUE-ORDER: a whole schedule");
  }

  void finish() {
    follow_up_all();
    drain_and_count();
    const Stats stats = engine().stats();
    require(stats.bytes <= options_.budget, "CACHE-EVICT: over the budget");
    require(options_.cache || stats.hits == 0, "CACHE-ADMIT: a hit with the cache off");
    reach_["hits"] += stats.hits;
    reach_["evictions"] += stats.evictions;
    unanswered_.clear();
    clear();
  }

 private:
  // The world does not know which pods we have bound.
  Input as_stored(const Event& event) const {
    Input input(event, configuration_);
    const auto bound = confirmed_.find(event.object->at("metadata").value("uid", ""));
    if (bound == confirmed_.end() || event.type == "DELETED") return input;
    return edited(input, "/spec/nodeName", bound->second);
  }

  std::vector<Input> waiting() const {
    std::vector<Input> pods;
    for (const std::string& pod : model().pending()) pods.push_back(live().at("Pod/" + pod));
    return pods;
  }

  void ask_about(const Input& pod) {
    count(verdict(pod));
    count_rivals(pod);
    count_profile(pod);
  }

  void count(const model::Explanation& why) {
    if (!why.held_by.empty()) ++reach_[std::string(why.held_by)];
    for (const auto& [node, rule] : why.refused_by) ++reach_[std::string(rule)];
    for (const std::string& node : why.kept_for_nominees)
      ++reach_["nominee for " + std::string(why.refused_by.at(node))];
    if (why.verdict.scores.size() < why.parts.size()) ++reach_["nominated node first"];
    if (why.waits) ++reach_["waits"];
    if (const auto& choice = why.verdict.preempts)
      ++reach_["victim for " + std::string(why.refused_by.at(choice->node))];
  }

  void count(const Result& result) {
    if (result.placed()) ++reach_["placed"];
    if (result.refusal) ++reach_["parked"];
    if (!result.victims.empty()) ++reach_[result.placed() ? "evicted" : "nominated"];
    if (result.victims.size() > 1) ++reach_["several victims"];
    if (!result.outbid.empty()) ++reach_[result.refusal ? "gave up" : "outbid"];
    if (!result.outbid.empty() || !result.nominated.empty()) unanswered_.push_back(result);
  }

  // What a pod's profile changes.
  void count_profile(const Input& input) {
    if (!configuration_) return;
    model::Model usual = model();
    usual.apply("DELETED", *configuration_->object);
    const model::Explanation without = usual.explain(input.for_engine.name);
    const model::Explanation with = model().explain(input.for_engine.name);
    if (with.refused_by != without.refused_by) {
      ++reach_["profile changes a refusal"];
    } else if (with.verdict.scores != without.verdict.scores) {
      ++reach_["profile changes a score"];
    }
  }

  // How a pod stands to each nominee, and whether budgets change its victims.
  void count_rivals(const Input& input) {
    const model::Cluster& cluster = model().cluster();
    const model::Pod& pod = *cluster.pods.at(input.for_engine.name).pod;
    for (const auto& [name, rival] : cluster.pods) {
      if (name == pod.id || !rival.node().empty() || rival.nominated().empty()) continue;
      if (cluster.find<model::Node>(rival.nominated()) == nullptr) ++reach_["nominee on no node"];
      if (rival.pod->priority > pod.priority) ++reach_["higher nominee"];
      if (rival.pod->priority == pod.priority) ++reach_["equal nominee"];
      if (rival.pod->priority < pod.priority) ++reach_["lower nominee"];
    }
    if (cluster.all<model::Budget>().empty()) return;
    model::Model unguarded = model();
    for (const auto& [name, budget] : cluster.all<model::Budget>()) unguarded.apply("DELETED", model::Object(budget));
    if (unguarded.verdict(pod) != model().verdict(pod)) ++reach_["budget decides"];
  }

  Options options_;
  bool reuses_;
  Reach& reach_;
  std::map<std::string, std::string> confirmed_;  // Nodes, by the pod's uid.
  std::vector<Result> unanswered_;
  std::optional<Event> configuration_;
};

struct Action {
  const char* name;
  std::size_t weight;
  bool has_event;
  void (*run)(Machine& machine, const Event& event, std::size_t pick);
};

constexpr auto kActions = std::to_array<Action>({
    {"tell", 6, true, [](Machine& m, const Event& event, std::size_t) { m.tell(event); }},
    {"tell and ask", 10, true, [](Machine& m, const Event& event, std::size_t) { m.tell_and_ask(event); }},
    {"tell and drain", 5, true,
     [](Machine& m, const Event& event, std::size_t) { m.tell(event), m.drain_and_count(); }},
    {"ask, racing", 2, true, [](Machine& m, const Event& event, std::size_t pick) { m.ask_racing(event, pick); }},
    {"step, racing", 5, true, [](Machine& m, const Event& event, std::size_t pick) { m.step_racing(event, pick); }},
    {"ask about all", 3, false, [](Machine& m, const Event&, std::size_t) { m.ask_about_all(); }},
    {"step", 2, false, [](Machine& m, const Event&, std::size_t) { m.step_and_count(); }},
    {"forget", 4, false, [](Machine& m, const Event&, std::size_t pick) { m.forget_one(pick); }},
    {"confirm", 1, false, [](Machine& m, const Event&, std::size_t) { m.confirm_one(); }},
    {"check reuse", 1, false, [](Machine& m, const Event&, std::size_t pick) { m.check_reuse(pick); }},
    {"check schedule", 1, false, [](Machine& m, const Event&, std::size_t) { m.check_schedule(); }},
    {"follow up", 2, false, [](Machine& m, const Event&, std::size_t) { m.follow_up_all(); }},
    {"finish leaving", 1, false, [](Machine& m, const Event&, std::size_t) { m.finish_leaving(); }},
});

class Command : public rc::state::Command<World, Machine> {
 public:
  Command(const World& world, std::uint64_t seed) : pick_(seed >> 48U) {
    std::size_t total = 0;
    for (const Action& action : kActions) total += action.weight;
    for (std::size_t left = seed % total; left >= action_->weight; ++action_) left -= action_->weight;
    if (action_->has_event) event_ = world.draw(seed);
  }

  void apply(World& world) const override {
    if (action_->has_event) world.note(event_);
  }
  void run(const World& /*world*/, Machine& machine) const override { action_->run(machine, event_, pick_); }
  void show(std::ostream& out) const override {
    out << action_->name << " (" << pick_ << ") " << (action_->has_event ? event_.line() : "");
  }

 private:
  const Action* action_ = kActions.data();
  std::size_t pick_;
  Event event_;
};

void run_case(const Setting& setting, Reach& reach) {
  // Each setting gets worlds of its own.
  const std::uint64_t world_seed = *generate::any_seed() + std::hash<std::string_view>{}(setting.name);
  const std::size_t choice = world_seed % setting.options.size();
  RC_LOG() << "With the setting's options number " << choice << '\n';
  generate::Features features = setting.features;
  if (setting.options[choice].preempt != Preempt::kNever) features.preemption = true;
  World world(features, world_seed);
  Machine machine(setting.options[choice], setting.reuses, reach);
  if (setting.features.profiles) {
    const Event configuration = generate::configuration(world_seed);
    RC_LOG() << configuration;
    machine.use(configuration);
  }
  for (const Event& event : world.opening()) {
    RC_LOG() << event;
    world.note(event);
    machine.tell(event);
  }
  rc::state::check(world, machine, [](const World& now) {
    return rc::gen::map(generate::any_seed(), [now](std::uint64_t seed) {
      return std::shared_ptr<const Command::CommandType>(std::make_shared<Command>(now, seed));
    });
  });
  machine.finish();
}

// Unless RC_PARAMS asks for others, the cases are always the same, so that what they reach cannot flake.
bool uses_fixed_cases() {
  static const bool kFixed = [] {
    const std::string shrinking = GTEST_FLAG_GET(fail_fast) ? " noshrink=1" : "";
    // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread.
    return std::getenv("RC_PARAMS") == nullptr &&
           setenv("RC_PARAMS", ("seed=1 max_size=250" + shrinking).c_str(), 0) == 0;
    // NOLINTEND(concurrency-mt-unsafe)
  }();
  return kFixed;
}

class StateMachine : public testing::TestWithParam<Setting> {};

// PROMISE-EXACT PROMISE-LINEAR PROMISE-KEYS PROMISE-REUSE PROMISE-COMMIT PROMISE-WAKE PROMISE-BOUNDED
// QUEUE-ORDER QUEUE-PARK QUEUE-WAKE COMMIT-ASSUME INV-REKEY INV-NODE INV-DOMAIN INV-FIGURE INV-BEHIND CACHE-EVICT
// COMMIT-ONLY NOMINATE-ROOM NOMINATE-FIRST PREEMPT-WAIT PREEMPT-RESOLVABLE PREEMPT-VICTIMS PREEMPT-BUDGETS PREEMPT-NODE
// PREEMPT-KEYS PREEMPT-COMMIT PREEMPT-WAKE COMMIT-WHAT-IF INV-WHAT-IF
TEST_P(StateMachine, AgreesWithTheModel) {
  const Setting& setting = GetParam();
  const bool fixed = uses_fixed_cases();
  rc::detail::TestParams params = rc::detail::configuration().testParams;
  if (fixed) params.maxSuccess = setting.cases;
  Reach reach;
  const auto result = rc::detail::checkTestable([&] { run_case(setting, reach); }, rc::detail::TestMetadata{}, params);
  rc::detail::printResultMessage(result, std::cout);
  std::cout << '\n';
  ASSERT_TRUE(result.is<rc::detail::SuccessResult>())
      << "Replay: RC_PARAMS='seed=" << params.seed << " max_success=" << params.maxSuccess
      << " max_size=" << params.maxSize << "' " << program_invocation_name << " --gtest_filter='*/" << setting.name
      << "'";

  for (const auto& [what, count] : reach) std::cout << what << '=' << count << ' ';
  std::cout << '\n';
  if (!fixed) return;
  for (const char* what : setting.reaches) EXPECT_GT(reach[what], 0U) << "No case reached " << what;
  for (const char* what : {"placed",      "parked",         "conflict",       "forgotten",          "confirmed",
                           "RULE-HOLD",   "RULE-PINNED",    "RULE-CORDON",    "RULE-TAINTS",        "RULE-SELECTOR",
                           "RULE-PORTS",  "RULE-RESOURCES", "RULE-EXCLUSIVE", "RULE-ATTACH",        "RULE-BINDING",
                           "RULE-ZONE",   "RULE-SPREAD",    "RULE-AFFINITY",  "RULE-ANTI-AFFINITY", "RULE-REPELLED",
                           "RULE-DRIVER", "pinned placed",  "pinned parked"}) {
    EXPECT_GT(reach[what], 0U) << "No case reached " << what;
  }
}

Setting with_preemption() {
  return {.name = "Preemption",
          .options = {{.preempt = Preempt::kNever},
                      {.preempt = Preempt::kEvict},
                      {.preempt = Preempt::kNominate},
                      {.cache = false, .preempt = Preempt::kEvict},
                      {.budget = 12'000, .preempt = Preempt::kNominate},
                      {.hash_mask = 0, .preempt = Preempt::kEvict},
                      {.history = 2, .preempt = Preempt::kNominate}},
          .reuses = false,
          .reaches = {"hits",
                      "evictions",
                      "evicted",
                      "nominated",
                      "evicted in a schedule",
                      "nomination forgotten",
                      "preempted in a race",
                      "several victims",
                      "budget decides",
                      "waits",
                      "outbid",
                      "gave up",
                      "higher nominee",
                      "equal nominee",
                      "lower nominee",
                      "nominee on no node",
                      "nominated node first",
                      "nominee for RULE-PORTS",
                      "nominee for RULE-RESOURCES",
                      "nominee for RULE-ATTACH",
                      "nominee for RULE-SPREAD",
                      "nominee for RULE-ANTI-AFFINITY",
                      "nominee for RULE-REPELLED",
                      "victim for RULE-PORTS",
                      "victim for RULE-RESOURCES",
                      "victim for RULE-EXCLUSIVE",
                      "victim for RULE-ATTACH",
                      "victim for RULE-SPREAD",
                      "victim for RULE-ANTI-AFFINITY",
                      "victim for RULE-REPELLED"},
          .features = {.preemption = true},
          .cases = 1000};
}

// PROFILE-CHOICE PROFILE-PLUGINS PROFILE-WEIGHTS SCORE-MOST
Setting with_profiles() {
  return {.name = "Profiles",
          .options = {Options{}, {.hash_mask = 0}, {.preempt = Preempt::kEvict}, {.preempt = Preempt::kNominate}},
          .reuses = false,
          .reaches = {"hits", "evicted", "profile changes a refusal", "profile changes a score"},
          .features = {.profiles = true},
          .cases = 500};
}

INSTANTIATE_TEST_SUITE_P(With, StateMachine,
                         testing::Values(Setting{"Defaults", {Options{}}, true, {"hits"}},
                                         Setting{"NoCache", {{.cache = false}}, false, {}},
                                         Setting{"TinyBudget", {{.budget = 12'000}}, false, {"evictions"}},
                                         Setting{"ConstantHash", {{.hash_mask = 0}}, true, {"hits"}},
                                         Setting{"TinyHistory", {{.history = 2}}, false, {"hits"}}, with_preemption(),
                                         with_profiles()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ecache::lockstep
