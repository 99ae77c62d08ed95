// Each kind of table, joined to a rule's function and a key.
#pragma once

#include "core/binding/keys.hpp"
#include "core/containers/name_order.hpp"
#include "core/tally.hpp"

namespace ecache::core {

template <class Base, class K>
struct Keyed : Base {
  using Key = K;
  explicit Keyed(Key its_key, auto&&... arguments)
      : Base(std::forward<decltype(arguments)>(arguments)...), key(std::move(its_key)) {}
  const Key key;
};

template <class T>
bool is_table(const Table& table, const typename T::Key& key) {
  return typeid(table) == typeid(T) && static_cast<const T&>(table).key == key;
}

// A ranking reads bytes or 64-bit integers. Raw scores that are still to be scaled keep a type of their own.
template <class T>
using Stored = std::conditional_t<kIsOneOf<T, bool, std::uint8_t>, std::uint8_t, std::int64_t>;
template <class Rule>
using ValueOf =
    std::conditional_t<Normalised<Rule>, std::common_type_t<ResultOf<Rule>, std::uint8_t>, Stored<ResultOf<Rule>>>;

// Results that may also be made a block at a time. A port may always go node by node.
template <class Value>
class InBlocks : public Results<Value> {
 public:
  using Results<Value>::Results;

 private:
  // Runs the rule on whole blocks, and stores the values. Only for a rule that looks nothing up.
  virtual void evaluate_blocks(const State& state, const Blocks& blocks) = 0;
  // Whether that takes vector instructions, and so little longer than a few nodes do.
  virtual bool in_vectors() const = 0;

  void redo(const State& state) override {
    // After some thirty bindings, it takes longer to pick out the stale nodes than to redo their blocks (INV-BEHIND).
    const bool far_behind = state.revision - this->revision_ > 128;
    const bool whole_blocks = this->revision_ == 0 || (far_behind && in_vectors());
    if (!whole_blocks || !std::ranges::all_of(this->reads_, &Read::per_node))
      return this->redo_nodes(state, this->stale_nodes(state, this->nodes_whose_objects_changed(state)));
    this->values.resize(state.blocks());
    const Blocks blocks = this->stale_blocks(state);
    evaluate_blocks(state, blocks);
    for (const std::size_t b : blocks) this->stamp(b, state);
    this->evaluations_ = std::min(blocks.size() * kBlock, state.nodes);
  }
};

template <class Rule, class Key = typename Rule::Key, class Node = ViewOf<kJudge<Rule>>>
struct ResultsOf final : Keyed<InBlocks<ValueOf<Rule>>, Key> {
  ResultsOf(const Key& own, auto& /*tables*/) : ResultsOf::Keyed(own, reads_of<Rule>(own)) {}

  bool in_vectors() const override { return Node::kOnlyNumbers; }
  ValueOf<Rule> evaluate(const State& state, Slot node, Reads& objects) override {
    return call<kJudge<Rule>>(this->key, state, node, &objects);
  }

  void evaluate_blocks(const State& state, const Blocks& blocks) override {
    [[maybe_unused]] const auto loops = [&] {
      const Key own = this->key;  // Locals, so that the compiler knows that the results overwrite no input.
      for (const std::size_t b : blocks) {
        const Node first(state, b * kBlock);
        Block<ValueOf<Rule>> results;
        for (std::size_t i = 0; i < kBlock; ++i) results[i] = kJudge<Rule>(own, first + i);
        this->values[b] = results;
      }
    };
    if constexpr (Node::kOnlyNumbers) vectorised(loops);
    if constexpr (Node::kOnlyNode && !Node::kOnlyNumbers) loops();
  }
};

template <class Topology, class Key = typename Topology::Key>
struct DomainsOf final : Keyed<Domains, Key> {
  DomainsOf(const Key& own, auto& /*tables*/) : DomainsOf::Keyed(own, reads_in(ViewOf<&Topology::domain>::kReads)) {}
  Domain domain_of(const State& state, Slot at) const override { return call<&Topology::domain>(this->key, state, at); }
};

template <class Kind>
std::int64_t count_on(const typename Kind::Key& key, const State& state, Slot node) {
  return std::max<std::int64_t>(call<&Kind::count>(key, state, node), 0);
}

template <class Kind, class Eligibility = EligibilityOf<Kind>,
          class Key = std::pair<typename Kind::Key, typename Kind::Topology::Key>>
struct TallyOf final : Keyed<Tally, Key> {
  TallyOf(const Key& own, auto& tables)
      : TallyOf::Keyed(own, reads_of<Kind>(own.first),
                       tables.template need<DomainsOf<typename Kind::Topology>>(own.second),
                       tables.template need<ResultsOf<Eligibility>>(Eligibility::key_in(own.first))) {}

  std::vector<std::int64_t> count(const State& state, const std::vector<Slot>& nodes) const override {
    for (const Part part : {Part::kHead, Part::kItems}) {
      for (const Slot node : nodes) ViewOf<&Kind::count>(state, node).prefetch(part);
    }
    std::vector<std::int64_t> now;
    now.reserve(nodes.size());
    for (const Slot node : nodes) now.push_back(count_on<Kind>(this->key.first, state, node));
    return now;
  }

  const Sparse* indexed([[maybe_unused]] const State& state, [[maybe_unused]] Topic topic) const override {
    if constexpr (lists<Kind>("Index")) return &state.get<typename Kind::Index>(topic);
    return nullptr;
  }
};

// There is one for all classes.
struct NameOrderOf final : Keyed<NameOrder, NoKey> {
  NameOrderOf(NoKey none, auto& /*tables*/) : Keyed(none) {}
};

}  // namespace ecache::core
