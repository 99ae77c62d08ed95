#include "kube/manifests/load.hpp"

#include <fmt/format.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "kube/decode.hpp"
#include "kube/files/read.hpp"
#include "kube/manifests/manifest.hpp"
#include "kube/text.hpp"

namespace ecache::kube {
namespace {

constexpr std::size_t kMaxObjects = 5'000'000;

class Loader {
 public:
  explicit Loader(const std::vector<std::string>& paths) : files_(read_files(paths)) {
    input_.bytes = files_.bytes;
    for (const Item& item : files_.items) {
      within(item, [&] {
        is_known(item.kind, item.object) ? items_.push_back(item) : void(++input_.skipped[std::string(item.kind)]);
      });
    }
  }

  // What has a name of its own comes first, so that a made-up name never takes it. Manifests come last, to know the
  // nodes, but their pods keep the manifest's place in the input.
  Input finish() && {
    made_.reserve(items_.size() + 1);
    index_.reserve(items_.size());
    each_item([](const Item& item) { return contains(Admission::kKinds, item.kind); }, &Loader::admit);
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
  struct Made {
    Object object;
    const Item* from;
  };

  void each_item(const auto& wanted, void (Loader::*work)(const Item&)) {
    for (const Item& item : items_) {
      if (wanted(item)) within(item, [&] { (this->*work)(item); });
    }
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

  Files files_;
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

Input load(const std::vector<std::string>& paths) { return Loader(paths).finish(); }

}  // namespace ecache::kube
