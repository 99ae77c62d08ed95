// Users' text, made safe for where it is going.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace ecache::kube {

// Input that cannot be used. The message names the cause and as much of file, object and field as is known.
struct InputError : std::runtime_error {
  using runtime_error::runtime_error;
};

void append_json_string(std::string& out, std::string_view text);
std::string json_string(std::string_view text);

// With control characters written out, so that a terminal shows them and does not obey them.
std::string printable(std::string_view text);

}  // namespace ecache::kube
