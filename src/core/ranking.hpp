// A class's answer: which nodes fit, and the best of each block. It combines tables and evaluates no rule.
#pragma once

#include <algorithm>
#include <memory>
#include <numeric>
#include <tuple>
#include <vector>

#include "core/tally_part.hpp"

namespace ecache {

template <class Profile, class Filters = typename Profile::Filters, class Scores = typename Profile::Scores>
class Ranking;

template <class Profile, class... Fs, class... Ss>
class Ranking<Profile, List<Fs...>, List<Ss...>> final : public Table<StateOf<Profile>> {
  using State = StateOf<Profile>;
  static_assert(100 * (Ss::kWeight + ... + 0) <= std::numeric_limits<Score>::max(), "the weights are too large");

 public:
  using Key = KeysOf<Profile>;

  // `tables` finds or makes each table that is needed. They catch up first, and outlive the ranking.
  Ranking(std::shared_ptr<const Key> keys, auto& tables)
      : Table<State>(0),
        keys_(std::move(keys)),
        order_(tables.template need<Order<State>>({})),
        filters_{Part<State, Fs>(keys_->template of<Fs>(), tables)...},
        scores_{Part<State, Ss>(keys_->template of<Ss>(), tables)...},
        inputs_(tables.needed()) {
    for (const Table<State>* input : inputs_) this->follow(*input);
  }

  const Key& key() const { return *keys_; }
  const std::vector<Slot>& by_name() const { return order_.by_name(); }
  bool fits(Slot node) const { return feasible_(node) != 0; }

  // The highest-scoring node, and the first by name among equals.
  std::optional<Slot> best() const {
    return winner_ == kNoneFits ? std::nullopt : std::optional(by_name()[~static_cast<std::uint32_t>(winner_)]);
  }

  // Visit the rules that apply, in the profile's order.
  void each_filter(const auto& visit) const { each(filters_, visit); }
  void each_score(const auto& visit) const { each(scores_, visit); }

  static bool still_passes(const Key& keys, Slot node, const State& then, const State& now) {
    return (Part<State, Fs>::still_passes(keys.template of<Fs>(), node, then, now) && ...);
  }

  std::size_t bytes() const override {
    std::size_t bytes = sizeof(*this) + sizeof(Key) + bytes_of(feasible_, best_, stale_, is_stale_);
    each(scores_, [&](const auto& part) { bytes += part.bytes(); });
    return bytes;
  }

  // Filters, then totals. Each stage redoes the stale blocks, or all if one of its parts says so.
  std::size_t catch_up(const State& state, Revision since) override {
    find_stale_blocks(state, since);
    vectorised([&] {
      update(filters_, state);
      for (const std::size_t b : stale_) filter(state, b);
      update(scores_, state);
      for (const std::size_t b : stale_) best_[b] = best_of(b);
      std::int64_t winner = kNoneFits;
      for (const std::int64_t best : best_) winner = std::max(winner, best);
      winner_ = winner;
    });
    return 0;
  }

 private:
  static constexpr std::int64_t kNoneFits = -1;

  static void each(auto& parts, const auto& visit) {
    std::apply([&](auto&... part) { ((part.applies() ? visit(part) : void()), ...); }, parts);
  }

  void find_stale_blocks(const State& state, Revision since) {
    feasible_.resize(state.blocks());
    best_.resize(state.blocks(), kNoneFits);
    is_stale_.resize(state.blocks());
    stale_.clear();
    const auto widened = [&](const Table<State>* input) { return input->widened() > since; };
    if (!state.journal().remembers(since) || std::ranges::any_of(inputs_, widened)) return all_stale();
    state.journal().each_since(since, [&](const Change& change) {
      if (change.node == kNoNode || !this->follows(change)) return;
      if (std::exchange(is_stale_[change.node / kBlock], 1) == 0) stale_.push_back(change.node / kBlock);
    });
    for (const std::size_t b : stale_) is_stale_[b] = 0;
  }

  void all_stale() {
    stale_.resize(best_.size());
    std::iota(stale_.begin(), stale_.end(), 0);
  }

  void update(auto& parts, const State& state) {
    bool wide = false;
    each(parts, [&](auto& part) { wide |= part.update(state, feasible_, stale_); });
    if (wide) all_stale();
  }

  void filter(const State& state, std::size_t b) {
    Block<std::uint8_t> fits = state.template stored<Present>().data.block(b);
    each(filters_, [&](const auto& part) {
      const auto& refusals = part.refusals(b);
      for (std::size_t i = 0; i < kBlock; ++i) fits[i] &= refusals[i] == 0 ? 1 : 0;
    });
    feasible_[b] = fits;
  }

  // The best score in the upper half and the complement of its node's position in the lower, so that more is better.
  std::int64_t best_of(std::size_t b) const {
    Block<Score> totals{};
    each(scores_, [&](const auto& part) { part.add_points(b, totals); });
    Score top = -1;
    for (std::size_t i = 0; i < kBlock; ++i) {
      totals[i] |= feasible_[b][i] - 1;
      top = std::max(top, totals[i]);
    }
    std::uint32_t first = 0;
    for (std::size_t i = 0; i < kBlock; ++i) {
      first = std::max(first, ~order_.positions(b)[i] & -static_cast<std::uint32_t>(totals[i] == top));
    }
    return top < 0 ? kNoneFits : (std::int64_t{top} << 32U) | first;
  }

  std::shared_ptr<const Key> keys_;
  const Order<State>& order_;
  std::tuple<Part<State, Fs>...> filters_;
  std::tuple<Part<State, Ss>...> scores_;
  std::vector<const Table<State>*> inputs_;

  PerNode<std::uint8_t> feasible_;
  std::vector<std::int64_t> best_;  // By block.
  std::int64_t winner_ = kNoneFits;
  std::vector<std::uint32_t> stale_;
  std::vector<std::uint8_t> is_stale_;
};

}  // namespace ecache
