// It goes through the calls and returns by time, and keeps every order that explains the returns so far. A step is open
// from its call to its return. Three things keep the orders few:
// - A write is put in only when some step returns, since it can always be moved later, up to the next return.
// - A read is put in as soon as a state suits it, since it changes nothing for the other steps.
// - Orders that reach the same state, with the same open steps done, have the same future. One of them is kept.
#include "proptests/conform/history/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

namespace ecache::conform::history {
namespace {

// Equal for states in which every step fares alike. Each version of an object is decoded once, so its address names it.
std::string fingerprint(const model::Cluster& cluster) {
  std::string text;
  const auto add = [&](const void* version) { text.append(reinterpret_cast<const char*>(&version), sizeof(version)); };
  const auto add_table = [&](const auto& table) {
    for (const auto& [name, object] : table) add(object.get());
  };
  std::apply([&](const auto&... tables) { (add_table(tables), ...); }, cluster.tables);
  for (const auto& [name, state] : cluster.pods) {
    add(state.pod.get());
    text += state.assumed_node + ";";
    for (const auto& [claim, volume, node] : state.choices) text += fmt::format("{},{},{};", claim, volume, node);
  }
  return text;
}

// A call or a return.
struct Mark {
  // Calls at one time come before returns at that time, so the two overlap: a coarse clock must not invent an order.
  enum class Kind : std::uint8_t { kCall, kReturn, kCallAfterIdle };

  std::int64_t time;
  Kind kind;
  std::size_t step;

  auto operator<=>(const Mark&) const = default;
};

std::vector<Mark> marks_by_time(const std::vector<Step>& steps) {
  std::set<std::int64_t> idle_times;
  for (const Step& step : steps) {
    if (step.is<Idle>()) idle_times.insert(step.returned);
  }
  std::vector<Mark> marks;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    Mark call = {step.is<Idle>() ? step.returned : step.called, Mark::Kind::kCall, i};
    // A worker's call may include its sleep. If its commit could go back to before the workers were idle, a pod that
    // missed one wake-up and got the next would seem never to have waited.
    const auto next_idle = idle_times.lower_bound(step.returned);
    if ((step.is<Choose>() || step.is<Commit>()) && next_idle != idle_times.begin()) {
      call = std::max(call, Mark{*std::prev(next_idle), Mark::Kind::kCallAfterIdle, i});
    }
    marks.push_back(call);
    marks.push_back({step.returned, Mark::Kind::kReturn, i});
  }
  std::ranges::sort(marks);
  return marks;
}

class Search {
 public:
  explicit Search(const History& history) : history_(history) {}

  std::optional<Impasse> run() {
    std::set<Order> orders = {{std::make_shared<const model::Model>()}};
    for (const Mark& mark : marks_by_time(history_.steps)) {
      if (mark.kind != Mark::Kind::kReturn) {
        open_.try_emplace(mark.step);
        continue;
      }
      std::set<Order> left = explain_return(orders, mark.step);
      if (left.empty()) return impasse(*orders.begin(), mark.step);
      orders = std::move(left);
      open_.erase(mark.step);
    }
    return std::nullopt;
  }

 private:
  // A write, and the link for the write before it.
  struct Link {
    Written write;
    const Link* before;
  };

  struct Order {
    std::shared_ptr<const model::Model> state;
    std::string fingerprint{};
    std::set<std::size_t> done{};  // The open steps that are in it.
    const Link* last = nullptr;

    bool operator<(const Order& other) const {
      return std::tie(done, fingerprint) < std::tie(other.done, other.fingerprint);
    }
  };

  // The orders that have `returning` in them, once each has been extended in every way until it has.
  std::set<Order> explain_return(const std::set<Order>& orders, std::size_t returning) {
    std::set<Order> seen, explaining;
    std::vector<Order> to_extend(orders.begin(), orders.end());
    while (!to_extend.empty()) {
      Order order = std::move(to_extend.back());
      to_extend.pop_back();
      add_reads(order);
      if (!seen.insert(order).second) continue;
      if (seen.size() > kMostOrders) give_up(returning);
      if (order.done.erase(returning) > 0) {
        explaining.insert(std::move(order));
        continue;
      }
      for (const auto& [step, objections] : open_) {
        if (may_write(order, step)) to_extend.push_back(with_write(order, {step, returning}));
      }
    }
    return explaining;
  }

  void add_reads(Order& order) {
    for (const auto& [step, objections] : open_) {
      if (!history_.steps[step].writes() && !order.done.contains(step) && suits(order, step)) order.done.insert(step);
    }
  }

  bool may_write(const Order& order, std::size_t step) {
    if (!history_.steps[step].writes() || order.done.contains(step)) return false;
    const std::size_t choice = step - 1;
    const bool undecided = history_.steps[step].is<Commit>() && open_.contains(choice) && !order.done.contains(choice);
    return !undecided && suits(order, step);
  }

  bool suits(const Order& order, std::size_t step) {
    const auto [objection, is_new] = open_.at(step).try_emplace(order.fingerprint);
    if (is_new) objection->second = history_.objection(history_.steps[step], *order.state);
    return objection->second.empty();
  }

  Order with_write(const Order& order, Written write) {
    const auto state = std::make_shared<model::Model>(*order.state);
    perform(history_.steps[write.step], *state);
    Order longer = {state, fingerprint(state->cluster()), order.done, &links_.emplace_back(write, order.last)};
    longer.done.insert(write.step);
    return longer;
  }

  [[nodiscard]] Impasse impasse(const Order& order, std::size_t step) const {
    Impasse found = {step, {}, {}};
    for (const Link* link = order.last; link != nullptr; link = link->before) found.order.push_back(link->write);
    std::ranges::reverse(found.order);
    for (const auto& [state, objection] : open_.at(step)) found.objections.insert(objection);
    found.objections.erase("");  // A state that suited it, in an order that left no place for an earlier return.
    return found;
  }

  [[noreturn]] void give_up(std::size_t step) const {
    throw NoJudgement(
        fmt::format("no judgement: the calls that overlap line {} have over {} orders; record with fewer threads",
                    history_.steps[step].line, kMostOrders));
  }

  const History& history_;
  // For each open step, the model's objection in each state that it was tried in, by fingerprint.
  std::map<std::size_t, std::map<std::string, std::string>> open_;
  std::deque<Link> links_;
};

}  // namespace

std::optional<Impasse> search(const History& history) { return Search(history).run(); }

}  // namespace ecache::conform::history
