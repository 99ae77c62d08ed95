// An engine and the model, given the same events. Each call checks the engine's answer, and throws if it is wrong.
#pragma once

#include <map>
#include <set>

#include "kube/engine.hpp"
#include "proptests/generate/generate.hpp"
#include "proptests/model/model.hpp"

namespace ecache::lockstep {

// An event, as each side decodes it.
struct Input {
  // The engine learns of a configuration only through the pods that were decoded under it.
  explicit Input(generate::Event given, std::optional<generate::Event> under = std::nullopt);

  generate::Event event;
  std::optional<generate::Event> configuration;
  model::Object for_model;
  kube::Object for_engine;
};

// The event that changes one field of an object.
Input edited(const Input& input, const char* path, const nlohmann::json& value);

// An event that arrives in the middle of a call (see interrupt.hpp), or else just after it.
struct Race {
  Input input;
  int moment;
  bool in_time = false;  // Set if it arrived in the middle.
};

// Throws std::logic_error.
void require(bool holds, std::string_view what);

model::Names names_of(const std::vector<kube::PodPtr>& pods);

class Lockstep {
 public:
  using Result = kube::Engine::Result;

  explicit Lockstep(const Options& options = {})
      : preempt_(options.preempt), engine_(options), model_(options.preempt != Preempt::kNever) {}

  // Tells the model, before any pod arrives. Each pod's Input must then have it too.
  void configure(const generate::Event& configuration) { model_.apply("ADDED", *configuration.object); }
  void apply(const Input& input);
  void forget(const std::string& pod);

  model::Explanation verdict(const Input& pod, Race* race = nullptr);
  std::optional<Result> step(Race* race = nullptr);
  // Steps until there is nothing to try.
  std::vector<Result> drain();
  // What PREEMPT-COMMIT leaves to the caller. Outbid pods are put without their nominations. A pod that was nominated
  // is put as such, its victims are put as leaving, and it is forgotten.
  void follow_up(const Result& result);

  void check_queue();
  void check_classes(const std::vector<Input>& pods);
  // Deletes everything, and checks that nothing of it is left.
  void clear();

  kube::Engine& engine() { return engine_; }
  const model::Model& model() const { return model_; }
  // The last event of each object that exists, by its key.
  const std::map<std::string, Input>& live() const { return live_; }

 private:
  Tick tell_engine(const Input& input);
  void tell_model(const Input& input);
  Tick run(const std::function<void()>& call, Race* race);
  void commit(const Result& result);
  std::string first_with_work(const model::Model& model) const;
  void edit(const kube::Pod& pod, const char* path, const nlohmann::json& value);

  Preempt preempt_;
  kube::Engine engine_;
  model::Model model_;
  std::map<std::string, Input> live_;
  std::vector<std::weak_ptr<const kube::Pod>> pods_given_;
  // The uid and the node of each nominee that was refused and listed as outbid. Once is enough.
  std::set<std::pair<std::string, std::string>> gave_up_;
  bool busy_ = false;       // There was an attempt since the queue was last idle,
  bool disturbed_ = false;  // and then an event, so that the order may differ from the model's (QUEUE-PASS).
};

}  // namespace ecache::lockstep
