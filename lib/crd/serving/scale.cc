// SPDX-License-Identifier: Apache-2.0
#include "keelson/crd/scale.h"

#include <utility>

#include "keelson/api/autoscaling/v1/types.pb.h"

namespace keelson {

rest::Route MakeScaleRoute(std::shared_ptr<Store> parent, ScalePaths paths,
                           rest::Converter converter) {
  return MakeScaleRoute(KindOf<autoscaling::v1::Scale>(), std::move(parent), std::move(paths),
                        std::move(converter));
}

}  // namespace keelson
