// SPDX-License-Identifier: Apache-2.0
//
// The `scale` subresource, from the paths that a CRD declares. Any other stored kind can have it
// too.
#pragma once

#include <memory>

#include "keelson/server/scale.h"

namespace keelson {

// As in keelson/server/scale.h, with the built-in type of autoscaling/v1's Scale.
rest::Route MakeScaleRoute(std::shared_ptr<Store> parent, ScalePaths paths,
                           rest::Converter converter = {});

}  // namespace keelson
