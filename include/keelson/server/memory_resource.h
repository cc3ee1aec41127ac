// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <utility>

#include "keelson/server/assembly.h"

namespace keelson {
namespace internal {

class UntypedMemoryResource {
 public:
  explicit UntypedMemoryResource(ResourceDefinition definition);

  absl::Status Set(Object object) const;
  absl::Status Remove(const ObjectKey& key) const;
  absl::Status operator()(Assembly& assembly) const;

 private:
  struct State;
  absl::StatusOr<std::shared_ptr<State>> state_;
};

}  // namespace internal

// Objects that the program keeps for itself, such as readings or metrics. Clients can get, list and
// watch them, with selectors, and use their subresources, but cannot write them. Nothing reaches
// the server's storage, so each server has its own, and a client that resumes after a restart lists
// again.
//
// It is an Extension. A copyable, thread-safe handle, which can be filled before there is a server.
template <MessageType T>
class MemoryResource {
 public:
  // A fault in the definition fails every call, and Server::Create.
  explicit MemoryResource(const Resource<T>& definition = {}) : untyped_(definition) {}

  // Adds or replaces the object of that name, status and all. It keeps its uid and creation time.
  // Watchers hear of it unless nothing has changed. It does not block.
  //
  // Invalid, BadRequest: it breaks the kind's rules, or lacks a name or a namespace.
  absl::Status Set(T object) const { return untyped_.Set(std::move(object)); }
  // At once, whatever its finalizers. One that is not there is no error.
  absl::Status Remove(const ObjectKey& key) const { return untyped_.Remove(key); }

  absl::Status operator()(Assembly& assembly) const { return untyped_(assembly); }

 private:
  internal::UntypedMemoryResource untyped_;
};

}  // namespace keelson
