#pragma once

#include <string>
#include <string_view>

namespace ecache::kube {

// A YAML stream as a JSON array of its documents, with aliases and merge keys resolved. Every scalar but null becomes a
// string: the field that reads it knows whether `1.10` or `no` is a number, a flag or a name. Throws InputError.
std::string yaml_to_json(std::string_view yaml);

}  // namespace ecache::kube
