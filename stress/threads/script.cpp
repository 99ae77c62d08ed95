#include "stress/threads/script.hpp"

#include "kube/files/watch.hpp"

namespace ecache::stress {
namespace {

// `edit` is called with a copy of the engine's pod, and then with one of the model's.
ItemPtr edited(const Item& pod, const auto& edit) {
  auto real = std::make_shared<kube::Pod>(*pod.real.pod());
  auto modelled = std::make_shared<model::Pod>(*std::get<model::Ref<model::Pod>>(pod.modelled));
  edit(*real);
  edit(*modelled);
  return std::make_shared<const Item>(Item{pod.key, false, {pod.real.name, kube::PodPtr(real)}, modelled, pod.text});
}

}  // namespace

ItemPtr deletion_of(const Item& item) {
  return std::make_shared<const Item>(Item{item.key, true, item.real.deleted(), item.modelled, nullptr});
}

ItemPtr binding_of(const Item& pod, const std::string& node) {
  return edited(pod, [&](auto& copy) { copy.node = node; });
}

Script::Script(std::uint64_t seed, generate::Features features, std::size_t length) {
  generate::Story story = generate::story(features, seed, length);
  if (features.profiles) story.insert(story.begin(), generate::configuration(seed));
  add(story);
  if (features.preemption) add_nominations();
}

void Script::add(const generate::Story& story) {
  kube::EventDecoder decoder;
  for (const generate::Event& event : story) {
    const auto text = std::make_shared<const std::string>(event.line());
    const auto decoded = decoder.decode(*text);
    const model::Object object = model::decode(*event.object);
    if (std::holds_alternative<model::Ref<model::Configuration>>(object)) configuration = object;
    if (!decoded) continue;
    const Item item{event.key(), event.type == "DELETED", decoded->object, object, text};
    items.push_back(std::make_shared<const Item>(item));
    if (!item.real.pending()) continue;
    pending.push_back(std::get<kube::PodPtr>(item.real.value));
    modelled[item.real.pod()] = std::get<model::Ref<model::Pod>>(item.modelled);
  }
}

// They are made beforehand, so that the threads share a script that never changes.
void Script::add_nominations() {
  std::set<std::string> nodes = {""};
  for (const ItemPtr& item : items) {
    if (item->key.starts_with("Node/")) nodes.insert(item->real.name);
  }
  for (const ItemPtr& item : items) {
    if (!item->real.pending()) continue;
    const auto versions = std::make_shared<Nominations>();
    nominations[item->real.pod()] = versions;
    for (const std::string& node : nodes) {
      const ItemPtr version = edited(*item, [&](auto& copy) { copy.nominated = node; });
      (*versions)[node] = version;
      nominations[version->real.pod()] = versions;
      modelled[version->real.pod()] = std::get<model::Ref<model::Pod>>(version->modelled);
    }
  }
}

}  // namespace ecache::stress
