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
  // `gone` is the object's name and the empty value of its kind. There is no `json` if it was deleted.
  using Changed = std::function<void(std::string_view kind, const Object& gone, const Field* json)>;

  // Starts at once, and stays where it is for as long as the client runs.
  Reflector(Client& client, Resource resource, Changed changed);
  Reflector(const Reflector&) = delete;
  Reflector& operator=(const Reflector&) = delete;

  // Whether its list is complete, and no watch has failed since.
  bool current() const { return !version_.empty(); }

 private:
  static constexpr int kPageSize = 500;

  void list(const std::string& from);
  void take_page(const Field& page);
  void watch();
  bool take_event(const std::string& line);
  void take(const Field& json, bool deleted);
  void start_over(std::string_view why);

  Client& client_;
  Resource resource_;
  Changed changed_;
  int page_size_ = kPageSize;
  std::string version_;                            // To watch from. None while a list is due.
  std::unordered_map<std::string, bool> objects_;  // Whether the present list has shown each.
  Object::Value empty_;
  Backoff backoff_;
};

}  // namespace ecache::kube::api
