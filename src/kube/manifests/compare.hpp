// Whether what a user typed is what an API server already holds, although the server has added to it.
#pragma once

#include <string_view>

#include "kube/field.hpp"

namespace ecache::kube {

// Two pod templates are the same, but for the defaults and labels that a stored one is given.
bool same_template(const Field& typed, const Field& stored);

// All that is typed under the key is somewhere in the stored value under it, which may have more keys and list items.
// Keys named `ignored` are not compared.
bool is_part_of(const Field& typed, const Field& stored, std::string_view key, std::string_view ignored = "");

}  // namespace ecache::kube
