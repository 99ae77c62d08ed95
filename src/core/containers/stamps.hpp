// For each block, the revision at which something in it last changed. Cheap to copy.
#pragma once

#include <algorithm>
#include <vector>

#include "core/containers/cow.hpp"

namespace ecache::core {

class Stamps {
 public:
  Revision latest() const { return latest_; }
  bool operator==(const Stamps& other) const { return latest_ == other.latest_; }  // Enough for a Map to see none.

  void stamp_all(Revision now) { all_ = latest_ = now; }
  void stamp(std::size_t block, Revision now) {
    std::vector<Revision>& blocks = blocks_.edit();
    if (block >= blocks.size()) blocks.resize(block + 1);
    blocks[block] = latest_ = now;
  }

  // Calls `visit` with each block, of the first `count`, whose stamp is later than `since`.
  void each_newer(Revision since, std::size_t count, const auto& visit) const {
    const std::vector<Revision>& blocks = *blocks_;
    for (std::size_t b = 0; b < count && latest_ > since; ++b) {
      if (all_ > since || (b < blocks.size() && blocks[b] > since)) visit(b);
    }
  }

 private:
  Revision latest_ = 0, all_ = 0;
  Cow<std::vector<Revision>> blocks_;
};

}  // namespace ecache::core
