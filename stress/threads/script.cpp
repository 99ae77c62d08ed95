#include "stress/threads/script.hpp"

#include "kube/files/watch.hpp"
#include "proptests/generate/generate.hpp"

namespace ecache::stress {

ItemPtr deletion_of(const Item& item) {
  return std::make_shared<const Item>(Item{item.key, true, item.real.deleted(), item.modelled, nullptr});
}

ItemPtr binding_of(const Item& pod, const std::string& node) {
  auto real = std::make_shared<kube::Pod>(*pod.real.pod());
  auto modelled = std::make_shared<model::Pod>(*std::get<model::Ref<model::Pod>>(pod.modelled));
  real->node = modelled->node = node;
  return std::make_shared<const Item>(Item{pod.key, false, {pod.real.name, kube::PodPtr(real)}, modelled, nullptr});
}

Script::Script(std::uint64_t seed) {
  constexpr std::size_t kLength = 200;
  kube::EventDecoder decoder;
  for (const generate::Event& event : generate::story({}, seed, kLength)) {
    const auto text = std::make_shared<const std::string>(event.line());
    const auto decoded = decoder.decode(*text);
    if (!decoded) continue;
    const Item item{event.key(), event.type == "DELETED", decoded->object, model::decode(*event.object), text};
    items.push_back(std::make_shared<const Item>(item));
    if (!item.real.pending()) continue;
    pending.push_back(std::get<kube::PodPtr>(item.real.value));
    modelled[item.real.pod()] = std::get<model::Ref<model::Pod>>(item.modelled);
  }
}

}  // namespace ecache::stress
