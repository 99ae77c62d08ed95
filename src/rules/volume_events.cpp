// Claims, volumes and the choices that pods hold, and the indexes that keep finding a volume cheap.
#include "rules/events.hpp"

namespace ecache::kube {
namespace {

// Labels of which each node that the volume reaches has one, or just the empty label. The fewer nodes share them the
// better, so a host name is the first choice and a zone the last.
std::vector<Label> anchors_of(const Volume& volume) {
  if (!volume.nodes) return {Label{}};
  std::vector<Label> labels;
  for (const NodeTerm& term : *volume.nodes) {
    const Requirement* anchor = nullptr;
    for (const Requirement& r : *term.labels) {
      if (r.op != Operator::kIn) continue;
      if (anchor == nullptr || r.key == kHostname || contains(kZoneLabels, anchor->key)) anchor = &r;
    }
    if (anchor == nullptr) return {Label{}};
    for (const Symbol& value : anchor->values) labels.push_back({anchor->key, value});
  }
  return labels;
}

void shelve(Edit& edit, const Interned<Volume>& volume, bool listed, Direction arrival = kGrew) {
  if (!volume) return;
  const auto order = [](const Interned<Volume>& v) { return v->order(); };
  for (const Label& label : anchors_of(*volume)) {
    edit.update<FreeVolumes>(shelf(volume->offer.storage_class, label), [&](FreeVolumes::Value& volumes) {
      const auto at = std::ranges::lower_bound(volumes, order(volume), {}, order);
      if (listed == (at != volumes.end() && *at == volume)) return kSame;
      if (listed) volumes.insert(at, volume);
      if (!listed) volumes.erase(at);
      return listed ? arrival : kShrank;
    });
  }
}

// Lists the volume as free, or not, as things now stand.
void reshelve(Edit& edit, const Symbol& name) {
  const Interned<Volume> volume = edit.get<Volumes>(name);
  const auto still_wants = [&](const Symbol& claim) { return !edit.get<Claims>(claim).volume; };
  shelve(edit, volume,
         volume->available && !volume->claim && !volume->terminating &&
             std::ranges::none_of(edit.get<Chosen>(name), still_wants));
}

void index(Edit& edit, const Volume& volume, int sign) {
  if (!volume.name) return;
  if (volume.claim) count_in<Choices>(edit, volume.claim, Choice{volume.claim, volume.name, {}}, sign);
  for (const Label& label : anchors_of(volume))
    count_in<VolumeAnchors>(edit, volume.offer.storage_class, label.key, sign);
}

// A claim or a volume that named `before` now names `after`.
void share(Edit& edit, const Symbol& before, const Symbol& after) {
  if (before == after) return;
  if (before) edit.set<Sharers>(before, edit.get<Sharers>(before) - 1);
  if (after) edit.set<Sharers>(after, edit.get<Sharers>(after) + 1);
}

}  // namespace

void put_volume(Edit& edit, const Symbol& name, const Interned<Volume>& volume) {
  const Interned<Volume> old = edit.get<Volumes>(name);
  if (old == volume) return;
  shelve(edit, old, false);
  index(edit, *volume, +1);
  index(edit, *old, -1);
  share(edit, old->handle, volume->handle);
  edit.set<Volumes>(name, volume);
  if (!volume->pool) return reshelve(edit, name);
  // A pool gets smaller with each volume that is made of it, and that must not wake the pods that wait for room.
  const bool smaller = volume->nodes == old->nodes && old->offer.holds(volume->offer);
  shelve(edit, volume, true, smaller ? kShrank : kGrew);
}

void put_claim(Edit& edit, const Symbol& name, const Claim& claim) {
  share(edit, edit.get<Claims>(name).volume, claim.volume);
  edit.set<Claims>(name, claim);
  for (const Choice& choice : edit.get<Choices>(name)) reshelve(edit, choice.volume);
}

void hold_choices(Edit& edit, const std::vector<Choice>& choices, int sign) {
  for (const Choice& choice : choices) {
    count_in<Choices>(edit, choice.claim, choice, sign);
    if (!choice.volume) continue;
    count_in<Chosen>(edit, choice.volume, choice.claim, sign);
    reshelve(edit, choice.volume);
  }
}

void put_attachment(Edit& edit, const Symbol& name, const Attachment& attachment) {
  const Attachment old = edit.get<Attachments>(name);
  if (attachment.node) count_in<Attached>(edit, edit.slot(*attachment.node), attachment, +1);
  if (old.node) count_in<Attached>(edit, edit.slot(*old.node), old, -1);
  edit.set<Attachments>(name, attachment);
}

}  // namespace ecache::kube
