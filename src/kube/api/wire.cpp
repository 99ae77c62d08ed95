#include "kube/api/wire.hpp"

#include <curl/curl.h>
#include <fmt/chrono.h>

#include <memory>

namespace ecache::kube::api {

std::string escaped(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> url(
      curl_easy_escape(nullptr, text.c_str(), static_cast<int>(text.size())), curl_free);
  return url.get();
}

std::string path_of(std::string_view plural, const std::string& name) {
  return fmt::format("/api/v1/namespaces/{}/{}/{}", escaped(space_of(name)), plural, escaped(short_name(name)));
}

std::string timestamp() {
  const auto micros = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  return fmt::format("{:%FT%T}.{:06}Z", fmt::gmtime(micros / 1'000'000), micros % 1'000'000);
}

Field parse(simdjson::dom::parser& parser, const std::string& text) {
  constexpr std::size_t kMaxDepth = 10'100;  // The API server takes 10,000 levels, and a list or an event adds a few.
  simdjson::dom::element root;
  simdjson::error_code error = parser.allocate(text.size(), kMaxDepth);
  if (error == simdjson::SUCCESS) error = parser.parse(text).get(root);
  if (error != simdjson::SUCCESS) throw std::runtime_error(simdjson::error_message(error));
  return Field(root);
}

}  // namespace ecache::kube::api
