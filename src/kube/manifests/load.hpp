// Reads files and folders into one cluster. The order of the objects matters only as the pending pods' input order.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kube/object.hpp"

namespace ecache::kube {

struct Input {
  std::vector<Object> objects;
  std::map<std::string, std::size_t> skipped;  // How many of each other kind.
  std::size_t bytes = 0;
};

// Throws InputError.
Input load(const std::vector<std::string>& paths);

}  // namespace ecache::kube
