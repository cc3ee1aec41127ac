// SPDX-License-Identifier: Apache-2.0
//
// The CustomResourceDefinition of a kind that a .proto file declares.
#pragma once

#include "absl/status/statusor.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/client.h"
#include "keelson/runtime/definition.h"
#include "keelson/runtime/kind.h"

namespace keelson {

// The manifest, with all that the .proto file declares: see keelson/meta/options.proto. The kind is
// the stored version. For a file, see keelson_add_types' option CRD.
//
// A message is not checked from where it contains itself. A built-in message, such as a
// PodTemplateSpec, brings only the defaults of its lists' keys: the rest are for the object that is
// made from it.
//
// InvalidArgument: the kind has no message, group, version, plural or metadata; keelson_add_types
// would refuse it, CEL rules aside; or the options do not suit it.
absl::StatusOr<Unstructured> MakeCrd(const Kind& kind, const CrdOptions& options = {});

template <MessageType T>
absl::StatusOr<Unstructured> MakeCrd(const CrdOptions& options = {}) {
  return MakeCrd(KindOf<T>(), options);
}

// Creates or updates the definition by a forced server-side apply, and blocks until its objects can
// be listed; a conversion webhook need not answer yet. Besides the errors of a write:
//
// FailedPrecondition: another definition has one of its names, or it is being deleted.
// DeadlineExceeded: it was not served within the client's time-out.
absl::Status InstallCrd(const Context& ctx, const Client& client, const Unstructured& crd);

template <MessageType T>
absl::Status InstallCrd(const Context& ctx, const Client& client, const CrdOptions& options = {}) {
  KEELSON_ASSIGN_OR_RETURN(const Unstructured crd, MakeCrd<T>(options));
  return InstallCrd(ctx, client, crd);
}

}  // namespace keelson
