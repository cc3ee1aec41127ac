// SPDX-License-Identifier: Apache-2.0
#include "keelson/crd/removed_kinds.h"

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace {

// Then GROUP/KIND. No custom group is named so, as it has no dot.
constexpr char kRemovedKindsPrefix[] = "keelson/removedkinds/";

}  // namespace

absl::Status NoteRemovedKind(const Context& ctx, Storage& storage, const std::string& root,
                             const GroupKind& kind) {
  const std::string key = Cat(root, kRemovedKindsPrefix, kind.group, "/", kind.kind);
  const absl::StatusOr<RecordPtr> earlier = storage.Get(ctx, key);
  if (!earlier.ok() && !IsNotFound(earlier.status())) return earlier.status();
  return storage.Put(ctx, key, "", {.expected = earlier.ok() ? (*earlier)->modified : 0}).status();
}

absl::StatusOr<std::map<GroupKind, RecordPtr>> ReadRemovedKinds(const Context& ctx,
                                                                Storage& storage,
                                                                const std::string& root) {
  const std::string prefix = root + kRemovedKindsPrefix;
  KEELSON_ASSIGN_OR_RETURN(const Storage::Page page, storage.Range(ctx, {.prefix = prefix}));
  std::map<GroupKind, RecordPtr> notes;
  for (const RecordPtr& record : page.records) {
    const std::string name = record->key.substr(prefix.size());
    const std::size_t slash = name.find('/');
    notes[{name.substr(0, slash), name.substr(slash + 1)}] = record;
  }
  return notes;
}

}  // namespace keelson
