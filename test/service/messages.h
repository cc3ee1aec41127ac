// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "keelson/base/yaml.h"
#include "keelson/runtime/encoding.h"
#include "support/check.h"

namespace keelson::test {

template <typename T>
T MessageFrom(const std::string& yaml) {
  T message;
  REQUIRE_OK(FromValue(Ok(ParseYaml(yaml)), message));
  return message;
}

}  // namespace keelson::test
