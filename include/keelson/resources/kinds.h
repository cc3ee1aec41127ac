// SPDX-License-Identifier: Apache-2.0
//
// Built-in kinds one at a time, for a server or a registry that does not want them all.
#pragma once

#include <memory>

#include "keelson/base/clock.h"
#include "keelson/server/assembly.h"

namespace keelson {

// Each serves its kind as a control plane does, needs no other, and links no other's rules.
Extension ConfigMaps();
// In the core group and in events.k8s.io. They expire after an hour.
Extension Events();
Extension Leases();
Extension Secrets();
// The objects alone, with the system's four. Namespaces(), of keelson/controlplane/extensions.h,
// also gives them their meaning.
Extension NamespaceObjects();

// A kind's defaults, rules, status, table and place in the storage, for ServerOptions::resources or
// for MakeStoredResource on a registry that has BuiltinScheme(). What takes another store is left
// out, such as the allocation of a Service's address, or the check that a role grants no more than
// its author holds; and so are other subresources. It links the rules of all kinds.
//
// NotFound: the kind is not built in, is not stored in that version, or is
// CustomResourceDefinition.
absl::StatusOr<ResourceDefinition> BuiltinDefinition(
    const GroupVersionKind& kind, const std::shared_ptr<Clock>& clock = SystemClock());

template <MessageType T>
absl::StatusOr<ResourceDefinition> BuiltinDefinition(
    const std::shared_ptr<Clock>& clock = SystemClock()) {
  return BuiltinDefinition(KindOf<T>().gvk, clock);
}

}  // namespace keelson
