#include "stress/sim/plan.hpp"

#include <map>
#include <optional>

#include "stress/sim/fibers.hpp"
#include "stress/sim/zones.hpp"

namespace ecache::sim {
namespace {

using stress::ItemPtr;
using Items = std::vector<ItemPtr>;

// To generate and decode a script costs as much as many runs, so neighbouring seeds share one.
constexpr std::uint64_t kSeedsPerScript = 200;

// A script's objects, sorted for drawing.
struct Stock {
  explicit Stock(std::uint64_t its_number) : number(its_number), preempts(number % 2 == 0) {
    const generate::Features features{.volumes = number % 8 < 2, .preemption = preempts, .profiles = number % 3 == 0};
    script = number % 4 == 3 ? std::make_shared<const stress::Script>(zones_story())
                             : std::make_shared<const stress::Script>(number, features, 60);
    for (const ItemPtr& item : script->items) {
      if (item->real.pod() != nullptr) pods.push_back(item);
      if (item->real.pending()) pending.push_back(item);
      if (item->key.starts_with("Node/") && !item->deleted) nodes.push_back(item);
      if (!item->key.starts_with("Node/") && !item->key.starts_with("Pod/")) others.push_back(item);
    }
  }

  std::uint64_t number;
  bool preempts;
  std::shared_ptr<const stress::Script> script;
  Items nodes, pods, pending, others;
};

const Stock& stock_of(std::uint64_t seed) {
  static std::optional<Stock> stock;
  const std::uint64_t number = seed / kSeedsPerScript;
  if (!stock || stock->number != number) stock.emplace(number);
  // A few scripts have no node, or no pending pod.
  for (std::uint64_t other = number; stock->nodes.empty() || stock->pending.empty(); stock->number = number) {
    stock.emplace(other += std::uint64_t{1} << 56U);
  }
  return *stock;
}

// C++ leaves the order of a call's arguments open, so each statement rolls the dice at most once, or inside braces.
class Planner {
  using enum Act::Kind;

 public:
  explicit Planner(std::uint64_t seed) : stock_(stock_of(seed)), dice_(~seed) {}

  Plan plan() && {
    plan_.script = stock_.script;
    plan_.options = {.cache = !dice_.one_in(16),
                     .budget = pick<std::size_t>({0, 8'000, 1'000'000, 1'000'000}),
                     .history = pick<std::size_t>({1, 1024, 1024, 1024}),
                     .hash_mask = pick({0UL, ~0UL, ~0UL, ~0UL}),
                     .preempt = stock_.preempts ? pick({Preempt::kEvict, Preempt::kNominate}) : Preempt::kNever};
    set_up();
    for (std::size_t left = 1 + dice_.below(5); left > 0; --left) add_event();
    for (std::size_t writer = 0; writer < stress::kWriters; ++writer) add(writer, kChores);
    for (std::size_t left = 1 + dice_.below(kActors - stress::kWriters); left > 0; --left) add_caller(kActors - left);
    return std::move(plan_);
  }

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[dice_.below(choices.size())];
  }
  const ItemPtr& any(const Items& items) { return items[dice_.below(items.size())]; }

  // Another version of the same object, or else this one.
  ItemPtr version_of(const ItemPtr& item, const Items& among) {
    Items versions;
    std::ranges::copy_if(among, std::back_inserter(versions),
                         [&](const ItemPtr& other) { return other->key == item->key && other != item; });
    return versions.empty() ? item : any(versions);
  }

  // Often it has the shape of one of the pending pods, so that they repel each other.
  ItemPtr bound_pod() {
    const ItemPtr& pod = any(dice_.one_in(2) ? stock_.pending : stock_.pods);
    return binding_of(*pod, any(nodes_)->real.name);
  }

  // With preemption, it may be nominated to one of the plan's nodes.
  ItemPtr pending_pod() {
    ItemPtr pod = any(stock_.pending);
    if (stock_.preempts && dice_.one_in(4)) {
      pod = stock_.script->nominations.at(pod->real.pod())->at(any(nodes_)->real.name);
    }
    return pods_.emplace_back(pod);
  }

  void add(std::size_t actor, Act::Kind kind) {
    const bool asks = kind == kAsk || kind == kExplain || kind == kCompare;
    plan_.acts.push_back({actor, kind, asks ? any(pods_) : nullptr, kind == kCompare ? any(pods_) : nullptr});
  }

  void set(const ItemPtr& item) {
    plan_.acts.push_back({kSetUp, kSend, item});
    before_[item->key] = item;
  }

  void send(const ItemPtr& item) {
    const std::size_t writer = stress::owner_of(item->real.name);
    plan_.acts.push_back({writer, kSend, item});
    if (dice_.one_in(4)) add(writer, kChores);
  }

  // A change that is undone at once is the hardest to notice.
  void change(const ItemPtr& item) {
    send(item);
    if (before_.contains(item->key) && dice_.one_in(3)) send(before_[item->key]);
  }

  void set_up() {
    next_other_ = stock_.others.size() - dice_.below(stock_.others.size() / 2 + 1);
    std::map<std::string, ItemPtr> latest;
    for (std::size_t i = 0; i < next_other_; ++i) latest[stock_.others[i]->key] = stock_.others[i];
    for (const auto& [key, item] : latest) {
      if (!item->deleted) set(item);
    }
    for (std::size_t left = 1 + dice_.below(3); left > 0; --left) set(nodes_.emplace_back(any(stock_.nodes)));
    for (std::size_t left = dice_.below(stock_.preempts ? 5 : 3); left > 0; --left)
      set(bound_.emplace_back(bound_pod()));
    for (std::size_t left = 1 + dice_.below(3); left > 0; --left) set(pending_pod());
    if (dice_.one_in(3)) add(kSetUp, kAsk);
    if (dice_.one_in(4)) add(kSetUp, kWork);
  }

  void add_event() {
    switch (dice_.below(10)) {
      case 0:
        return send(nodes_.emplace_back(any(stock_.nodes)));
      case 1:
      case 2:
        return change(version_of(any(nodes_), stock_.nodes));
      case 3:
        change(deletion_of(*any(nodes_)));
        return dice_.one_in(2) ? send(any(stock_.nodes)) : void();
      case 4:
        return send(pending_pod());
      case 5:
        return change(version_of(any(pods_), stock_.pending));
      case 6:
        return change(deletion_of(*any(bound_.empty() || dice_.one_in(3) ? pods_ : bound_)));
      case 7:
        if (next_other_ < stock_.others.size()) return send(stock_.others[next_other_++]);
        return send(pending_pod());
      default:
        return send(bound_.emplace_back(bound_pod()));
    }
  }

  // A reader, or a worker, or a little of both.
  void add_caller(std::size_t actor) {
    const bool works = !dice_.one_in(3);
    for (std::size_t left = works ? dice_.below(4) / 3 : 1 + dice_.below(3); left > 0; --left) {
      add(actor, pick({kAsk, kAsk, kAsk, kAsk, kExplain, kCompare, kLook, kList, kList, kCount, kStep}));
    }
    if (works) add(actor, pick({kStep, kStep, kWork, kWork, kServe, kServe, kServe, kServeSlowly}));
    if (dice_.one_in(30)) add(actor, kStop);
  }

  const Stock& stock_;
  Dice dice_;
  Plan plan_;
  Items nodes_, pods_, bound_;             // That the plan has used. pods_ has the pending ones.
  std::map<std::string, ItemPtr> before_;  // What the set-up leaves, by key.
  std::size_t next_other_ = 0;             // Objects other than nodes and pods change in the script's order.
};

}  // namespace

Plan plan_of(std::uint64_t seed) { return Planner(seed).plan(); }

}  // namespace ecache::sim
