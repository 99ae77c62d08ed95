// Containers that are copied in constant time and share whatever has not been edited since.
//
// Any thread may read a copy that it was given. Copying, editing and dropping happen only under the writers' lock,
// which is what makes the count of owners trustworthy (ORD-PIN). A port may use any persistent vector and map.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/containers/block.hpp"

namespace ecache::core {

// Marks each read and write of the field beside it. This one compiles to nothing; Relacy's looks for races.
#ifndef ECACHE_OWN_PROBE
struct Probe {
  void read() const {}
  void write() {}
};
#endif

// A value of a type that only its users know, so that one vector can hold every facet.
// Not a shared_ptr: its atomic counts would be most of what a commit costs while another worker has a snapshot.
class AnyCow {
 public:
  AnyCow() = default;
  AnyCow(const AnyCow& other) noexcept : box_(other.box_) {
    if (box_ != nullptr) ++box_->count();
  }
  AnyCow& operator=(AnyCow other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~AnyCow() {
    if (box_ != nullptr && --box_->count() == 0) delete box_;
  }

  template <class T>
  [[gnu::always_inline]] const T& as() const {
    if (box_ != nullptr) box_->value_probe.read();
    return box_ != nullptr ? static_cast<const Box<T>*>(box_)->value : kEmpty<T>;
  }

  template <class T>
  [[gnu::always_inline]] T& edit_as() {
    if (box_ == nullptr || box_->count() > 1) unshare<T>();
    box_->value_probe.write();
    return static_cast<Box<T>*>(box_)->value;
  }

 private:
  struct Counted {
    virtual ~Counted() = default;
    std::size_t& count() {
      owners_probe.write();
      return owners;
    }
    [[no_unique_address]] Probe owners_probe, value_probe;
    std::size_t owners = 1;
  };

  template <class T>
  struct Box final : Counted {
    explicit Box(const T& original) : value(original) {}  // NOLINT(modernize-pass-by-value): a block is large.
    T value;
  };

  template <class T>
  [[gnu::noinline]] void unshare() {
    AnyCow copy;
    copy.box_ = new Box<T>(as<T>());
    std::swap(box_, copy.box_);
  }

  Counted* box_ = nullptr;
};

template <class T>
struct Cow : private AnyCow {
  [[gnu::always_inline]] const T& operator*() const { return as<T>(); }
  [[gnu::always_inline]] const T* operator->() const { return &as<T>(); }
  [[gnu::always_inline]] T& edit() { return edit_as<T>(); }
};

// A value per node, empty until edited. A copy shares its blocks.
template <class T>
class Column {
  static constexpr bool kInline = std::is_nothrow_copy_constructible_v<T>;  // Copying it allocates nothing.

 public:
  using Cell = std::conditional_t<kInline, T, Cow<T>>;

  static const T& value(const Cell* cell) {
    if constexpr (kInline) return *cell;
    if constexpr (!kInline) return **cell;
  }

  [[gnu::always_inline]] const Block<Cell>& block(std::size_t b) const {
    return b < blocks_.size() ? *blocks_[b] : kEmpty<Block<Cell>>;
  }
  const T& operator[](Slot slot) const { return value(&block(slot / kBlock)[slot % kBlock]); }

  PerNode<Cell> first_blocks(std::size_t count) const {
    PerNode<Cell> copy;
    copy.reserve(count);
    for (std::size_t b = 0; b < count; ++b) copy.push_back(block(b));
    return copy;
  }

  void update(Slot slot, const auto& change) {
    Cell& cell = at_growing(blocks_, slot / kBlock).edit()[slot % kBlock];
    if constexpr (kInline) change(cell);
    if constexpr (!kInline) change(cell.edit());
  }

  // Takes one node's value from another column, and shares nothing with it, so that it needs no lock.
  void lay_over(const Column& under, Slot slot) {
    update(slot, [&](T& value) { value = under[slot]; });
  }

 private:
  std::vector<Cow<Block<Cell>>> blocks_;
};

// A key that is absent has the empty value, and a value that becomes empty is removed. It is a tree in which each entry
// has one key, and the next four bits of a hash say under which child to look for any other.
template <class K, class V>
class Map {
 public:
  const V& operator[](const K& key) const {
    const Entry& entry = find(key);
    return *(entry.key || under_ == nullptr ? entry : under_->find(key)).value;
  }

  // From now on it shows the other map's values, but for those that it edits. It shares nothing, and so needs no lock.
  void lay_over(const Map& under, const K& /*key*/) {
    root_ = {};
    under_ = &under;
  }

  void update(const K& key, const auto& change) {
    Cow<Entry>* link = &root_;
    for (std::size_t hash = std::hash<K>{}(key); (*link)->key && *(*link)->key != key; hash /= kFanOut)
      link = &link->edit().children[hash % kFanOut];
    Entry& entry = link->edit();
    if (!entry.key && under_ != nullptr) entry.value.edit() = (*under_)[key];
    if (!entry.key) entry.key = key;
    change(entry.value.edit());
    if (under_ == nullptr && *entry.value == kEmpty<V>) remove(*link);
  }

  void for_each(const auto& visit) const {
    for_each(*root_, [&](const K& key, const V& value) {
      if (under_ == nullptr || value != kEmpty<V>) visit(key, value);
    });
    if (under_ == nullptr) return;
    for_each(*under_->root_, [&](const K& key, const V& value) {
      if (!find(key).key) visit(key, value);
    });
  }

 private:
  static constexpr std::size_t kFanOut = 16;

  struct Entry {
    std::optional<K> key;
    Cow<V> value;
    std::array<Cow<Entry>, kFanOut> children;
  };

  // The key's entry, or an empty one.
  const Entry& find(const K& key) const {
    const Entry* entry = &*root_;
    for (std::size_t hash = std::hash<K>{}(key); entry->key && *entry->key != key; hash /= kFanOut)
      entry = &*entry->children[hash % kFanOut];
    return *entry;
  }

  // Any child may take its parent's place, since a search for it passes there.
  static void remove(Cow<Entry>& link) {
    Entry& entry = link.edit();
    for (Cow<Entry>& child : entry.children) {
      if (!child->key) continue;
      entry.key = child->key;
      entry.value = child->value;
      return remove(child);
    }
    link = {};
  }

  static void for_each(const Entry& entry, const auto& visit) {
    if (!entry.key) return;
    visit(*entry.key, *entry.value);
    for (const Cow<Entry>& child : entry.children) for_each(*child, visit);
  }

  Cow<Entry> root_;
  const Map* under_ = nullptr;
};

}  // namespace ecache::core
