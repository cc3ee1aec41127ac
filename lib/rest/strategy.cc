// SPDX-License-Identifier: Apache-2.0
#include "keelson/rest/strategy.h"

#include "base/strings.h"

namespace keelson::rest {

std::string KeyPrefixOf(const Kind& kind, const StorageRules& rules) {
  if (!rules.prefix.empty()) return rules.prefix;
  const std::string& group = kind.gvk.group;
  const bool protobuf = kind.prototype != nullptr && !rules.json;
  const bool reserved = group.find('.') == std::string::npos || group.ends_with(".k8s.io");
  return group.empty() || (reserved && protobuf) ? kind.plural : Cat(group, "/", kind.plural);
}

}  // namespace keelson::rest
