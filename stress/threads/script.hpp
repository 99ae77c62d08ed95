// A generated story, decoded once for both the engine and the model, so that playing it again costs little.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "kube/object.hpp"
#include "proptests/generate/generate.hpp"
#include "proptests/model/model.hpp"

namespace ecache::stress {

struct Item {
  std::string key;  // Items with different keys are valid in any order.
  bool deleted;
  kube::Object real;
  model::Object modelled;
  std::shared_ptr<const std::string> text;  // The event that it was made from, for the report of a fault.
};
using ItemPtr = std::shared_ptr<const Item>;

ItemPtr deletion_of(const Item& item);
// The pod, as the API server would confirm it on this node.
ItemPtr binding_of(const Item& pod, const std::string& node);

struct Script {
  explicit Script(std::uint64_t seed, generate::Features features = {}, std::size_t length = 200);
  explicit Script(const generate::Story& story) { add(story); }

  model::Object configuration;  // With profiles. The engine needs none, as each decoded pod has its profile.
  std::vector<ItemPtr> items;
  std::vector<kube::PodPtr> pending;  // Every version of a pod that has no node.
  std::unordered_map<const kube::Pod*, model::Ref<model::Pod>> modelled;
  // With preemption: each of those pods as it would be with another nomination, by node, or with none, under "".
  using Nominations = std::map<std::string, ItemPtr>;
  std::unordered_map<const kube::Pod*, std::shared_ptr<const Nominations>> nominations;

 private:
  void add(const generate::Story& story);
  void add_nominations();
};

}  // namespace ecache::stress
