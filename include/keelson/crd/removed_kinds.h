// SPDX-License-Identifier: Apache-2.0
//
// Once a CRD is gone, nobody can be asked about the objects that it had. So before it goes, a note
// in the storage says that they all have. A garbage collector that starts later can then still
// delete their dependents.
//
// The calls block, and fail as the storage does. `root` is RegistryOptions::key_root.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/meta/identifiers.h"
#include "keelson/storage/storage.h"

namespace keelson {

// Conflict, AlreadyExists, NotFound: another server changed the note meanwhile.
absl::Status NoteRemovedKind(const Context& ctx, Storage& storage, const std::string& root,
                             const GroupKind& kind);

// Every object of a kind that was created before its note's `modified` revision is gone. Delete a
// note that nothing depends on.
absl::StatusOr<std::map<GroupKind, RecordPtr>> ReadRemovedKinds(const Context& ctx,
                                                                Storage& storage,
                                                                const std::string& root);

}  // namespace keelson
