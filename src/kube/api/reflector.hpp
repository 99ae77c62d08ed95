// Follows one kind of object: lists it in pages, watches it, and lists it again when the watch cannot go on.
#pragma once

#include <unordered_map>

#include "kube/api/client.hpp"
#include "kube/field.hpp"
#include "kube/object.hpp"

namespace ecache::kube::api {

struct Resource {
  std::string_view kind, path;
};

class Reflector {
 public:
  struct Handlers {
    // `gone` is the object's name and the empty value of its kind. There is no `json` if it was deleted.
    std::function<void(std::string_view kind, const Object& gone, const Field* json)> changed;
    std::function<void(bool)> listing;  // True when a list begins, and false once it is complete.
  };

  // Starts at once, and stays where it is for as long as the client runs.
  Reflector(Client& client, Resource resource, Handlers handlers);
  Reflector(const Reflector&) = delete;
  Reflector& operator=(const Reflector&) = delete;

 private:
  void list(const std::string& from);
  void take_page(const Field& page);
  void watch();
  bool take_event(std::string_view line);
  void take(const Field& json, bool deleted);
  void retry(std::string_view why);
  Field parse(std::string_view text);

  Client& client_;
  Resource resource_;
  Handlers handlers_;
  simdjson::dom::parser parser_;
  std::string version_;                            // To watch from. None while a list is due.
  std::unordered_map<std::string, bool> objects_;  // Whether the present list has shown each.
  Object::Value empty_;
  Backoff backoff_;
};

}  // namespace ecache::kube::api
