#include "kube/apply.hpp"

#include <boost/hana/functional/overload.hpp>

namespace ecache::kube {

void put_object(Edit& edit, const Object& object) {
  const std::string& name = object.name;
  const std::size_t slash = name.find('/');
  std::visit(boost::hana::overload(
                 [](const PodPtr& /*pod*/) {}, [&](const std::optional<Node>& node) { put_node(edit, name, node); },
                 [&](const Namespace& space) { put_namespace(edit, symbol(name), space.labels); },
                 [&](const Service& service) {
                   put_service(edit, symbol(name.substr(0, slash)), symbol(name), service.selector);
                 },
                 [&](const Owner& owner) { edit.set<Owners>(symbol(name), owner.selector); },
                 [&](const Claim& claim) { put_claim(edit, symbol(name), claim); },
                 [&](const Interned<Volume>& volume) { put_volume(edit, symbol(name), volume); },
                 [&](const StorageClass& of) { edit.set<StorageClasses>(symbol(name), of); },
                 [&](const CsiDriver& driver) { edit.set<CsiDrivers>(symbol(name), driver); },
                 [&](const Interned<CsiNode>& node) { edit.set<CsiNodes>(edit.slot(name), node); },
                 [&](const Attachment& attachment) { put_attachment(edit, symbol(name), attachment); },
                 [&](const Interned<Budget>& budget) { put_budget(edit, symbol(name), budget); }),
             object.value);
}

}  // namespace ecache::kube
