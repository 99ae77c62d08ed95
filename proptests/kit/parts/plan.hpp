// What each actor of one short run sets out to do: a few nodes and pods from a script, and a few events that all
// concern them, so that calls collide. A plan is plain data, so that a failing one can be shrunk.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "kit/parts/callers.hpp"

namespace ecache::kit {

// The writers come first, and then those who make any other call.
inline constexpr std::size_t kActors = kWriters + 4;
inline constexpr std::size_t kSetUp = kActors;  // Its acts come before the others start.

struct Act {
  enum class Kind : std::uint8_t {
    kSend,         // apply, put or remove.
    kChores,       // What attempts have left for a writer: put, remove and forget.
    kAsk,          // verdict.
    kExplain,      // verdict, with Detail::kRules.
    kCompare,      // keys, of two pods.
    kLook,         // inspect.
    kList,         // pending.
    kCount,        // stats.
    kStep,         // step.
    kWork,         // work, until idle.
    kServe,        // work, until stopped.
    kServeSlowly,  // The same, but its first report of no commit lasts until nothing else can run.
    kStop,         // stop.
  };

  std::size_t actor;
  Kind kind;
  ItemPtr item{}, other{};
};

struct Plan {
  std::shared_ptr<const Script> script;
  Options options;
  std::vector<Act> acts{};  // Each actor's are in order.
};

// Only the simulation can tell when every worker sleeps, and it plays the last three kinds itself. Here no act leaves a
// worker asleep for good.
inline void perform(const Act& act, Callers& callers, History& log, Dice& dice) {
  using enum Act::Kind;
  switch (act.kind) {
    case kSend:
      return callers.send(log, act.item);
    case kChores:
      return callers.do_chores(log, callers.writers[act.actor], dice);
    case kAsk:
    case kExplain:
      return void(callers.ask(log, act.item->pod, act.kind == kAsk ? Detail::kScores : Detail::kRules));
    case kCompare:
      return callers.compare(log, act.item->pod, act.other->pod);
    case kLook:
      return callers.look(log);
    case kList:
      return callers.list(log);
    case kCount:
      return void(callers.engine->stats());
    case kStep:
      return void(callers.step(log));
    case kWork:
    case kServe:
    case kServeSlowly:
      return callers.work(log, Until::kIdle);
    case kStop:
      return callers.engine->stop();
  }
}

// C++ leaves the order of a call's arguments open, so each statement rolls the dice at most once, or inside braces.
class Planner {
  using enum Act::Kind;

 public:
  Planner(std::shared_ptr<const Script> script, bool preempts, std::uint64_t seed)
      : script_(*script), preempts_(preempts), dice_(~seed), plan_{std::move(script), {}} {}

  Plan plan(std::size_t class_bytes) && {
    plan_.options = {.cache = !dice_.one_in(16),
                     .budget = dice_.pick<std::size_t>({0, class_bytes, 1'000'000, 1'000'000}),
                     .history = dice_.pick<std::size_t>({1, 1024, 1024, 1024}),
                     .hash_mask = dice_.pick({0UL, ~0UL, ~0UL, ~0UL}),
                     .preempt = preempts_ ? dice_.pick({Preempt::kEvict, Preempt::kNominate}) : Preempt::kNever};
    set_up();
    for (std::size_t left = 1 + dice_.below(5); left > 0; --left) add_event();
    for (std::size_t writer = 0; writer < kWriters; ++writer) add(writer, kChores);
    for (std::size_t left = 1 + dice_.below(kActors - kWriters); left > 0; --left) add_caller(kActors - left);
    return std::move(plan_);
  }

 private:
  ItemPtr any(const Items& items) { return dice_.any(items); }

  // Another item about the same object, or else this one.
  ItemPtr version_of(const ItemPtr& item, const Items& among) {
    Items versions;
    std::ranges::copy_if(among, std::back_inserter(versions),
                         [&](const ItemPtr& other) { return other->name == item->name && other != item; });
    return versions.empty() ? item : any(versions);
  }

  // Of a user's events, those that name a node and do not add it are the likeliest to delete it.
  ItemPtr removal_of(const ItemPtr& node) {
    return node->deletable ? deletion_of(*node) : version_of(node, script_.others);
  }

  // Often it has the shape of one of the pending pods, so that they repel each other.
  ItemPtr bound_pod() {
    const ItemPtr pod = any(dice_.one_in(2) ? script_.pending : script_.pods);
    return binding_of(*pod, any(nodes_)->name);
  }

  // With preemption, it may be nominated to one of the plan's nodes.
  ItemPtr pending_pod() {
    ItemPtr pod = any(script_.pending);
    if (preempts_ && dice_.one_in(4)) pod = nomination_of(*pod, any(nodes_)->name);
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
    const std::size_t writer = owner_of(item->name);
    plan_.acts.push_back({writer, kSend, item});
    if (dice_.one_in(4)) add(writer, kChores);
  }

  // A change that is undone at once is the hardest to notice.
  void change(const ItemPtr& item) {
    send(item);
    if (before_.contains(item->key) && dice_.one_in(3)) send(before_[item->key]);
  }

  void set_up() {
    next_other_ = script_.others.size() - dice_.below(script_.others.size() / 2 + 1);
    std::map<std::string, ItemPtr> latest;
    for (std::size_t i = 0; i < next_other_; ++i) latest[script_.others[i]->key] = script_.others[i];
    for (const auto& [key, item] : latest) {
      if (!item->deleted) set(item);
    }
    for (std::size_t left = 1 + dice_.below(3); left > 0; --left) set(nodes_.emplace_back(any(script_.nodes)));
    for (std::size_t left = dice_.below(preempts_ ? 5 : 3); left > 0; --left) set(bound_.emplace_back(bound_pod()));
    for (std::size_t left = 1 + dice_.below(3); left > 0; --left) set(pending_pod());
    if (dice_.one_in(3)) add(kSetUp, kAsk);
    if (dice_.one_in(4)) add(kSetUp, kWork);
  }

  void add_event() {
    switch (dice_.below(10)) {
      case 0:
        return send(nodes_.emplace_back(any(script_.nodes)));
      case 1:
      case 2:
        return change(version_of(any(nodes_), script_.nodes));
      case 3:
        change(removal_of(any(nodes_)));
        return dice_.one_in(2) ? send(any(script_.nodes)) : void();
      case 4:
        return send(pending_pod());
      case 5:
        return change(version_of(any(pods_), script_.pending));
      case 6:
        return change(deletion_of(*any(bound_.empty() || dice_.one_in(3) ? pods_ : bound_)));
      case 7:
        if (next_other_ < script_.others.size()) return send(script_.others[next_other_++]);
        return send(pending_pod());
      default:
        return send(bound_.emplace_back(bound_pod()));
    }
  }

  // A reader, or a worker, or a little of both.
  void add_caller(std::size_t actor) {
    const bool works = !dice_.one_in(3);
    for (std::size_t left = works ? dice_.below(4) / 3 : 1 + dice_.below(3); left > 0; --left) {
      add(actor, dice_.pick({kAsk, kAsk, kAsk, kAsk, kExplain, kCompare, kLook, kList, kList, kCount, kStep}));
    }
    if (works) add(actor, dice_.pick({kStep, kStep, kWork, kWork, kServe, kServe, kServe, kServeSlowly}));
    if (dice_.one_in(30)) add(actor, kStop);
  }

  const Script& script_;
  bool preempts_;
  Dice dice_;
  Plan plan_;
  Items nodes_, pods_, bound_;             // That the plan has used. pods_ has the pending ones.
  std::map<std::string, ItemPtr> before_;  // What the set-up leaves, by key.
  std::size_t next_other_ = 0;             // Objects other than nodes and pods change in the script's order.
};

// From a seed to its plan. To make a script may cost as much as many runs, so neighbouring seeds share one.
class Plans {
 public:
  Plans(const Subject& subject, std::uint64_t seeds_per_script) : subject_(subject), sharing_(seeds_per_script) {}

  Plan of(std::uint64_t seed) {
    const std::uint64_t number = seed / sharing_;
    const bool preempts = subject_.can_preempt && number % 2 == 0;
    if (number_ != number) script_ = std::make_shared<const Script>(subject_.usable_script(number, preempts, 60));
    number_ = number;
    return Planner(script_, preempts, seed).plan(subject_.class_bytes);
  }

 private:
  const Subject& subject_;
  std::uint64_t sharing_;
  std::optional<std::uint64_t> number_;  // Of the script.
  std::shared_ptr<const Script> script_;
};

}  // namespace ecache::kit
