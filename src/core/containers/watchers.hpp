// Finds who is watching for a change, at a cost that does not depend on how many others are watching.
// It gives the same answers as a loop over everyone's reads.
#pragma once

#include <memory>
#include <ranges>
#include <unordered_map>
#include <vector>

#include "core/containers/block.hpp"
#include "core/facet.hpp"

namespace ecache::core {

template <class Who>
class Watchers {
 public:
  // A watch lasts for as long as its owner keeps this.
  using Watch = std::shared_ptr<const Who>;

  [[nodiscard]] Watch watch(Who who, const Reads& reads) {
    if (reads.empty()) return nullptr;
    if (listed_ > sweep_at_) sweep();
    Watch watch = std::make_shared<const Who>(std::move(who));
    for (const Read& read : reads) rows_of(read.facet, read.direction)[read.topic].push_back(watch);
    listed_ += reads.size();
    return watch;
  }

  // Calls `visit` for each read that the change hits. It may end watches, which are then not visited, and must not
  // start any.
  void each_hit(const Read& change, const auto& visit) {
    if (listed_ == 0) return;
    for (const Direction direction : {kGrew, kShrank, kChanged}) {
      Rows& rows = rows_of(change.facet, direction);
      if (rows.empty() || (direction & change.direction) == 0) continue;
      visit_row(rows, kAnyTopic, visit);
      if (change.topic != kAnyTopic) visit_row(rows, change.topic, visit);
    }
  }

  std::size_t bytes() const { return 100 * listed_; }  // An estimate.

 private:
  using Rows = std::unordered_map<Topic, std::vector<std::weak_ptr<const Who>>>;

  Rows& rows_of(std::size_t facet, Direction direction) { return at_growing(rows_, facet)[direction - 1]; }

  static void visit_row(Rows& rows, Topic topic, const auto& visit) {
    const auto row = rows.find(topic);
    if (row == rows.end()) return;
    std::erase_if(row->second, [&](const auto& listed) {
      if (const Watch watch = listed.lock()) visit(*watch);
      return listed.expired();
    });
  }

  // Drops the watches that have ended, in rows that no change has visited (PROMISE-BOUNDED).
  void sweep() {
    listed_ = 0;
    for (Rows& rows : std::views::join(rows_)) {
      for (auto& [topic, row] : rows) {
        std::erase_if(row, [](const auto& listed) { return listed.expired(); });
        listed_ += row.size();
      }
      std::erase_if(rows, [](const auto& row) { return row.second.empty(); });
    }
    sweep_at_ = 4 * listed_;
  }

  std::vector<std::array<Rows, 3>> rows_;  // By facet and direction.
  std::size_t listed_ = 0, sweep_at_ = 0;
};

}  // namespace ecache::core
