#include "kube/load.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <filesystem>

#include "kube/decode.hpp"
#include "kube/document.hpp"
#include "kube/manifest.hpp"
#include "kube/shape.hpp"
#include "kube/text.hpp"

namespace ecache::kube {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxObjects = 5'000'000;
constexpr std::array<std::string_view, 4> kAdmissionKinds{"PriorityClass", "RuntimeClass", "LimitRange",
                                                          "StorageClass"};

// A folder's JSON and YAML files at any depth, by name, leaving out what is hidden.
std::vector<std::string> files_in(const std::string& path) {
  if (std::error_code unreadable; path == "-" || !fs::is_directory(path, unreadable)) return {path};
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator at(path), end; at != end; ++at) {
    const std::string extension = boost::to_lower_copy(at->path().extension().string());
    if (at->path().filename().string().starts_with('.')) {
      at.disable_recursion_pending();
    } else if (!at->is_directory() && contains(std::array{".json", ".jsonl", ".yaml", ".yml"}, extension)) {
      files.push_back(at->path());
    }
  }
  if (files.empty()) throw InputError(fmt::format("{}: the folder has no .json or .yaml file", path));
  std::ranges::sort(files);
  return files;
}

class Loader {
 public:
  // Returns whether the file holds anything.
  bool read(const std::string& path) {
    Source& source = *sources_.emplace_back(std::make_unique<Source>(Source{shown(path), {}}));
    try {
      std::string bytes;
      read_rest(open_file(path).get(), bytes);
      input_.bytes += bytes.size();
      source.document = parse(std::move(bytes));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", source.name, error.what()));
    }
    return collect({&source, "", Field(source.document->root())});
  }

  // What has a name of its own comes first, so that a made-up name never takes it. Manifests come last, to know the
  // nodes, but their pods keep the manifest's place in the input.
  Input finish() && {
    made_.reserve(items_.size() + 1);
    index_.reserve(items_.size());
    each_item([](const Item& item) { return contains(kAdmissionKinds, item.kind); }, &Loader::admit);
    each_item([](const Item& item) { return item.named; }, &Loader::add);
    each_item([](const Item& item) { return !item.named; }, &Loader::add);
    each_item([](const Item& item) { return item.kind == "StatefulSet"; }, &Loader::expand_manifest);
    each_item([](const Item& item) { return item.kind != "StatefulSet"; }, &Loader::expand_manifest);
    add_namespaces();
    if (!std::ranges::is_sorted(made_, {}, &Made::from)) std::ranges::stable_sort(made_, {}, &Made::from);
    input_.objects.reserve(made_.size());
    for (Made& made : made_) input_.objects.push_back(std::move(made.object));
    return std::move(input_);
  }

 private:
  struct Source {
    std::string name;
    std::unique_ptr<simdjson::dom::document> document;
  };

  struct Item {
    const Source* source;
    std::string_view kind;
    Field object;
    bool named = false;

    bool stored() const { return is_stored(object); }
  };

  struct Made {
    Object object;
    const Item* from;
  };

  static void within(const Item& item, const auto& work) {
    try {
      work();
    } catch (const BadField& fault) {
      const std::string place = item.named ? "" : item.object.path_from(Field(item.source->document->root()));
      throw InputError(fmt::format("{}{}{}: {}", item.source->name, place.empty() ? "" : ", at ", place,
                                   describe(fault, item.kind, item.object)));
    }
  }

  void each_item(const auto& wanted, void (Loader::*work)(const Item&)) {
    for (const Item& item : items_) {
      if (wanted(item)) within(item, [&] { (this->*work)(item); });
    }
  }

  // Finds the objects in a document, and returns whether it has an object or a list of them. `item.kind` is what a
  // typed list implies for those that do not say.
  bool collect(Item item) {
    const Field& object = item.object;
    if (!object || object.is_list()) {
      bool any = false;
      object.each([&](const Field& member) { any |= collect({item.source, item.kind, member}); });
      return any;
    }
    within(item, [&] {
      if (const Field kind = object["kind"]) item.kind = kind.view();
      const bool may_list = item.kind.empty() || boost::iends_with(item.kind, "List", std::locale::classic());
      const bool named =
          item.kind.ends_with("List") && item.kind != "List" && object["metadata"]["name"];  // A custom kind.
      if (!named && ((may_list && object["items"].is_list()) || (item.kind.ends_with("List") && !object["spec"]))) {
        check_shape("List", object);
        const std::string_view implied = item.kind.substr(0, item.kind.size() - 4);
        object["items"].each([&](const Field& member) { collect({item.source, implied, member}); });
      } else if (item.kind.empty()) {
        object["kind"].fail("is missing");
      } else if (is_known(item.kind, object)) {
        item.named = static_cast<bool>(object["metadata"]["name"]);
        items_.push_back(item);
      } else {
        ++input_.skipped[std::string(item.kind)];
      }
    });
    return true;
  }

  // The first item of this kind and name that came here, which may be this one.
  const Item*& first_like(const Item& item) {
    const Field metadata = item.object["metadata"];
    return firsts_.emplace(owner_name(item.kind, namespace_in(metadata), name_in(metadata)), &item).first->second;
  }

  void admit(const Item& item) {
    const Item*& first = first_like(item);
    if (item.stored() && !first->stored()) return;
    if (first != &item && item.stored() == first->stored()) {
      Admission one, other;
      one.note(item.kind, item.object, false);
      other.note(item.kind, first->object, false);
      if (one != other) differs(item, *first);
    }
    first = &item;
    admission_.note(item.kind, item.object, false);
  }

  // The object that already has this one's kind and name. If there is none, this one is added.
  Made* add_or_find(Object& object, const Item& from) {
    const auto [at, added] = index_.try_emplace({object.value.index(), object.name}, made_.size());
    if (!added) return &made_[at->second];
    if (made_.size() == kMaxObjects) from.object.fail(fmt::format("is past the limit of {} objects", kMaxObjects));
    made_.push_back({std::move(object), &from});
    return nullptr;
  }

  // For an object whose name the API server would make up.
  void add_with_free_name(Object& object, const Item& from) {
    const std::string wanted = object.name;
    while (add_or_find(object, from) != nullptr) {
      object.name = fmt::format("{}-{}", wanted, ++renamed_[wanted] + 1);
      if (object.pod() == nullptr) continue;
      Pod pod = *object.pod();
      pod.name = object.name;
      object.value = std::make_shared<const Pod>(std::move(pod));
    }
  }

  void add(const Item& from) {
    std::optional<Object> decoded = decode(from.kind, from.object, admission_);
    if (!decoded) return;
    Object& object = *decoded;
    if (!from.named) add_with_free_name(object, from);
    Made* first = from.named ? add_or_find(object, from) : nullptr;
    if (first == nullptr) return;
    const Pod *pod = object.pod(), *twin = first->object.pod();
    if (pod != nullptr && twin != nullptr ? *pod == *twin : object.value == first->object.value) return;
    if (from.stored() == first->from->stored() || from.kind == "Node") differs(from, *first->from);
    // Applying a manifest changes what an object says, but not where a pod runs or what a claim is bound to.
    const bool keeps_state = from.kind == "Pod" || from.kind.starts_with("PersistentVolume");
    if (from.stored() == keeps_state) *first = {std::move(object), &from};
  }

  static void differs(const Item& item, const Item& first) {
    item.object.fail(fmt::format("is also in {}, and the two differ", first.source->name));
  }

  void expand_manifest(const Item& item) {
    if (!is_manifest(item.kind, item.object)) return;
    if (const Item* first = first_like(item); first != &item && item.named) {
      if (item.object["spec"].json() != first->object["spec"].json()) differs(item, *first);
      return;
    }
    if (item.kind == "DaemonSet" && nodes_.empty()) nodes_ = nodes_by_name();
    expand(item.kind, item.object, admission_, nodes_, [&](Object object, bool fixed) {
      fixed ? void(add_or_find(object, item)) : add_with_free_name(object, item);
    });
  }

  // A pod's namespace exists, and has the label with its name, even where the input leaves it out.
  void add_namespaces() {
    std::vector<Object> spaces;
    boost::unordered_flat_set<Symbol, std::hash<Symbol>> seen;
    for (const Made& made : made_) {
      const Pod* pod = made.object.pod();
      if (pod == nullptr || !seen.insert(pod->space).second) continue;
      spaces.push_back({*pod->space, Namespace{Interned(LabelSet{{kNamespaceName, pod->space}})}});
    }
    for (Object& space : spaces) add_or_find(space, items_.back());
  }

  std::vector<Object> nodes_by_name() const {
    std::vector<Object> nodes;
    for (const Made& made : made_) {
      if (made.from->kind == "Node") nodes.push_back(made.object);
    }
    std::ranges::sort(nodes, {}, &Object::name);
    return nodes;
  }

  std::vector<std::unique_ptr<Source>> sources_;
  std::vector<Item> items_;
  std::map<std::string, const Item*> firsts_;
  std::vector<Object> nodes_;
  Admission admission_;
  std::vector<Made> made_;
  boost::unordered_flat_map<std::pair<std::size_t, std::string>, std::size_t> index_;
  std::map<std::string, int> renamed_;
  Input input_;
};

}  // namespace

Input load(const std::vector<std::string>& paths) {
  Loader loader;
  for (const std::string& path : paths) {
    bool any = false;
    for (const std::string& file : files_in(path)) any |= loader.read(file);
    if (!any) throw InputError(fmt::format("{}: holds no Kubernetes object", shown(path)));
  }
  return std::move(loader).finish();
}

}  // namespace ecache::kube
