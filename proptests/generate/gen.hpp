// RapidCheck generators. Stories and rc::state commands shrink by losing events; an event itself does not shrink.
#pragma once

#include <rapidcheck.h>

#include <algorithm>

#include "proptests/generate/generate.hpp"

namespace ecache::generate {

inline rc::Gen<std::uint64_t> any_seed() {
  return rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()));
}

// An empty world.
inline rc::Gen<World> any_world(Features features = {}) {
  return rc::gen::map(any_seed(), [features](std::uint64_t seed) { return World(features, seed); });
}

// An event that could come next. The caller notes it.
inline rc::Gen<Event> any_event(const World& world) {
  return rc::gen::map(any_seed(), [world](std::uint64_t seed) { return world.draw(seed); });
}

// An opening, and then as many events as RapidCheck's size.
inline rc::Gen<Story> any_story(Features features = {}) {
  return rc::gen::withSize([features](int size) {
    auto whole = rc::gen::map(any_seed(), [=](std::uint64_t seed) { return story(features, seed, size); });
    auto parts = rc::gen::shrink(whole, [](const Story& events) { return rc::shrink::removeChunks(events); });
    return rc::gen::map(parts, repair);
  });
}

}  // namespace ecache::generate
