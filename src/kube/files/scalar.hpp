// What kubectl makes of a YAML scalar without quotes. It follows YAML 1.1, but has no base 60.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ecache::kube {

// The JSON for a value, or nothing if it may stay the text that was written. Most numbers and all booleans may: the
// field that reads `1.10` or `no` knows whether it wants a number, a flag or a name. A number that does not read as its
// decimal digits, such as `010`, becomes a JSON number with a fraction, which no field takes for text.
std::optional<std::string> unquoted_value(std::string_view text);

// The same for a key, which kubectl turns back into text: `on` is "true", and `0x10` is "16".
std::optional<std::string> unquoted_key(std::string_view text);

}  // namespace ecache::kube
