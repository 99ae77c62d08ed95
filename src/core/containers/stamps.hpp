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

  void stamp(std::size_t block, Revision now) { at_growing(blocks_.edit(), block) = latest_ = now; }
  void stamp_all(std::size_t blocks, Revision now) { blocks_.edit().assign(blocks, latest_ = now); }

  // Calls `visit` with each block whose stamp is later than `since`.
  void each_newer(Revision since, const auto& visit) const {
    if (latest_ <= since) return;
    for (std::size_t b = 0; const Revision stamp : *blocks_) {
      if (stamp > since) visit(b);
      ++b;
    }
  }

 private:
  Revision latest_ = 0;
  Cow<std::vector<Revision>> blocks_;
};

}  // namespace ecache::core
