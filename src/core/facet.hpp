// Facets are the parts of the cluster that change apart. A view shows a rule the facets it declared, and no others.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <tuple>
#include <type_traits>
#include <variant>

#include "core/cow.hpp"
#include "core/journal.hpp"

namespace ecache {

template <class... Ts>
struct List {};

using NoKey = std::monostate;  // For a rule that treats all pods alike.

enum Direction : std::uint8_t { kSame = 0, kGrew = 1, kShrank = 2, kChanged = kGrew | kShrank };

// A value per node. A change to a topical facet names topics, and a rule or a tally may follow only some (INV-TOPIC).
template <class V, bool Topical = false>
struct NodeFacet {
  using Key = Slot;
  using Value = V;
  using Storage = Column<V>;
  static constexpr bool kPerNode = true, kTopical = Topical;
};

// A value per object. Its key is the topic, so that a change concerns only those who read that object (INV-OBJECT).
template <class K, class V>
struct ClusterFacet {
  using Key = K;
  using Value = V;
  using Storage = Map<K, V>;
  static constexpr bool kPerNode = false, kTopical = false;
};

// The facets that every cluster has.
struct Present : NodeFacet<std::uint8_t> {};
struct Name : NodeFacet<std::string> {};

// A read narrowed to the direction in which it can make a refused pod fit. Results still follow both (QUEUE-WAKE).
template <class F, Direction Helps>
struct Narrowed {};
template <class F>
using Grew = Narrowed<F, kGrew>;
template <class F>
using Shrank = Narrowed<F, kShrank>;

template <class F>
struct Declared {
  using Facet = F;
  static constexpr Direction kHelps = kChanged;
};
template <class F, Direction Helps>
struct Declared<Narrowed<F, Helps>> {
  using Facet = F;
  static constexpr Direction kHelps = Helps;
};
template <class R>
using FacetOf = typename Declared<R>::Facet;

template <class F>
struct Stored {
  Mask bits;
  typename F::Storage data{};
};

// The type of a rule's parameter is its declaration of what it reads (PROMISE-READS).
template <class... Rs>
class View {
  template <class F>
  static constexpr bool kDeclared = (std::is_same_v<F, FacetOf<Rs>> || ...);

 public:
  using Declaration = List<Rs...>;
  static constexpr bool kOnlyNode = (FacetOf<Rs>::kPerNode && ...);
  static constexpr bool kOnlyCluster = (!FacetOf<Rs>::kPerNode && ...);
  static constexpr bool kOnlyNumbers = kOnlyNode && (std::is_trivially_copyable_v<typename FacetOf<Rs>::Value> && ...);

  // Notes in `log`, if there is one, each object that is read.
  View(const auto& state, [[maybe_unused]] Slot node, Reads* log = nullptr)
      : facets_(open(state.template stored<FacetOf<Rs>>(), node)...), log_(log) {}

  // From the first node of a block, any other node of it.
  View operator+(std::size_t offset) const {
    View view = *this;
    view.offset_ = offset;
    return view;
  }

  template <class F>
    requires(kDeclared<F> && F::kPerNode)
  const typename F::Value& get() const {
    return F::Storage::value(std::get<Cells<F>>(facets_).first + offset_);
  }

  template <class F>
    requires(kDeclared<F> && !F::kPerNode)
  const typename F::Value& get(const typename F::Key& key) const {
    return read<F>(topic_of(std::hash<typename F::Key>{}(key)))[key];
  }

  template <class F>
    requires(kDeclared<F> && !F::kPerNode)
  void for_each(const auto& visit) const {
    read<F>(kAnyTopic).for_each(visit);
  }

 private:
  template <class F>
  struct Cells {
    const typename F::Storage::Cell* first;
  };

  template <class F>
  static auto open(const Stored<F>& facet, Slot node) {
    if constexpr (F::kPerNode) return Cells<F>{&facet.data.block(node / kBlock)[node % kBlock]};
    if constexpr (!F::kPerNode) return &facet;
  }

  template <class F>
  const typename F::Storage& read(Topic topic) const {
    const Stored<F>& facet = *std::get<const Stored<F>*>(facets_);
    if (log_ != nullptr) log_->push_back({facet.bits, topic});
    return facet.data;
  }

  std::tuple<std::conditional_t<FacetOf<Rs>::kPerNode, Cells<FacetOf<Rs>>, const Stored<FacetOf<Rs>>*>...> facets_;
  std::size_t offset_ = 0;
  Reads* log_;
};

}  // namespace ecache
