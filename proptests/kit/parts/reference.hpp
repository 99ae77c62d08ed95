// The judge for a profile that has no model: its own rules, on one thread, in a scheduler that keeps nothing. That one
// only holds the facets and gives verdicts. It has no pods in its queue, and makes no commit.
#pragma once

#include "core/scheduler.hpp"
#include "kit/parts/ledger.hpp"

namespace ecache::kit {

template <class Profile, class Sync, class Event>
class Reference final : public Ledger<typename Profile::Pod> {
  using Pod = typename Profile::Pod;
  using Held = typename Ledger<Pod>::Held;
  using Edit = Editor<typename Profile::Facets>;

 public:
  explicit Reference(const Options& options)
      : Ledger<Pod>(options), scheduler_({.cache = false, .budget = 0, .history = 1, .preempt = options.preempt}) {}

  Answer verdict(const PodBase& pod) override {
    const Verdict verdict = scheduler_.verdict(static_cast<const Pod&>(pod));
    return answer_of(verdict, verdict.refusal ? text_of(*verdict.refusal) : "");
  }

  Names nodes() override {
    return scheduler_.inspect([](const core::State& state) {
      Names names;
      for (Slot node = 0; node < state.slots; ++node) {
        if (state.present(node)) names.insert(state.get<Name>(node));
      }
      return names;
    });
  }

 private:
  void apply(const Item& event) override { scheduler_.apply(std::any_cast<const Event&>(*event.event)); }

  bool fits(const Pod& pod, const std::string& node, const Names& victims) override {
    using Rule = core::PreemptionOf<Profile>;
    const auto key = scheduler_.keys(pod).preemption;
    const auto may_go = [&](const std::string& victim) { return key && Rule::may_evict(*key, pod_named(victim)); };
    if (!std::ranges::all_of(victims, may_go)) return false;

    for (const std::string& victim : victims) move(node, this->pods.at(victim).pod, nullptr);
    const Verdict verdict = scheduler_.verdict(pod, Detail::kRules);
    for (const std::string& victim : victims) move(node, nullptr, this->pods.at(victim).pod);
    const auto passes = [&](const auto& of) { return of.first == node && of.second.reasons.empty(); };
    return std::ranges::any_of(verdict.details, passes);
  }

  // Calls the profile as a scheduler would.
  void changed(const Held& before, const Held& after) override {
    const bool stays = before.node == after.node;
    const bool assumed = !stays && !after.node.empty() && after.pod->node.empty();
    scheduler_.apply([&](Edit& edit) {
      if (assumed) reserve(edit, *after.pod, after.node);
      core::count_nominee<Profile>(edit, after.pod, after.nominated(), +1);
      core::count_nominee<Profile>(edit, before.pod, before.nominated(), -1);
    });
    if (!stays && !before.node.empty()) move(before.node, before.pod, nullptr);
    if (!after.node.empty()) move(after.node, stays ? before.pod : nullptr, after.pod);
    if (before.pod && after.node.empty()) release(before.pod->name);
  }

  void move(const std::string& node, const core::PodPtr<Profile>& before, const core::PodPtr<Profile>& after) {
    scheduler_.apply([&](Edit& edit) { core::place<Profile>(edit, edit.slot(node), before, after); });
  }

  void reserve([[maybe_unused]] Edit& edit, [[maybe_unused]] const Pod& pod, [[maybe_unused]] const std::string& node) {
    if constexpr (core::lists<Profile>("Reservation"))
      reserved_[pod.name] = Profile::reserve(edit, pod, edit.slot(node));
  }

  void release(const std::string& pod) {
    if constexpr (core::lists<Profile>("Reservation")) {
      scheduler_.apply([&](Edit& edit) { Profile::release(edit, reserved_[pod]); });
    }
    reserved_.erase(pod);
  }

  const Pod& pod_named(const std::string& name) const { return *this->pods.at(name).pod; }

  Scheduler<Profile, Sync> scheduler_;
  std::map<std::string, core::ReservationOf<Profile>> reserved_;  // By pod.
};

}  // namespace ecache::kit
