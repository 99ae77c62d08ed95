#include "kube/files/watch.hpp"

#include <fmt/core.h>

#include "kube/decode.hpp"
#include "kube/files/document.hpp"
#include "kube/text.hpp"

namespace ecache::kube {
namespace {

constexpr std::size_t kMaxEventBytes = std::size_t{64} << 20U;

// Appends a line, or as much of it as the limit allows. Returns whether there was one.
bool read_line(std::FILE* file, std::string& text) {
  const std::size_t before = text.size();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has the file.
  for (int byte = 0; byte != '\n' && text.size() <= kMaxEventBytes && (byte = getc_unlocked(file)) != EOF;) {
    text += static_cast<char>(byte);
  }
  return text.size() > before;
}

}  // namespace

EventDecoder::EventDecoder() : admission_(std::make_unique<Admission>()) {}
EventDecoder::~EventDecoder() = default;

std::optional<Event> EventDecoder::decode(const Field& event) {
  Field object = event;
  std::string_view kind;
  try {
    if (!event["type"] && event["kind"])
      event.fail("is an object, not a watch event; see kubectl's --output-watch-events");
    const int type = event["type"].one_of({"ADDED", "MODIFIED", "DELETED", "BOOKMARK"});
    if (type == 3) return std::nullopt;
    object = event["object"].required();
    object = object.typed(!is_stored(object));
    kind = object["kind"].required().view();
    if (!is_known(kind, object)) return std::nullopt;
    admission_->note(kind, object, type == 2);
    std::optional<Object> decoded = kube::decode(kind, object, *admission_, type == 2);
    return decoded ? std::optional(Event{type == 0, *std::move(decoded)}) : std::nullopt;
  } catch (const BadField& fault) {
    throw InputError(describe(fault, kind, object));
  }
}

std::optional<Event> EventDecoder::decode(std::string json) { return decode(Field(parse(std::move(json))->root())); }

void read_events(const std::string& path, const std::function<void(const Event&)>& visit) {
  EventDecoder decoder;
  std::size_t number = 1;
  const std::function<void(const Field&)> take = [&](const Field& value) {
    if (value.is_list()) value.each(take);
    if (!value || value.is_list()) return;
    if (const auto event = decoder.decode(value)) visit(*event);
    ++number;
  };
  try {
    const File file = open_file(path);
    simdjson::dom::parser parser;
    std::string text;
    for (std::size_t start = 0; read_line(file.get(), text); start = text.size()) {
      // An event is one line, or else ends at a brace in the first column.
      const std::size_t last = std::string_view(text).substr(start).find_last_not_of(" \t\r\n");
      if (last == std::string::npos && start == 0) text.clear();
      if (last == std::string::npos || text[start + last] != '}' || (start > 0 && text[start] != '}')) continue;
      simdjson::dom::element event;
      if (parser.parse(text).get(event) == simdjson::SUCCESS) {
        take(Field(event));
      } else if (text.starts_with('{') || text.starts_with("\xEF\xBB\xBF{")) {
        take(Field(parse(text)->root()));
      } else {
        break;
      }
      text.clear();
    }
    read_rest(file.get(), text);  // Whatever else it is, YAML for one, is read whole.
    take(Field(parse(std::move(text))->root()));
    if (number == 1 && path != "-") throw InputError("is missing; the file holds no event");
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: event {}: {}", shown(path), number, error.what()));
  }
}

}  // namespace ecache::kube
