// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "google/protobuf/message.h"
#include "keelson/meta/identifiers.h"
#include "keelson/runtime/object.h"
#include "keelson/runtime/schema.h"

namespace keelson {

// One version of one kind: its names, its scope and its shape. A copyable description.
struct Kind {
  GroupVersionKind gvk;
  std::string plural;  // Empty for a kind that is no resource, such as a list.
  std::string singular;
  std::string list_kind;
  bool namespaced = true;
  std::vector<std::string> short_names;
  std::vector<std::string> categories;

  // Null when the kind's objects are Unstructured, which have no protobuf form.
  const google::protobuf::Message* prototype = nullptr;
  // Null when the shape is unknown.
  std::shared_ptr<const Schema> schema;
  // Set by KeepingJson, of keelson/runtime/json_content.h.
  bool keeps_json = false;

  // Whether its objects are JSON in the first place, as custom resources are.
  bool is_json() const { return prototype == nullptr || keeps_json; }
  GroupVersionResource gvr() const { return {gvk.group, gvk.version, plural}; }
  GroupResource group_resource() const { return {gvk.group, plural}; }
  // An empty object of this kind.
  Object New() const;
};

// What a generated message's `(keelson.api.kind)` option declares. Without that option, the names
// are empty. Lives as long as the process. Thread-safe.
const Kind& KindOf(const google::protobuf::Descriptor& descriptor);

template <MessageType T>
const Kind& KindOf() {
  return KindOf(*T::descriptor());
}

}  // namespace keelson
