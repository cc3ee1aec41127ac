// SPDX-License-Identifier: Apache-2.0
//
// Owner references. The garbage collector deletes an object once all of its owners are gone. These
// functions edit an object in memory; write it afterwards.
#pragma once

#include "absl/status/status.h"
#include "keelson/controller/metadata.h"

namespace keelson {

// Names `owner` among the dependent's owners, in place of any earlier object of its kind and name.
// A dependent with no namespace yet is taken to be in its owner's.
//
// InvalidArgument: `owner` has no uid, so it did not come from the server; or the two are in
// different namespaces; or only the owner is of a namespaced kind.
template <ApiType Owner, ApiType Dependent>
absl::Status SetOwner(const Owner& owner, Dependent& dependent);

// As SetOwner, for the one owner that manages the dependent. Controller::Owns follows this
// reference, and a foreground deletion of the owner waits for the dependent.
//
// AlreadyExists: the dependent has another controller.
template <ApiType Owner, ApiType Dependent>
absl::Status SetControllerOwner(const Owner& owner, Dependent& dependent);

// Returns whether it was an owner.
bool RemoveOwner(const ObjectMeta& owner, ObjectMeta& dependent);

bool IsOwnedBy(const ObjectMeta& dependent, const ObjectMeta& owner);

// Null when it has none. Points into `dependent`.
const meta::v1::OwnerReference* ControllerOf(const ObjectMeta& dependent);

namespace internal {

struct Ownership {
  bool controller = false;
  bool cluster_scoped_dependent = false;
};

absl::Status AddOwner(const GroupVersionKind& kind, const ObjectMeta& owner, Ownership how,
                      ObjectMeta& dependent);

// False for Unstructured, which does not know its scope.
template <ApiType T>
bool IsClusterScoped() {
  if constexpr (MessageType<T>) {
    return !KindOf<T>().namespaced;
  } else {
    return false;
  }
}

}  // namespace internal

template <ApiType Owner, ApiType Dependent>
absl::Status SetOwner(const Owner& owner, Dependent& dependent) {
  return internal::AddOwner(GvkOf(owner), owner.metadata(),
                            {false, internal::IsClusterScoped<Dependent>()},
                            *dependent.mutable_metadata());
}

template <ApiType Owner, ApiType Dependent>
absl::Status SetControllerOwner(const Owner& owner, Dependent& dependent) {
  return internal::AddOwner(GvkOf(owner), owner.metadata(),
                            {true, internal::IsClusterScoped<Dependent>()},
                            *dependent.mutable_metadata());
}

}  // namespace keelson
