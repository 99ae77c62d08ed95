// Immutable values that are stored once, so that keys made of them are cheap to copy, hash and compare whole.
#pragma once

#include <boost/pfr/core.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/binding/hash.hpp"
#include "core/facet.hpp"

namespace ecache::kube {

// Hashes every field of a plain struct, so that there is no list of fields to keep.
template <class T>
  requires std::is_aggregate_v<T>
std::size_t hash_value(const T& value) {
  std::size_t hash = 0;
  boost::pfr::for_each_field(value, [&](const auto& field) { hash = mix(hash, hash_of(field)); });
  return hash;
}

// Likewise for the memory that it keeps alive.
template <class T>
  requires std::is_aggregate_v<T>
std::size_t heap_bytes(const T& value) {
  std::size_t bytes = 0;
  boost::pfr::for_each_field(value, [&](const auto& field) { bytes += heap_bytes_of(field); });
  return bytes;
}

// Safe to use from any thread. A value is freed with its last handle (PROMISE-BOUNDED).
template <class T>
class Interned {
  using View = std::conditional_t<std::is_same_v<T, std::string>, std::string_view, const T&>;

 public:
  Interned() = default;
  explicit Interned(T value) : node_(value == kEmpty<T> ? nullptr : intern(std::move(value))) {}
  // Copies the text only if it is new.
  explicit Interned(std::same_as<std::string_view> auto text) : node_(text.empty() ? nullptr : intern(text)) {}

  const T& operator*() const { return node_ ? node_->value : kEmpty<T>; }
  const T* operator->() const { return &**this; }
  explicit operator bool() const { return node_ != nullptr; }  // Whether it differs from T{}.
  bool operator==(const Interned& other) const { return node_ == other.node_; }
  std::size_t hash() const { return node_ ? node_->hash : 0; }
  // As if no other handle shared the value, since any of them may be the last.
  friend std::size_t heap_bytes(const Interned& handle) { return handle.node_ ? handle.node_->bytes : 0; }

 private:
  static constexpr std::size_t kPoolBytes = 128;  // For its counts, its entry in the pool and the allocator's rounding.

  struct Node {
    Node(T held, std::size_t its_hash) : value(std::move(held)), hash(its_hash) {}
    Node(const Node&) = delete;
    Node& operator=(const Node&) = delete;
    ~Node() {
      const std::lock_guard lock(pool().mutex);
      // Someone may have found us expired, and interned the value anew.
      const auto entry = pool().nodes.find({value, hash});
      if (entry != pool().nodes.end() && entry->second.expired()) pool().nodes.erase(entry);
    }

    T value;
    std::size_t hash;
    std::size_t bytes = sizeof(Node) + kPoolBytes + heap_bytes_of(value);
  };

  struct Reference {
    View value;
    std::size_t hash;

    bool operator==(const Reference& other) const { return hash == other.hash && value == other.value; }
    friend std::size_t hash_value(const Reference& reference) { return reference.hash; }
  };

  struct Pool {
    std::mutex mutex;
    boost::unordered_flat_map<Reference, std::weak_ptr<const Node>> nodes;
  };

  static Pool& pool() {
    static Pool& pool = *new Pool;  // Outlives every static handle.
    return pool;
  }

  static std::shared_ptr<const Node> intern(auto&& value) {
    const std::size_t hash = hash_of(value);
    const std::lock_guard lock(pool().mutex);
    if (const auto entry = pool().nodes.find({value, hash}); entry != pool().nodes.end()) {
      if (auto node = entry->second.lock()) return node;
      pool().nodes.erase(entry);
    }
    auto node = std::make_shared<const Node>(T(std::forward<decltype(value)>(value)), hash);
    pool().nodes.emplace(Reference{node->value, hash}, node);
    return node;
  }

  std::shared_ptr<const Node> node_;
};

template <class T>
using Many = Interned<std::vector<T>>;

using Symbol = Interned<std::string>;
inline Symbol symbol(std::string_view text) { return Symbol(text); }

bool contains(const auto& range, const auto& item) { return std::ranges::find(range, item) != range.end(); }

}  // namespace ecache::kube

template <class T>
struct std::hash<ecache::kube::Interned<T>> {
  std::size_t operator()(const ecache::kube::Interned<T>& value) const noexcept { return value.hash(); }
};
