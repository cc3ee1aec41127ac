// SPDX-License-Identifier: Apache-2.0
//
// Owner references. The garbage collector deletes an object once all of its owners are gone. Only
// ApplyOwned asks the server; the others edit an object in memory, to be written afterwards.
#pragma once

#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "keelson/base/status_macros.h"
#include "keelson/controller/metadata.h"
#include "keelson/runtime/from_yaml.h"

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

// A new object that `owner` controls, as FromYaml reads it. Unless the YAML says otherwise, it has
// the owner's name and namespace. Errors are those of FromYaml and SetControllerOwner.
template <MessageType T, ApiType Owner>
absl::StatusOr<T> ChildOf(const Owner& owner, std::string_view yaml = {},
                          YamlArguments arguments = {});

// Creates `dependent` with `owner` as its controller, or brings it back in line: a server-side
// apply that takes the fields set in it from whoever changed them. Returns it as stored. Blocks,
// and needs the rights to get, create and patch it.
//
// AlreadyExists: an object of that name is there and `owner` is not its controller. It is left as
// it is, even if it has no owner, or is made during this call. InvalidArgument: as for SetOwner.
template <ApiType Owner, MessageType Dependent>
absl::StatusOr<Dependent> ApplyOwned(const Context& ctx, const Client& client, const Owner& owner,
                                     Dependent dependent);
// Likewise for the object that ChildOf makes.
template <MessageType T, ApiType Owner>
absl::StatusOr<T> ApplyOwned(const Context& ctx, const Client& client, const Owner& owner,
                             std::string_view yaml, YamlArguments arguments = {});

// Likewise for a kind that is known only at run time. `dependent` must name its controller already.
absl::StatusOr<Object> ApplyOwned(const Context& ctx, const ObjectApi& api,
                                  const Object& dependent);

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

// Gives the child whichever of the two it lacks.
void InheritNameAndNamespace(const ObjectMeta& owner, ObjectMeta& child);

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

template <ApiType Owner, MessageType Dependent>
absl::StatusOr<Dependent> ApplyOwned(const Context& ctx, const Client& client, const Owner& owner,
                                     Dependent dependent) {
  KEELSON_RETURN_IF_ERROR(SetControllerOwner(owner, dependent));
  const ObjectApi api(client, KindOf<Dependent>(), owner.metadata().namespace_());
  KEELSON_ASSIGN_OR_RETURN(Object stored, ApplyOwned(ctx, api, std::move(dependent)));
  return std::move(stored.As<Dependent>());
}

template <MessageType T, ApiType Owner>
absl::StatusOr<T> ChildOf(const Owner& owner, std::string_view yaml, YamlArguments arguments) {
  KEELSON_ASSIGN_OR_RETURN(T child, FromYaml<T>(yaml, arguments));
  internal::InheritNameAndNamespace(owner.metadata(), *child.mutable_metadata());
  KEELSON_RETURN_IF_ERROR(SetControllerOwner(owner, child));
  return child;
}

template <MessageType T, ApiType Owner>
absl::StatusOr<T> ApplyOwned(const Context& ctx, const Client& client, const Owner& owner,
                             std::string_view yaml, YamlArguments arguments) {
  KEELSON_ASSIGN_OR_RETURN(T child, ChildOf<T>(owner, yaml, arguments));
  return ApplyOwned(ctx, client, owner, std::move(child));
}

}  // namespace keelson
