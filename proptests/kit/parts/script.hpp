// The writes that a concurrent run draws on. The kit knows what each is about, and only an engine and a judge know
// more.
#pragma once

#include <any>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/api.hpp"

namespace ecache::kit {

using PodPtr = std::shared_ptr<const PodBase>;
using Names = std::set<std::string, std::less<>>;

// One write.
struct Item {
  enum class Kind : std::uint8_t { kPod, kNode, kOther };

  Kind kind;
  std::string name;  // Of the pod, node or other object.
  std::string key;   // Equal for the versions of one object. Items with different keys are valid in any order.
  PodPtr pod{};      // To put. A kPod that has none is removed.
  // Copies that pod, whose type only the script's author knows, with another node and nomination.
  PodPtr (*copy)(const PodBase& pod, const std::string& node, const std::string& nominated) = nullptr;
  std::shared_ptr<const std::any> event{};
  bool deletable = true;  // The engine and the judge understand `deleted`.
  bool deleted = false;
  std::shared_ptr<const std::string> text{};  // What it was made from, for the report of a fault.

  bool pending() const { return pod && pod->node.empty(); }
};
using ItemPtr = std::shared_ptr<const Item>;
using Items = std::vector<ItemPtr>;

inline ItemPtr deletion_of(Item item) {
  item.deleted = true;
  item.pod = nullptr;
  item.text = nullptr;
  return std::make_shared<const Item>(std::move(item));
}

// The pod, as it would be confirmed on this node.
inline ItemPtr binding_of(Item item, const std::string& node) {
  item.pod = item.copy(*item.pod, node, item.pod->nominated);
  return std::make_shared<const Item>(std::move(item));
}

// The pod, nominated to this node. With no name, to none.
inline ItemPtr nomination_of(Item item, const std::string& node) {
  item.pod = item.copy(*item.pod, item.pod->node, node);
  return std::make_shared<const Item>(std::move(item));
}

struct Script {
  void add(const ItemPtr& item) {
    items.push_back(item);
    if (item->pod) pods.push_back(item);
    if (item->pending()) pending.push_back(item);
    if (item->kind == Item::Kind::kNode && !item->deleted) nodes.push_back(item);
    if (item->kind == Item::Kind::kOther) others.push_back(item);
  }

  Items items;
  Items pods, pending, nodes, others;  // Among those.
  ItemPtr preface;                     // If there is one, it is for the judge alone.
};

}  // namespace ecache::kit
