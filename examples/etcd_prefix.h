// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "absl/strings/str_split.h"

// As kube-apiserver reads --etcd-prefix: "registry" and "/registry/" are "/registry".
inline std::string CleanEtcdPrefix(const std::string& prefix) {
  std::string clean;
  for (const absl::string_view part : absl::StrSplit(prefix, '/', absl::SkipEmpty())) {
    clean += "/" + std::string(part);
  }
  return clean;
}
