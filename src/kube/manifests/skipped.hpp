// The objects that scheduling does not read. The user is told of them, so that "it fits" is not taken for more than it
// is.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kube/files/read.hpp"

namespace ecache::kube {

class Skipped {
 public:
  void add(const Item& item);
  void add_notes(std::size_t files, std::vector<std::string>& notes) const;

 private:
  std::vector<std::string> about_pods_;        // They make or limit pods.
  std::map<std::string, std::size_t> others_;  // By kind.
};

}  // namespace ecache::kube
