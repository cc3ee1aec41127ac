// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/patch/patch.h"
#include "keelson/runtime/excerpt.h"

namespace keelson {

// Makes a small patch of a large object cheap. It sets aside the top-level fields that the patch
// cannot reach, and `managedFields`, which are so spared the way to JSON and back:
//
//   const Excerpt scope = ScopeOfPatch(pod, type, patch);
//   KEELSON_ASSIGN_OR_RETURN(Object patched, Patch(scope.part(), type, patch));
//   KEELSON_RETURN_IF_ERROR(scope.Restore(patched));
//
// The result is that of patching the whole. Nothing is set aside of an Unstructured, or for a JSON
// patch. `whole` must outlive it.
Excerpt ScopeOfPatch(const Object& whole, PatchType type, const Value& patch);

}  // namespace keelson
