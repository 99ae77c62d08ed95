#include "stress/kubernetes.hpp"

#include <ranges>

#include "kube/engine.hpp"
#include "kube/files/watch.hpp"
#include "proptests/lockstep/only_node.hpp"
#include "proptests/model/model.hpp"

namespace ecache::stress {
namespace {

using kit::Item;

// An item's event, as each side has decoded it.
struct Decoded {
  kube::Object real;
  model::Object modelled;
};

// The engine hands pods back in its results, so each carries the model's version of itself.
struct Twin : kube::Pod {
  model::Ref<model::Pod> modelled;
};

const Decoded& decoded(const Item& item) { return std::any_cast<const Decoded&>(*item.event); }
const Twin& twin(const PodBase& pod) { return static_cast<const Twin&>(pod); }

// What does not change stays as each side has decoded it.
kit::PodPtr copy_twin(const PodBase& pod, const std::string& node, const std::string& nominated) {
  auto copy = std::make_shared<Twin>(twin(pod));
  auto modelled = std::make_shared<model::Pod>(*copy->modelled);
  if (node != pod.node) copy->node = modelled->node = node;
  if (nominated != pod.nominated) copy->nominated = modelled->nominated = nominated;
  copy->modelled = modelled;
  return copy;
}

class ModelJudge final : public kit::Judge {
 public:
  ModelJudge(Preempt preempt, std::size_t* pinned)
      : preempt_(preempt), pinned_(pinned), model_(preempt != Preempt::kNever) {}

  void write(const Item& item) override {
    model_.apply(item.deleted ? "DELETED" : "MODIFIED", item.pod ? twin(*item.pod).modelled : decoded(item).modelled);
    if (item.kind == Item::Kind::kPod) pods_[item.name] = item.pod;
  }

  void forget(const PodBase& pod) override {
    const kit::PodPtr& held = pods_[pod.name];
    if (held && held->uid == pod.uid) model_.forget(pod.name);
  }

  bool commit(const PodBase& pod, const std::string& node, const kit::Names& victims) override {
    const kit::PodPtr& held = pods_[pod.name];
    const kube::Pod& given = twin(pod);
    if (!held || static_cast<const kube::Pod&>(*held) != given) return false;
    if (pinned_ != nullptr && lockstep::has_only_node(given)) ++*pinned_;
    if (victims.empty()) return model_.assume(pod.name, node);
    const model::Preemption choice{node, victims};
    return preempt_ == Preempt::kEvict ? model_.evict(pod.name, choice) : model_.nominate(pod.name, choice);
  }

  kit::Answer verdict(const PodBase& pod) override {
    const model::Verdict verdict = model_.verdict(*twin(pod).modelled);
    const model::Preemption preempts = verdict.preempts.value_or(model::Preemption());
    return {{verdict.scores.begin(), verdict.scores.end()}, verdict.message, preempts.node, preempts.victims};
  }

  std::string message(const PodBase& pod, const Refusal& refusal) override { return kube::message(twin(pod), refusal); }

  kit::Names outbid(const PodBase& pod, const std::string& node) override {
    return model_.outbid(*twin(pod).modelled, node);
  }

  std::vector<kit::PodPtr> pending() override {
    std::vector<kit::PodPtr> queue;
    for (const std::string& name : model_.pending()) {
      // If the engine's decoder took it for finished, the queues must differ and not crash the judge.
      queue.push_back(pods_[name] ? pods_[name] : std::make_shared<const PodBase>(PodBase{name}));
    }
    return queue;
  }

  kit::Names nodes() override {
    const auto names = std::views::keys(model_.cluster().all<model::Node>());
    return {names.begin(), names.end()};
  }

 private:
  Preempt preempt_;
  std::size_t* pinned_;
  model::Model model_;
  std::map<std::string, kit::PodPtr> pods_;  // As last put.
};

Tick write_to_engine(kube::Engine& engine, const Item& item) { return engine.apply(object_of(item)); }

}  // namespace

kube::Object object_of(const Item& item) {
  if (item.pod) return {item.name, std::static_pointer_cast<const kube::Pod>(item.pod)};
  return item.deleted ? decoded(item).real.deleted() : decoded(item).real;
}

kit::Script script_of(const generate::Story& story) {
  kit::Script script;
  kube::EventDecoder decoder;
  for (const generate::Event& event : story) {
    const auto text = std::make_shared<const std::string>(event.line());
    const auto real = decoder.decode(*text);
    const model::Object modelled = model::decode(*event.object);
    Item item{.kind = Item::Kind::kOther, .name = "", .key = "", .deleted = event.type == "DELETED", .text = text};
    item.event = std::make_shared<const std::any>(Decoded{real ? real->object : kube::Object(), modelled});
    // The engine needs no configuration, as each decoded pod has its profile.
    if (std::holds_alternative<model::Ref<model::Configuration>>(modelled))
      script.preface = std::make_shared<Item>(item);
    if (!real) continue;
    item.name = real->object.name;
    item.key = event.key();
    if (item.key.starts_with("Node/")) item.kind = Item::Kind::kNode;
    if (item.key.starts_with("Pod/")) item.kind = Item::Kind::kPod;
    if (const kube::Pod* pod = real->object.pod()) {
      item.pod = std::make_shared<const Twin>(Twin{*pod, std::get<model::Ref<model::Pod>>(modelled)});
      item.copy = copy_twin;
    }
    script.add(std::make_shared<const Item>(item));
  }
  return script;
}

kit::Subject kubernetes(std::size_t* pinned) {
  using Engine = kit::EngineOf<kube::Engine, kube::Pod, write_to_engine>;
  return {
      .engine = [](const Options& options) { return std::make_unique<Engine>(options); },
      .judge = [=](const Options& options) { return std::make_unique<ModelJudge>(options.preempt, pinned); },
      .script = [](std::uint64_t seed, bool preempts,
                   std::size_t length) { return script_of(generate::story({.preemption = preempts}, seed, length)); },
      .class_bytes = 8000};
}

}  // namespace ecache::stress
