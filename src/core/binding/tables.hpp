// Each kind of table, joined to a rule's function and a key.
#pragma once

#include "core/binding/keys.hpp"
#include "core/tally.hpp"

namespace ecache::core {

template <class Base, class K>
struct Keyed : Base {
  using Key = K;
  explicit Keyed(Key its_key, Reads reads = {}) : Base(std::move(reads)), key(std::move(its_key)) {}
  const Key key;
};

template <class T>
bool is_table(const Table& table, const typename T::Key& key) {
  return typeid(table) == typeid(T) && static_cast<const T&>(table).key == key;
}

template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
template <class Rule>
using ValueOf = Stored<ResultOf<Rule>>;

template <class Rule, class Key = typename Rule::Key, class Node = ViewOf<kJudge<Rule>>>
struct ResultsOf final : Keyed<Results<ValueOf<Rule>>, Key> {
  explicit ResultsOf(const Key& own) : ResultsOf::Keyed(own, reads_of<Rule>(own)) {}

  bool in_vectors() const override { return Node::kOnlyNumbers; }
  ValueOf<Rule> evaluate(const State& state, Slot node, Reads& objects) const override {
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
  explicit DomainsOf(const Key& own) : DomainsOf::Keyed(own, reads_in(ViewOf<&Topology::domain>::kReads)) {}
  Domain domain_of(const State& state, Slot at) const override { return call<&Topology::domain>(this->key, state, at); }
};

// Its key has its inputs, which outlive it.
using TallyInputs = std::pair<const Domains*, const Results<std::uint8_t>*>;
template <class Kind, class Key = std::pair<typename Kind::Key, TallyInputs>>
struct TallyOf final : Keyed<Tally, Key> {
  explicit TallyOf(const Key& own) : TallyOf::Keyed(own, reads_of<Kind>(own.first)) {
    this->domains = own.second.first;
    this->ineligible = own.second.second;
    this->inputs = {this->domains, this->ineligible};
  }
  std::int64_t count(const State& state, Slot at) const override {
    return call<&Kind::count>(this->key.first, state, at);
  }

  std::vector<const Sparse*> index([[maybe_unused]] const State& state) const override {
    std::vector<const Sparse*> sets;
    if constexpr (lists<Kind>("Index")) {
      for (const Topic topic : topics_of<Kind>(this->key.first))
        sets.push_back(&state.get<typename Kind::Index>(topic));
    }
    return sets;
  }
};

// A term's tally, after its inputs. These are always kept, as they are dear to make and small to keep.
template <class Kind, class Eligibility = EligibilityOf<Kind>>
const Tally& need_tally(const typename Kind::Key& tally, const typename Kind::Topology::Key& topology, auto& tables) {
  const Domains& domains = tables.template need<DomainsOf<typename Kind::Topology>>(topology, true);
  const auto& ineligible = tables.template need<ResultsOf<Eligibility>>(Eligibility::key_in(tally), true);
  return tables.template need<TallyOf<Kind>>({tally, {&domains, &ineligible}}, true);
}

}  // namespace ecache::core
