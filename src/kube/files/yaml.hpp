#pragma once

#include <string>
#include <string_view>

namespace ecache::kube {

// A YAML stream in UTF-8 as a JSON array of its documents, with aliases and merge keys resolved as kubectl does. A key
// may be repeated in the result, and then the last one counts. Throws InputError.
std::string yaml_to_json(std::string_view yaml);

}  // namespace ecache::kube
