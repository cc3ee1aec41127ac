// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include "absl/strings/str_replace.h"
#include "keelson/storage/memory.h"
#include "support/cluster.h"
#include "support/rule_cases.h"

namespace keelson::test {

inline const std::string kDeviceClasses = "/apis/resource.k8s.io/v1/deviceclasses";
inline const std::string kSlices = "/apis/resource.k8s.io/v1/resourceslices";
inline const std::string kDeviceClaims =
    "/apis/resource.k8s.io/v1/namespaces/default/resourceclaims";
inline const std::string kClaimTemplates =
    "/apis/resource.k8s.io/v1/namespaces/default/resourceclaimtemplates";

// `count` copies of `item`, with commas between them and its number for each "#".
inline std::string Numbered(int count, const std::string& item) {
  std::string all;
  for (int i = 0; i < count; ++i) {
    all += (i > 0 ? ", " : "") + absl::StrReplaceAll(item, {{"#", std::to_string(i)}});
  }
  return all;
}

// A storage with an object that has passed no rules. `key` is below "/registry/".
inline std::shared_ptr<Storage> StorageWith(const std::string& key, const std::string& yaml) {
  std::shared_ptr<Storage> storage = MakeMemoryStorage();
  Ok(storage->Put({}, "/registry/" + key, ToJson(Yaml(yaml)), {}));
  return storage;
}

}  // namespace keelson::test
