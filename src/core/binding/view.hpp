// A view shows a rule the facets that it has declared, and no others. This is the C++ behind that, and behind finding
// out what a rule has declared. In another language, a rule would list its reads, and its view would check them as it
// runs.
#pragma once

#include <type_traits>

#include "core/state.hpp"

namespace ecache::core {

// One item of a declaration: a facet, perhaps inside Grew or Shrank.
template <class F, Direction Helps = kChanged>
struct Declared {
  using Facet = F;
  static constexpr Direction kHelps = Helps;
};
template <class F>
struct Declared<Grew<F>> : Declared<F, kGrew> {};
template <class F>
struct Declared<Shrank<F>> : Declared<F, kShrank> {};
template <class R>
using FacetOf = typename Declared<R>::Facet;

// Where a node facet's value for one node is stored.
template <class F>
struct Cell {
  [[gnu::always_inline]] Cell(const State& state, Slot node) {
    if constexpr (F::kPerNode) address = &state.values<F>().block(node / kBlock)[node % kBlock];
  }
  const typename ColumnOf<F>::Cell* address = nullptr;
};

template <class... Rs>
class View : Cell<FacetOf<Rs>>... {
  template <class F>
  static constexpr bool kDeclared = kIsOneOf<F, FacetOf<Rs>...>;

 public:
  static constexpr List<Rs...> kReads{};
  static constexpr bool kOnlyNode = (FacetOf<Rs>::kPerNode && ...);
  static constexpr bool kOnlyCluster = (!FacetOf<Rs>::kPerNode && ...);
  static constexpr bool kOnlyNumbers = sizeof...(Rs) > 0 && kOnlyNode &&
                                       (std::is_trivially_copyable_v<typename FacetOf<Rs>::Value> && ...);

  // Notes in `objects`, if that is given, each object that is looked up.
  View(const State& state, [[maybe_unused]] Slot node, Reads* objects = nullptr)
      : Cell<FacetOf<Rs>>(state, node)..., state_(&state), objects_(objects) {}

  // From the first node of a block, any other node of it.
  View operator+(std::size_t offset) const {
    View view = *this;
    view.offset_ = offset;
    return view;
  }

  template <class F>
    requires(kDeclared<F> && F::kPerNode)
  decltype(auto) get() const {
    return StorageOf<F>::value(Cell<F>::address + offset_);
  }

  template <class F>
    requires(kDeclared<F> && !F::kPerNode)
  const typename F::Value& get(const typename F::Key& key) const {
    return look_up<F>(topic_of(std::hash<typename F::Key>{}(key)))[key];
  }

  template <class F>
    requires(kDeclared<F> && !F::kPerNode)
  void for_each(const auto& visit) const {
    look_up<F>(kAnyTopic).for_each(visit);
  }

  void prefetch([[maybe_unused]] Part part) const { (core::prefetch(get<FacetOf<Rs>>(), part), ...); }

 private:
  template <class F>
  const StorageOf<F>& look_up(Topic topic) const {
    if (objects_ != nullptr) append_if_new(*objects_, read_of<F>(kChanged, topic));
    return state_->values<F>();
  }

  const State* state_;
  Reads* objects_;
  std::size_t offset_ = 0;
};

// The view that a function takes as its second parameter, if it takes one.
template <class Result, class First, class V>
V view_parameter(Result (*)(First, V));
template <class Result, class First>
View<> view_parameter(Result (*)(First));
template <auto Function>
using ViewOf = decltype(view_parameter(Function));

// A rule's function of one node: a local filter's refuses(), a local score's score(), a tally's count().
template <class Rule>
inline constexpr auto kJudge = [] {
  if constexpr (requires { &Rule::refuses; }) return &Rule::refuses;
  if constexpr (requires { &Rule::score; }) return &Rule::score;
  if constexpr (requires { &Rule::count; }) return &Rule::count;
}();

template <class Rule>
using ResultOf = std::invoke_result_t<decltype(kJudge<Rule>), typename Rule::Key, ViewOf<kJudge<Rule>>>;

template <auto Function>
auto call(const auto& key, const State& state, Slot node, Reads* objects = nullptr) {
  if constexpr (requires { Function(key); }) return Function(key);
  if constexpr (!requires { Function(key); }) return Function(key, ViewOf<Function>(state, node, objects));
}

// A declaration as data. Of a topical facet it has only `topics`, if there are any.
template <class... Rs>
Reads reads_in(List<Rs...> /*declared*/, const std::vector<Topic>& topics = {}) {
  Reads reads;
  reads.reserve(sizeof...(Rs) + topics.size() + 1);
  [[maybe_unused]] const auto add = [&](Read read, bool topical) {
    if (!topical || topics.empty()) return reads.push_back(read);
    for (const Topic topic : topics) reads.push_back({read.facet, true, read.direction, topic});
  };
  (add(read_of<FacetOf<Rs>>(Declared<Rs>::kHelps), FacetOf<Rs>::kTopical), ...);
  return reads;
}

// Gives each read the direction that its facet has in `to`, if it is there.
inline void narrow(Reads& reads, const Reads& to) {
  for (Read& read : reads) {
    const auto found = std::ranges::find(to, read.facet, &Read::facet);
    if (found != to.end()) read.direction = found->direction;
  }
}

// Makes each read follow both directions.
inline void widen(Reads& reads) {
  for (Read& read : reads) read.direction = kChanged;
}

// Whether a pod's == is its own, unless it adds nothing to PodBase. This stand-in is a better match than a base's ==.
namespace stand_in {
template <class T>
std::monostate operator==(const T&, const T&);
template <class T>
concept ComparesItself = sizeof(T) == sizeof(PodBase) || !requires(T pod) { std::monostate(pod == pod); };
}  // namespace stand_in
using stand_in::ComparesItself;

}  // namespace ecache::core
