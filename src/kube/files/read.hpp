// Finds the Kubernetes objects in files and folders.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kube/decode.hpp"

namespace ecache::kube {

struct Source {
  std::string name;
  std::unique_ptr<simdjson::dom::document> document;
};

// An object of any kind, and where it was found.
struct Item {
  const Source* source;
  std::string_view kind;
  Field object;
  bool named = false, stored = false;
};

struct Files {
  std::vector<std::unique_ptr<Source>> sources;
  std::vector<Item> items;  // In the order of the input.
  std::size_t bytes = 0;
  std::size_t skipped = 0;  // Files in a folder that hold no Kubernetes object.
};

// Throws InputError.
Files read_files(const std::vector<std::string>& paths);

// Throws the InputError that names the fault's file and object.
[[noreturn]] void blame(const Item& item, const BadField& fault);

void within(const Item& item, const auto& work) {
  try {
    work();
  } catch (const BadField& fault) {
    blame(item, fault);
  }
}

}  // namespace ecache::kube
