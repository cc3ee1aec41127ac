// SPDX-License-Identifier: Apache-2.0
//
// The labels on sandboxes and containers: all that an agent needs to adopt them after a restart.
#pragma once

#include <string>
#include <string_view>

#include "node_cri/messages.pb.h"

namespace keelson::cri {

// Tools such as crictl read the first four.
inline constexpr char kNamespaceLabel[] = "io.kubernetes.pod.namespace";
inline constexpr char kPodLabel[] = "io.kubernetes.pod.name";
inline constexpr char kUidLabel[] = "io.kubernetes.pod.uid";
inline constexpr char kContainerLabel[] = "io.kubernetes.container.name";
inline constexpr char kOwnerLabel[] = "keelson.owner";
inline constexpr char kImageLabel[] = "keelson.image";
inline constexpr char kImageIdLabel[] = "keelson.image-id";

using Pairs = google::protobuf::RepeatedPtrField<Pair>;

inline void AddPair(Pairs& pairs, const std::string& key, const std::string& value) {
  Pair& pair = *pairs.Add();
  pair.set_key(key);
  pair.set_value(value);
}

// Empty if absent.
inline std::string ValueOf(const Pairs& pairs, std::string_view key) {
  for (const Pair& pair : pairs) {
    if (pair.key() == key) return pair.value();
  }
  return "";
}

}  // namespace keelson::cri
