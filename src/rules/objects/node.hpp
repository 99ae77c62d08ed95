// What the rules need of a Node, and of the objects that describe its disks.
#pragma once

#include <cstdint>
#include <string>

#include "rules/objects/labels.hpp"
#include "rules/objects/resources.hpp"

namespace ecache::kube {

enum class Effect : std::uint8_t { kAny, kNoSchedule, kPreferNoSchedule, kNoExecute };

struct Taint {
  Symbol key, value;
  Effect effect = Effect::kAny;

  bool operator==(const Taint&) const = default;
};

struct Image {
  Symbol name;
  std::int64_t size = 0;

  bool operator==(const Image&) const = default;
};

struct Node {
  Interned<LabelSet> labels;
  Many<Taint> taints;
  bool cordoned = false;
  Compute capacity;
  std::int32_t pod_limit = 0;
  Interned<Amounts> other_capacity;  // All but CPU, memory and pods.
  Many<Image> images;

  bool operator==(const Node&) const = default;
};

struct CsiNode {
  std::vector<Symbol> drivers;
  Amounts limits;                // By driver.
  std::vector<Symbol> migrated;  // The in-tree plugins whose disks a driver attaches here.

  bool operator==(const CsiNode&) const = default;
};

struct Attachment {
  Symbol node, driver, volume;

  bool operator==(const Attachment&) const = default;
};

}  // namespace ecache::kube
