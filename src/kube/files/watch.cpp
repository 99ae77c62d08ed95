#include "kube/files/watch.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <utility>

#include "kube/decode.hpp"
#include "kube/files/document.hpp"
#include "kube/text.hpp"

namespace ecache::kube {
namespace {

// Refuses a line that cannot be the first of an event, a configuration, a list or a YAML stream, with or without a byte
// order mark. A warning would pass for YAML, and so be reported only when the input ends.
void check_beginning(std::string_view line) {
  if (contains(std::string_view("{[-#%.&\"'\xEF\xFE\xFF"), line[0])) return;
  for (const char* key : {"type", "object", "profiles", "clientConnection", "leaderElection"}) {
    if (line.starts_with(key)) return;
  }
  if (boost::icontains(line, "kubescheduler")) return;  // Its apiVersion or kind.
  throw InputError(json_string(line.substr(0, 80)) + " begins no watch event; see kubectl's --output-watch-events");
}

}  // namespace

EventDecoder::EventDecoder(const Configuration& configuration, bool budgets)
    : admission_(std::make_unique<Admission>()), budgets_(budgets) {
  admission_->configuration = configuration;
}

EventDecoder::~EventDecoder() = default;

std::optional<Event> EventDecoder::decode(const Field& event) {
  Field object = event;
  std::string_view kind;
  try {
    const bool bare = !event["type"] && event["kind"];
    if (bare && event["kind"].view() != Configuration::kKind)
      event.fail("is an object, not a watch event; see kubectl's --output-watch-events");
    const int type = bare ? 0 : event["type"].one_of({"ADDED", "MODIFIED", "DELETED", "BOOKMARK"});
    if (type == 3) return std::nullopt;
    if (!bare) object = event["object"].required();
    object = object.typed(!is_stored(object));
    kind = object["kind"].required().view();
    if (!is_known(kind, object) || (!budgets_ && kind == "PodDisruptionBudget")) return std::nullopt;
    admission_->note(kind, object, type == 2);
    std::optional<Object> decoded = kube::decode(kind, object, *admission_, type == 2);
    return decoded ? std::optional(Event{type == 0, *std::move(decoded)}) : std::nullopt;
  } catch (const BadField& fault) {
    throw InputError(describe(fault, kind, object));
  }
}

std::optional<Event> EventDecoder::decode(std::string json) { return decode(Field(parse(std::move(json))->root())); }

void read_events(const std::string& path, const std::function<void(const Event&)>& visit, EventDecoder decoder,
                 const std::function<bool(const Field&)>& obey) {
  std::size_t number = 1;
  const std::function<void(const Field&)> take = [&](const Field& value) {
    if (value.is_list()) value.each(take);
    if (!value || value.is_list()) return;
    const bool obeyed = obey && obey(value);
    if (const auto event = obeyed ? std::nullopt : decoder.decode(value)) visit(*event);
    ++number;
  };
  try {
    const File file = open_file(path);
    simdjson::dom::parser parser;
    std::string text;  // The lines of an event that has not ended.
    const auto take_text = [&] { take(Field(parse(std::exchange(text, ""))->root())); };
    bool json = false;  // Whether `text` began with a brace.
    for (std::string line; read_line(file.get(), line); line.clear()) {
      const std::string_view words = boost::trim_copy(std::string_view(line));
      const bool first = text.empty();
      if (first && words.empty()) continue;
      simdjson::dom::element event;
      const auto error = line[0] == '{' ? parser.parse(line).get(event) : simdjson::EMPTY;
      // A line that is a whole event ends whatever came before it, unless the input is one list that holds it.
      const bool in_list = number == 1 && text.starts_with('[');
      if (error == simdjson::SUCCESS && (first || (!in_list && Field(event)["object"]))) {
        if (!first) take_text();
        const auto mended = repeats_a_key(event) ? parse(line) : nullptr;
        take(Field(mended ? mended->root() : event));
        continue;
      }
      if (first) check_beginning(words);
      if (first) json = words.starts_with('{') || words.starts_with("\xEF\xBB\xBF{");
      check_size(text.size() + line.size());
      text += line;
      // JSON over several lines ends at a brace in the first column. YAML has no end but that of the input.
      const bool closed = words.ends_with('}') && (first || line[0] == '}');
      const bool cut = first && (error == simdjson::UNCLOSED_STRING || error == simdjson::UNESCAPED_CHARS);
      if (json && (closed || cut)) take_text();
    }
    take_text();
    if (number == 1 && path != "-") throw InputError("is missing; the file holds no event");
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: event {}: {}", shown(path), number, error.what()));
  }
}

}  // namespace ecache::kube
