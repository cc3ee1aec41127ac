// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "keelson/runtime/object.h"

namespace keelson::controllers {

inline std::string BalancerName(const ObjectMeta& service) {
  std::string name = "a" + service.uid();
  std::erase(name, '-');
  return name.substr(0, 32);
}

}  // namespace keelson::controllers
