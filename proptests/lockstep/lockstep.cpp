#include "proptests/lockstep/lockstep.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "kube/files/watch.hpp"
#include "proptests/lockstep/interrupt.hpp"

namespace ecache::lockstep {
namespace {

constexpr Tick kNoTick = ~Tick{0};

template <class T>
void require_equal(const T& engine, const T& model, std::string_view what, std::string_view pod) {
  if (engine != model) require(false, fmt::format("{} {}\n  engine: {}\n  model:  {}", what, pod, engine, model));
}

kube::Object decode_for_engine(const generate::Event& event, const std::optional<generate::Event>& configuration) {
  kube::EventDecoder decoder;
  if (configuration && event.object->at("kind") == "Pod") decoder.decode(configuration->line());
  return decoder.decode(event.line()).value().object;
}

const model::Pod& pod_of(const Input& input) { return *std::get<model::Ref<model::Pod>>(input.for_model); }

// Empty if there is none.
std::string first_that_can_go(const model::Model& model) {
  for (const std::string& pod : model.pending()) {
    const model::Verdict verdict = model.verdict(pod);
    if (!verdict.scores.empty() || verdict.preempts) return pod;
  }
  return {};
}

// A node and its victims, for comparing and for printing.
using Eviction = std::pair<std::string, std::vector<std::string>>;

Eviction eviction_in(const model::Verdict& verdict) {
  if (!verdict.preempts) return {};
  return {verdict.preempts->node, {verdict.preempts->victims.begin(), verdict.preempts->victims.end()}};
}

void check_decision(const Lockstep::Result& result, const model::Model& seen, const model::Pod& pod) {
  const model::Explanation why = seen.explain(pod);
  const model::Verdict& want = why.verdict;
  const auto best = std::ranges::max_element(want.scores, {}, [](const auto& entry) { return entry.second; });
  Eviction wanted = eviction_in(want);
  if (!want.preempts) wanted.first = best == want.scores.end() ? want.message : best->first;

  Eviction got = {result.refusal ? kube::message(*result.pod, *result.refusal) : result.node + result.nominated, {}};
  for (const kube::PodPtr& victim : result.victims) got.second.push_back(victim->name);
  require_equal(got, wanted, "PROMISE-COMMIT: the decision for", pod.id);
  if (want.preempts) return;
  require_equal(names_of(result.outbid), why.loses_nomination ? model::Names{pod.id} : model::Names{},
                "PREEMPT-COMMIT: the outbid pods of", pod.id);
}

}  // namespace

void require(bool holds, std::string_view what) {
  if (!holds) throw std::logic_error(std::string(what));
}

model::Names names_of(const std::vector<kube::PodPtr>& pods) {
  model::Names names;
  for (const kube::PodPtr& pod : pods) names.insert(pod->name);
  require(names.size() == pods.size(), "PREEMPT-COMMIT: a pod is listed twice");
  return names;
}

Input::Input(generate::Event given, std::optional<generate::Event> under)
    : event(std::move(given)),
      configuration(std::move(under)),
      for_model(model::decode(*event.object)),
      for_engine(decode_for_engine(event, configuration)) {}

Input edited(const Input& input, const char* path, const nlohmann::json& value) {
  nlohmann::json object = *input.event.object;
  object[nlohmann::json::json_pointer(path)] = value;
  return Input({"MODIFIED", std::make_shared<const nlohmann::json>(std::move(object))}, input.configuration);
}

// The engine gets a pod of its own, so that we can see when it lets go.
Tick Lockstep::tell_engine(const Input& input) {
  if (input.for_engine.pod() == nullptr) return engine_.apply(input.for_engine);
  const auto pod = std::make_shared<const kube::Pod>(*input.for_engine.pod());
  pods_given_.push_back(pod);
  return engine_.apply({pod->name, pod});
}

void Lockstep::tell_model(const Input& input) {
  model_.apply(input.event.type, input.for_model);
  const std::string key = input.event.key();
  live_.erase(key);
  if (input.event.type != "DELETED") live_.emplace(key, input);
  disturbed_ = busy_;
}

void Lockstep::apply(const Input& input) {
  tell_engine(input);
  tell_model(input);
}

void Lockstep::forget(const std::string& pod) {
  const auto& pods = model_.cluster().pods;
  engine_.forget(pod, pods.contains(pod) ? pods.at(pod).pod->uid : "");  // It may have been evicted.
  model_.forget(pod);
  disturbed_ = busy_;
}

// Returns when the race's event took effect. The model has yet to hear of it.
Tick Lockstep::run(const std::function<void()>& call, Race* race) {
  Tick tick = kNoTick;
  if (race == nullptr) return call(), tick;
  const auto write = [&] { tick = tell_engine(race->input); };
  race->in_time = interrupt(race->moment, call, write);
  if (!race->in_time) write();
  return tick;
}

model::Explanation Lockstep::verdict(const Input& pod, Race* race) {
  Verdict got;
  const Tick raced = run([&] { got = engine_.verdict(*pod.for_engine.pod()); }, race);
  if (got.tick >= raced) tell_model(race->input);
  model::Explanation want = model_.explain(pod_of(pod));
  if (race != nullptr && got.tick < raced) tell_model(race->input);

  const std::string& name = pod.for_engine.name;
  using Scores = std::vector<std::pair<std::string, std::int64_t>>;
  require_equal(Scores(got.scores.begin(), got.scores.end()),
                Scores(want.verdict.scores.begin(), want.verdict.scores.end()), "PROMISE-EXACT: the scores of", name);
  require_equal(got.refusal ? kube::message(*pod.for_engine.pod(), *got.refusal) : "", want.verdict.message,
                "PROMISE-EXACT: the message of", name);
  require_equal(Eviction(got.nominated, got.victims), eviction_in(want.verdict), "PREEMPT-VICTIMS: the victims of",
                name);
  return want;
}

void Lockstep::commit(const Result& result) {
  const std::string& pod = result.pod->name;
  require(model_.is_pending(pod) && *live_.at("Pod/" + pod).for_engine.pod() == *result.pod,
          "COMMIT-POD: placed a pod that no longer waits as it was: " + pod);
  const bool nominates = preempt_ == Preempt::kNominate && !result.victims.empty();
  require(result.placed() != nominates, "PREEMPT-COMMIT: the wrong kind of commit for " + pod);
  if (result.victims.empty()) {
    require(model_.assume(pod, result.node), "PROMISE-COMMIT: " + pod + " does not fit on " + result.node);
  } else {
    const model::Preemption choice{result.node + result.nominated, names_of(result.victims)};
    require_equal(names_of(result.outbid), model_.outbid(*model_.cluster().pods.at(pod).pod, choice.node),
                  "PREEMPT-COMMIT: the outbid pods of", pod);
    require(nominates ? model_.nominate(pod, choice) : model_.evict(pod, choice),
            fmt::format("COMMIT-WHAT-IF: evicting {} makes no room for {} on {}", choice.victims, pod, choice.node));
  }
  for (const kube::PodPtr& victim : result.victims) {
    if (!nominates) live_.erase("Pod/" + victim->name);
  }
  std::set<std::tuple<std::string, std::string, std::string>> got, want;
  for (const auto& [claim, volume, node] : result.reservation) got.emplace(*claim, *volume, *node);
  for (const auto& [claim, volume, node] : model_.cluster().pods.at(pod).choices) want.emplace(claim, volume, node);
  require_equal(got, want, "COMMIT-ASSUME: the volumes of", pod);
}

// The first pod that fits, can preempt, or has yet to hear that its nomination is hopeless. Empty if there is none.
std::string Lockstep::first_with_work(const model::Model& model) const {
  for (const std::string& pod : model.pending()) {
    const model::Pod& waiting = *model.cluster().pods.at(pod).pod;
    if (waiting.nominated.empty() || gave_up_.contains({waiting.uid, waiting.nominated})) continue;
    if (model.explain(pod).loses_nomination) return pod;
  }
  return first_that_can_go(model);
}

std::optional<Lockstep::Result> Lockstep::step(Race* race) {
  std::optional<Result> result;
  const Tick raced = run([&] { result = engine_.step(); }, race);
  std::optional<model::Model> changed;
  if (race != nullptr) changed.emplace(model_).apply(race->input.event.type, race->input.for_model);

  const bool committed = result && (result->placed() || !result->nominated.empty());
  if (!result) {
    const std::string pod = first_with_work(model_);
    require(pod.empty() || (changed && first_with_work(*changed).empty()),
            "PROMISE-WAKE: idle, yet there is work for " + pod);
    busy_ = disturbed_ = false;
  } else if (committed || result->refusal) {
    const std::string& name = result->pod->name;
    const kube::Pod* arrived = race != nullptr ? race->input.for_engine.pod() : nullptr;
    const bool is_new = arrived != nullptr && *arrived == *result->pod;
    require(is_new || model_.is_pending(name), "tried a pod that does not wait: " + name);
    check_decision(*result, result->decided >= raced ? *changed : model_,
                   is_new ? pod_of(race->input) : *model_.cluster().pods.at(name).pod);
    if (result->refusal && !result->outbid.empty()) gave_up_.emplace(result->pod->uid, result->pod->nominated);
    if (committed && race == nullptr && !disturbed_)
      require_equal(name, first_that_can_go(model_), "QUEUE-ORDER: the next pod", "");
  } else {
    require(race != nullptr && race->in_time, "an attempt had a conflict with nothing");
  }

  busy_ = result.has_value();
  if (committed && result->committed < raced) commit(*result);
  if (race != nullptr) tell_model(race->input);
  if (committed && result->committed >= raced) commit(*result);
  return result;
}

std::vector<Lockstep::Result> Lockstep::drain() {
  const std::size_t waiting = model_.pending().size();
  std::vector<Result> results;
  while (auto result = step()) {
    results.push_back(*std::move(result));
    require(results.size() <= waiting * (waiting + 1), "PROMISE-FAILURE: the attempts do not end");
  }
  return results;
}

// Does nothing if the pod has gone meanwhile.
void Lockstep::edit(const kube::Pod& pod, const char* path, const nlohmann::json& value) {
  const auto found = model_.cluster().pods.find(pod.name);
  if (found == model_.cluster().pods.end() || found->second.pod->uid != pod.uid) return;
  apply(edited(live_.at("Pod/" + pod.name), path, value));
}

void Lockstep::follow_up(const Result& result) {
  for (const kube::PodPtr& loser : result.outbid) edit(*loser, "/status/nominatedNodeName", "");
  if (result.nominated.empty()) return;
  edit(*result.pod, "/status/nominatedNodeName", result.nominated);
  for (const kube::PodPtr& victim : result.victims) {
    edit(*victim, "/status/conditions/0",
         {{"type", "DisruptionTarget"}, {"status", "True"}, {"reason", "PreemptionByScheduler"}});
    edit(*victim, "/metadata/deletionTimestamp", "2026-01-01T00:00:00Z");
  }
  if (model_.is_pending(result.pod->name)) forget(result.pod->name);
}

void Lockstep::check_queue() {
  std::vector<std::string> queue;
  for (const auto& waiting : engine_.pending()) queue.push_back(waiting.pod->name);
  require_equal(queue, model_.pending(), "QUEUE-ORDER: the queue", "");
}

void Lockstep::check_classes(const std::vector<Input>& pods) {
  std::vector<kube::PodPtr> asked;
  asked.reserve(pods.size());
  for (const Input& pod : pods) asked.push_back(std::get<kube::PodPtr>(pod.for_engine.value));
  const std::vector<std::size_t> classes = engine_.classes(asked);
  for (std::size_t i = 0; i < pods.size(); ++i) {
    const std::size_t first = std::ranges::find(classes, classes[i]) - classes.begin();
    require(first == i || model_.verdict(pod_of(pods[first])) == model_.verdict(pod_of(pods[i])),
            "PROMISE-KEYS: one class, two verdicts: " + asked[first]->name + " and " + asked[i]->name);
  }
}

void Lockstep::clear() {
  const std::map<std::string, Input> was = live_;
  for (auto [key, input] : was) {
    input.event.type = "DELETED";
    input.for_engine = input.for_engine.deleted();
    apply(input);
  }
  require(!step() && engine_.pending().empty(), "PROMISE-BOUNDED: a deleted pod still waits");
  require(std::ranges::all_of(pods_given_, [](const auto& pod) { return pod.expired(); }),
          "PROMISE-BOUNDED: a deleted pod is still held");
  kube::Engine unused;
  for (const auto& [key, input] : was) {
    const kube::Pod* pod = input.for_engine.pod();
    if (pod == nullptr) continue;
    require_equal(engine_.verdict(*pod, Detail::kRules).rules, unused.verdict(*pod, Detail::kRules).rules,
                  "PROMISE-BOUNDED: a deleted object still gives a key to", pod->name);
  }
}

}  // namespace ecache::lockstep
