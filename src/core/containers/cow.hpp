// Containers that are copied in constant time and share whatever has not been edited since.
//
// Any thread may read a copy that it was given. Copying, editing and dropping happen only under the writers' lock,
// which is what makes the count of owners trustworthy (ORD-PIN). A port may use any persistent vector and map.
#pragma once

#include <algorithm>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/containers/block.hpp"

namespace ecache::core {

struct Counted {
  virtual ~Counted() = default;
  std::size_t owners = 1;
};

// Not a shared_ptr: its atomic counts would be most of what a commit costs while another worker has a snapshot.
template <class T>
class Cow {
 public:
  Cow() = default;
  Cow(const Cow& other) noexcept : box_(other.box_) {
    if (box_ != nullptr) ++box_->owners;
  }
  Cow& operator=(Cow other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~Cow() {
    if (box_ != nullptr && --box_->owners == 0) delete box_;
  }

  const T& operator*() const { return box_ != nullptr ? static_cast<const Box*>(box_)->value : kEmpty<T>; }
  const T* operator->() const { return &**this; }

  T& edit() {
    if (box_ == nullptr || box_->owners > 1) *this = Cow(new Box(**this));
    return static_cast<Box*>(box_)->value;
  }

 private:
  struct Box final : Counted {
    explicit Box(const T& original) : value(original) {}  // NOLINT(modernize-pass-by-value): a block is large.
    T value;
  };

  explicit Cow(Box* box) : box_(box) {}

  Counted* box_ = nullptr;  // So only the code that edits a T need know how to destroy one, which spares the compiler.
};

// A value per node, empty until edited.
template <class T>
class Column {
  static constexpr bool kInline = std::is_nothrow_copy_constructible_v<T>;  // Copying it allocates nothing.

 public:
  using Cell = std::conditional_t<kInline, T, Cow<T>>;

  static const T& value(const Cell* cell) {
    if constexpr (kInline) return *cell;
    if constexpr (!kInline) return **cell;
  }

  const Block<Cell>& block(std::size_t b) const { return b < blocks_->size() ? *(*blocks_)[b] : kEmpty<Block<Cell>>; }
  const T& operator[](Slot slot) const { return value(&block(slot / kBlock)[slot % kBlock]); }

  void update(Slot slot, const auto& change) {
    Cell& cell = at_growing(blocks_.edit(), slot / kBlock).edit()[slot % kBlock];
    if constexpr (kInline) change(cell);
    if constexpr (!kInline) change(cell.edit());
  }

 private:
  Cow<std::vector<Cow<Block<Cell>>>> blocks_;
};

// A hash trie. A key that is absent has the empty value, and a value that becomes empty is removed.
template <class K, class V>
class Map {
 public:
  const V& operator[](const K& key) const {
    const Node* node = &*root_;
    for (int depth = 0; !node->children.empty(); ++depth) node = &*node->children[branch(key, depth)];
    const auto found = std::ranges::find(node->items, key, &Item::first);
    return found == node->items.end() ? kEmpty<V> : *found->second;
  }

  void update(const K& key, const auto& change) { update(root_.edit(), 0, key, change); }
  void for_each(const auto& visit) const { for_each(*root_, visit); }

 private:
  static constexpr std::size_t kFanOut = 16, kLeafSize = 8;
  static constexpr int kMaxDepth = 16;

  using Item = std::pair<K, Cow<V>>;
  struct Node {
    std::vector<Item> items;
    std::vector<Cow<Node>> children;
  };

  static std::size_t branch(const K& key, int depth) { return (std::hash<K>{}(key) >> (4 * depth)) % kFanOut; }

  static void update(Node& node, int depth, const K& key, const auto& change) {
    if (node.items.size() >= kLeafSize && depth < kMaxDepth) {
      node.children.resize(kFanOut);
      for (Item& item : std::exchange(node.items, {})) {
        node.children[branch(item.first, depth)].edit().items.push_back(std::move(item));
      }
    }
    if (!node.children.empty()) {
      update(node.children[branch(key, depth)].edit(), depth + 1, key, change);
      const auto bare = [](const Cow<Node>& child) { return child->items.empty() && child->children.empty(); };
      if (std::ranges::all_of(node.children, bare)) node.children.clear();
      return;
    }
    auto item = std::ranges::find(node.items, key, &Item::first);
    if (item == node.items.end()) item = node.items.emplace(item, key, Cow<V>{});
    change(item->second.edit());
    if (*item->second == kEmpty<V>) node.items.erase(item);
  }

  static void for_each(const Node& node, const auto& visit) {
    for (const auto& [key, value] : node.items) visit(key, *value);
    for (const auto& child : node.children) for_each(*child, visit);
  }

  Cow<Node> root_;
};

}  // namespace ecache::core
