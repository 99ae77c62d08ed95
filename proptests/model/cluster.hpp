// The model's whole state. Nothing in it is derived from anything else.
#pragma once

#include <string_view>
#include <tuple>

#include "proptests/model/objects.hpp"

namespace ecache::model {

template <class T>
using Table = std::map<std::string, Ref<T>, std::less<>>;

// What was chosen for an unbound claim when a pod was assumed: a static volume, or else a node to provision on.
struct Choice {
  std::string claim, volume, node;
};

struct PodState {
  Ref<Pod> pod;
  std::uint64_t arrival = 0;
  std::string assumed_node;
  std::vector<Choice> choices;
  std::string promised_node;  // Where we have nominated it. It is out of the queue until it is forgotten.

  [[nodiscard]] const std::string& node() const { return pod->node.empty() ? assumed_node : pod->node; }
  [[nodiscard]] const std::string& nominated() const { return promised_node.empty() ? pod->nominated : promised_node; }
};

// Where a pod would fit once some others were evicted.
struct Preemption {
  std::string node;
  Names victims;

  bool operator==(const Preemption&) const = default;
};

struct Cluster {
  std::map<std::string, PodState, std::less<>> pods;
  std::tuple<Table<Node>, Table<Namespace>, Table<Group>, Table<Claim>, Table<Volume>, Table<StorageClass>,
             Table<CsiDriver>, Table<CsiNode>, Table<Attachment>, Table<Pool>, Table<Budget>, Table<Configuration>>
      tables;

  template <class T>
  [[nodiscard]] const Table<T>& all() const {
    return std::get<Table<T>>(tables);
  }

  template <class T>
  [[nodiscard]] const T* find(std::string_view id) const {
    const auto found = all<T>().find(id);
    return found == all<T>().end() ? nullptr : found->second.get();
  }
};

}  // namespace ecache::model
