#include "kube/api/reflector.hpp"

#include <fmt/core.h>

#include "kube/decode.hpp"

namespace ecache::kube::api {

Reflector::Reflector(Client& client, Resource resource, Handlers handlers)
    : client_(client), resource_(resource), handlers_(std::move(handlers)) {
  handlers_.listing(true);
  list("");
}

Field Reflector::parse(std::string_view text) { return Field(parser_.parse(text.data(), text.size()).value()); }

void Reflector::list(const std::string& from) {
  if (from.empty()) {
    for (auto& [name, listed] : objects_) listed = false;
  }
  const auto done = [this](const Reply& reply) {
    if (!reply.ok()) return retry(reply.why);
    try {
      take_page(parse(reply.body));
    } catch (const simdjson::simdjson_error& error) {
      retry(error.what());
    } catch (const BadField&) {
      retry("the answer is not a list");
    }
  };
  const std::string next = from.empty() ? "" : "&continue=" + escaped(from);
  client_.send({.path = fmt::format("{}?limit=500{}", resource_.path, next), .done = done});
}

void Reflector::take_page(const Field& page) {
  const std::string next = page["metadata"]["continue"].text();
  page["items"].each([&](const Field& item) { take(item, false); });
  if (!next.empty()) return list(next);
  version_ = *page["metadata"]["resourceVersion"].name();
  std::erase_if(objects_, [&](const auto& object) {
    if (!object.second) handlers_.changed(resource_.kind, {object.first, empty_}, nullptr);
    return !object.second;
  });
  handlers_.listing(false);
  watch();
}

void Reflector::watch() {
  const auto done = [this, began = Clock::now()](const Reply& reply) {
    const bool lasted = Clock::now() - began > 5s;
    if (lasted) backoff_ = {};
    if (reply.status == 410) version_.clear();
    if (version_.empty()) handlers_.listing(true);
    if (version_.empty() || !reply.ok())
      return retry(version_.empty() ? "the watch expired; listing again" : reply.why);
    client_.after(lasted ? 0s : backoff_.next(), [this] { watch(); });
  };
  client_.send({.path = fmt::format("{}?watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                                    resource_.path, kWatchTime.count(), escaped(version_)),
                .done = done,
                .line = [this](std::string_view line) { return take_event(line); }});
}

// After an ERROR event, which is how a 410 mostly comes, or a line that is no event, only a list can say what is true.
bool Reflector::take_event(std::string_view line) {
  try {
    const Field event = parse(line), object = event["object"];
    const int type = event["type"].one_of({"BOOKMARK", "ADDED", "MODIFIED", "DELETED"});
    version_ = *object["metadata"]["resourceVersion"].name();
    if (type != 0) take(object, type == 3);
    if (type != 0) backoff_ = {};
  } catch (const std::runtime_error&) {
    version_.clear();
  } catch (const simdjson::simdjson_error&) {
    version_.clear();
  }
  return !version_.empty();
}

void Reflector::take(const Field& json, bool deleted) {
  try {
    const Object gone = decode(resource_.kind, json, kEmpty<Admission>, true).value();
    empty_ = gone.value;
    objects_[gone.name] = true;
    if (deleted) objects_.erase(gone.name);
    handlers_.changed(resource_.kind, gone, deleted ? nullptr : &json);
  } catch (const BadField& fault) {
    log("cannot read " + describe(fault, resource_.kind, json));
  }
}

void Reflector::retry(std::string_view why) {
  log(fmt::format("{}: {}", resource_.path, why));
  client_.after(backoff_.next(), [this] { version_.empty() ? list("") : watch(); });
}

}  // namespace ecache::kube::api
