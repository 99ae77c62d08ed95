// How the API server spells paths, times and JSON.
#pragma once

#include <string>
#include <string_view>

#include "kube/field.hpp"

namespace ecache::kube::api {

// The parts of a name of the form "namespace/name".
inline std::string space_of(const std::string& name) { return name.substr(0, name.find('/')); }
inline std::string short_name(const std::string& name) { return name.substr(name.find('/') + 1); }

std::string escaped(const std::string& text);  // For a URL.
std::string path_of(std::string_view plural, const std::string& name);
std::string timestamp();  // Of this moment.

// Throws std::runtime_error. A parser keeps buffers several times the size of its largest text, so use each just once.
Field parse(simdjson::dom::parser& parser, const std::string& text);

}  // namespace ecache::kube::api
